"""``robench audit``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from robench.cli import inspect as flags
from robench.cli.run import Device, Jobs, exit_on_failure


def audit(
    context: typer.Context,
    file: flags.RatingsFile,
    out: Annotated[Path | None, typer.Option(help="The report's folder.", show_default="results/audit-FILE")] = None,
    recommender: Annotated[str | None, typer.Option(show_default="mf, or ials without ratings")] = None,
    device: Device = "auto",
    jobs: Jobs = None,
    columns: flags.ColumnsFlag = None,
    separator: flags.SeparatorFlag = None,
    encoding: flags.EncodingFlag = None,
    header: flags.HeaderFlag = None,
    skip: flags.SkipFlag = None,
    quotes: flags.QuotesFlag = None,
    decimal: flags.DecimalFlag = None,
    day_first: flags.DayFirstFlag = None,
    date_format: flags.DateFormatFlag = None,
    fraud_value: flags.FraudValueFlag = None,
) -> None:
    """Find out how well your own ratings log stands up to fake accounts."""
    from robench.audit.audit import audit_file
    from robench.reports import render_document

    findings, report = audit_file(file, flags.read_options(context), out, recommender, device, jobs)
    print(render_document(report, "terminal"), end="")
    print(f"Wrote the report to {findings.folder / 'index.html'} and report.md", file=sys.stderr)
    exit_on_failure(findings.failures)
