"""``robench data fetch``, the only command that uses the internet."""

from functools import partial
from typing import Annotated

import typer


def fetch(
    name: Annotated[str, typer.Argument(help="A data set from `robench list`.")],
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Download files of the same names from this address instead.")
    ] = None,
) -> None:
    """Download a data set into the user's cache, and print where its files are."""
    from robench.errors import InputError
    from robench.reading import PublishedData
    from robench.registry import method_class

    source_class = method_class("dataset", name)
    if not issubclass(source_class, PublishedData):
        raise InputError(f"the data set '{name}' has no files to fetch")
    source = source_class.model_construct()
    tell = partial(typer.echo, err=True)
    tell(f"Terms: {source.terms}")
    if paths := source.find():
        tell(f"'{name}' is already on this machine.")
    for path in paths or source.fetch(mirror, tell):
        print(path)
