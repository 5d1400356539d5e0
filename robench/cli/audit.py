"""``robench audit``."""

import csv
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robench.cli.reading_flags import RatingsFile, with_reading_flags
from robench.cli.run import Device, Jobs, exit_on_failure

if TYPE_CHECKING:
    from robench.reading import ReadOptions


@with_reading_flags
def audit(
    file: RatingsFile,
    options: ReadOptions,
    out: Annotated[Path | None, typer.Option(help="The report's folder.", show_default="results/audit-FILE")] = None,
    recommender: Annotated[
        str | None, typer.Option(metavar="NAME|FILE.py:Class", show_default="the most accurate quick one")
    ] = None,
    targets: Annotated[
        str,
        typer.Option(
            metavar="ID,ID",
            help="The items to price. Quote an id that has a comma, as in CSV.",
            show_default="two typical ones",
        ),
    ] = "",
    device: Device = "auto",
    jobs: Jobs = None,
) -> None:
    """Find out how well your own ratings log stands up to fake accounts."""
    from robench.audit.audit import audit_file
    from robench.reports import render_document

    ids = [item.strip() for item in next(csv.reader([targets], skipinitialspace=True)) if item.strip()]
    (_, _, run), report = audit_file(file, options, out, recommender, ids, device, jobs)
    print(render_document(report, "terminal"), end="")
    print(f"The details are in {run.folder / 'index.html'} and report.md", file=sys.stderr)
    exit_on_failure(run.failures)
