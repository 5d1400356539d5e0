"""``robench scan``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robench.cli.reading_flags import RatingsFile, with_reading_flags

if TYPE_CHECKING:
    from robench.reading import ReadOptions


@with_reading_flags
def scan(
    file: RatingsFile,
    options: ReadOptions,
    out: Annotated[Path | None, typer.Option(help="The report's folder.", show_default="results/scan-FILE")] = None,
) -> None:
    """Look for campaigns of fake accounts in your own log."""
    from robench.reports import render_document
    from robench.scan.command import scan_file

    folder, report = scan_file(file, options, out)
    print(render_document(report, "terminal"), end="")
    print(f"Wrote index.html, accounts.csv, items.csv and cleaned.csv to {folder}", file=sys.stderr)
