"""``robench report``."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    terminal = "terminal"
    md = "md"
    csv = "csv"
    json = "json"
    latex = "latex"
    html = "html"


SUFFIXES = {".md": Format.md, ".csv": Format.csv, ".json": Format.json, ".tex": Format.latex, ".html": Format.html}


def report(
    runs: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders of finished runs, or record files.")],
    format: Annotated[Format | None, typer.Option(help="By default that of --out's suffix, or terminal.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="PATH", help="Write this file and print nothing.")] = None,
    figures: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the figures as SVG and PDF.")] = None,
) -> None:
    """Build tables and figures from finished runs, without computing anything."""
    from robench.files import write_file
    from robench.reports.formats import REPORTS, export_figures, render
    from robench.reports.pages import leaderboard
    from robench.results import Results

    results = [Results.load(run) for run in runs]
    format = format or SUFFIXES.get(out.suffix.lower() if out else "", Format.terminal)
    content = render(results, format.value).encode()
    if out:
        write_file(out, content, REPORTS)
    if figures:
        print(f"Wrote {len(export_figures(leaderboard(results), figures))} files to {figures}", file=sys.stderr)
    if not out:  # last, as a closed pipe ends the command
        sys.stdout.buffer.write(content)
