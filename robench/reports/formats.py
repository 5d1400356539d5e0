"""Every format of a leaderboard, and of any other document."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from robench.analysis.sources import distinct_records
from robench.errors import InputError, suggest
from robench.files import OutputFolder
from robench.reports.document import Block, Document, Figure, Heading, Table, TableCell, unfolded
from robench.reports.latex import to_latex
from robench.reports.pages import leaderboard, leaderboard_page
from robench.reports.spreadsheet import table_to_csv, to_csv
from robench.reports.text import to_markdown, to_terminal
from robench.results import Results, rows_of
from robench.text import slugs

DocumentFormat = Literal["terminal", "md", "latex", "html"]
Format = Literal[DocumentFormat, "csv", "json"]
FIGURE_FORMATS: tuple[Literal["svg", "pdf"], ...] = ("svg", "pdf")
REPORTS = "`robench report`"  # as the owner of files


def render(results: Sequence[Results], format: Format) -> str:
    """The leaderboard of one or more runs. CSV holds the measured values, and JSON both those and the tables."""
    if format == "csv":
        return to_csv(distinct_records(results))
    document = leaderboard_page(results) if format == "html" else leaderboard(results)
    if format == "json":
        content = {"rows": list(rows_of(distinct_records(results))), "tables": _tables(document)}
        return json.dumps(content, indent=1) + "\n"
    return render_document(document, format)


def render_tables(document: Document, format: Format) -> str:
    """A document that is nothing but tables. In CSV an empty line parts them."""
    if format == "csv":
        return "\n".join(table_to_csv(table) for table in document.blocks if isinstance(table, Table))
    if format == "json":
        return json.dumps({"tables": _tables(document)}, indent=1) + "\n"
    return render_document(document, format)


def named_tables(results: Sequence[Results], name: str) -> Document:
    tables = [(title, block) for title, block in _by_board(leaderboard(results)) if isinstance(block, Table)]
    if not (chosen := [(title, table) for title, table in tables if name.lower() in table.name]):
        raise InputError(f"no table is called '{name}'; {suggest(name, [table.name for _, table in tables])}")
    return Document(name, [replace(table, caption=f"{title}. {table.caption}") for title, table in chosen])


def render_document(document: Document, format: DocumentFormat) -> str:
    if format == "html":
        from robench.reports.web import to_html

        return to_html(document)
    return {"terminal": to_terminal, "md": to_markdown, "latex": to_latex}[format](document)


def export_figures(document: Document, folder: Path) -> list[Path]:
    """Write each figure as SVG and as PDF."""
    from robench.reports.drawing import draw

    figures = [(title, block) for title, block in _by_board(document) if isinstance(block, Figure)]
    names = slugs([f"{title} {figure.caption}" for title, figure in figures])
    files = {
        f"{name}.{format}": draw(figure, format)
        for name, (_, figure) in zip(names, figures, strict=True)
        for format in FIGURE_FORMATS
    }
    OutputFolder(folder, REPORTS, uniform=True).write(files)
    return [folder / name for name in files]


def _by_board(document: Document) -> Iterator[tuple[str, Block]]:
    title = document.title
    for block in unfolded(document.blocks):
        if isinstance(block, Heading) and block.level == 2:
            title = block.text
        yield title, block


def _tables(document: Document) -> list[dict[str, Any]]:
    return [
        {
            "board": title,
            "caption": table.caption,
            "lead": table.lead,
            "rows": [dict(zip(table.columns, map(_plain, row), strict=True)) for row in table.cells],
            "notes": list(filter(None, [*table.remarks, table.note])),
        }
        for title, table in _by_board(document)
        if isinstance(table, Table)
    ]


def _plain(cell: TableCell) -> Any:
    return cell.text or None if cell.value is None else {"value": cell.value, "margin": cell.margin}
