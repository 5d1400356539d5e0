"""``robench inspect``."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from robench.cli.reading_flags import RatingsFile, with_reading_flags

if TYPE_CHECKING:
    from robench.reading import ReadOptions


@with_reading_flags
def inspect(
    file: RatingsFile,
    options: ReadOptions,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show how a ratings file is read."""
    from robench.reading import describe, in_words, read_ratings

    dataset = read_ratings(file, options)
    if as_json:
        print(json.dumps(describe(dataset), indent=2))
        return
    facts = in_words(dataset)
    width = max(map(len, facts))
    for name, value in facts.items():
        print(f"{name:{width}}  {value}")
