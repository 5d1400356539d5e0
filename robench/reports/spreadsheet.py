"""The measured values, or one table, as CSV."""

from robench.reports.document import Table, TableCell
from robench.results import CELL_COLUMNS, Record, rows_of
from robench.text import csv_of

PLAIN_HEADER = (*CELL_COLUMNS, "metric", "value", "status", "reason", "note")


def to_csv(records: list[Record]) -> str:
    rows = list(rows_of(records))
    return csv_of([rows[0] if rows else PLAIN_HEADER, *(row.values() for row in rows)])


def table_to_csv(table: Table) -> str:
    """Numbers are not rounded. What stands beside them gets a column of its own."""
    columns: dict[str, list[object]] = {}
    for name, cells in table.columns.items():
        columns[name] = [cell.text if cell.value is None else float(f"{cell.value:.6g}") for cell in cells]
        margins = [None if cell.margin is None else float(f"{cell.margin:.6g}") for cell in cells]
        if any(margins):
            columns[f"{name}: margin"] = [*margins]
        if any(notes := list(map(_note, cells))):
            columns[f"{name}: note"] = [*notes]
    return csv_of([columns, *zip(*columns.values(), strict=True)])


def _note(cell: TableCell) -> str:
    is_bound = cell.value is not None and cell.text.startswith("over")
    aside = cell.aside if cell.margin is None else ""
    return " ".join(filter(None, ["a lower bound" * is_bound, cell.mark, aside, cell.remark]))
