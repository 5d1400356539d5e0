"""``robench leaderboard build``."""

from pathlib import Path
from typing import Annotated

import typer


def build(
    folder: Annotated[Path, typer.Argument(help="Holds records/*.jsonl, and gets site/.")] = Path("leaderboard"),
) -> None:
    """Build the static site from stored records, and print the path of its index."""
    from robench.reports.site import build_site

    print(build_site(folder))
