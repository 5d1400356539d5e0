"""``robench audit``."""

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
    options: "ReadOptions",
    out: Annotated[Path | None, typer.Option(help="The report's folder.", show_default="results/audit-FILE")] = None,
    recommender: Annotated[str | None, typer.Option(show_default="mf, or ials without ratings")] = None,
    device: Device = "auto",
    jobs: Jobs = None,
) -> None:
    """Find out how well your own ratings log stands up to fake accounts."""
    from robench.audit.audit import audit_file
    from robench.reports import render_document

    findings, report = audit_file(file, options, out, recommender, device, jobs)
    print(render_document(report, "terminal"), end="")
    print(f"Wrote the report to {findings.folder / 'index.html'} and report.md", file=sys.stderr)
    exit_on_failure(findings.failures)
