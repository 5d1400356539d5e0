"""``robench report``."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from robench.errors import InputError


class Format(StrEnum):
    terminal = "terminal"
    md = "md"
    csv = "csv"
    json = "json"
    latex = "latex"
    html = "html"


Kind = StrEnum("Kind", "dataset recommender attack defense certifier detector power tau")
SUFFIXES = {".md": Format.md, ".csv": Format.csv, ".json": Format.json, ".tex": Format.latex, ".html": Format.html}


def report(
    runs: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders of finished runs, or record files.")],
    metric: Annotated[str | None, typer.Option(metavar="M", help="Rank by this metric of results.csv.")] = None,
    rows: Annotated[Kind | None, typer.Option(case_sensitive=False, help="The rows of a table of one metric.")] = None,
    columns: Annotated[Kind | None, typer.Option(case_sensitive=False, help="Its columns.")] = None,
    decimals: Annotated[
        int | None, typer.Option(min=0, max=9, metavar="N", help="By default enough to tell its values apart.")
    ] = None,
    table: Annotated[str | None, typer.Option(metavar="NAME", help="Only the tables with this in their name.")] = None,
    format: Annotated[Format | None, typer.Option(help="By default that of --out's suffix, or terminal.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="PATH", help="Write this file and print nothing.")] = None,
    figures: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the figures as SVG and PDF.")] = None,
) -> None:
    """Build tables and figures from finished runs, without computing anything."""
    from robench.files import write_file
    from robench.reports.formats import REPORTS, export_figures, named_tables, render, render_tables
    from robench.reports.pages import leaderboard
    from robench.reports.paper import metric_tables
    from robench.results import Results

    results = [Results.load(run) for run in runs]
    format = format or SUFFIXES.get(out.suffix.lower() if out else "", Format.terminal)
    if metric or rows or columns or decimals is not None:
        if table:
            raise InputError("--table picks one of the usual tables, and --metric makes its own: give one or the other")
        axes: list[Any] = [axis and axis.value for axis in (rows, columns)]
        content = render_tables(metric_tables(results, metric, axes[0], axes[1], decimals), format.value).encode()
    else:
        content = (
            render_tables(named_tables(results, table), format.value) if table else render(results, format.value)
        ).encode()
    if out:
        write_file(out, content, REPORTS)
    if figures:
        print(f"Wrote {len(export_figures(leaderboard(results), figures))} files to {figures}", file=sys.stderr)
    if not out:  # last, as a closed pipe ends the command
        sys.stdout.buffer.write(content)
