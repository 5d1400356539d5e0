"""The measured values as CSV."""

import csv
import io
import json
from collections.abc import Iterable
from typing import Any

from robench.reports.document import printable
from robench.results import CELL_COLUMNS, Record, rows_of

PLAIN_HEADER = (*CELL_COLUMNS, "metric", "value", "status", "reason", "note")
FORMULA_MARKS = ("=", "+", "-", "@")


def to_csv(records: list[Record]) -> str:
    rows = list(rows_of(records))
    return csv_of([rows[0] if rows else PLAIN_HEADER, *(row.values() for row in rows)])


def csv_of(rows: Iterable[Iterable[Any]]) -> str:
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(_field, row) for row in rows)
    return file.getvalue()


def _field(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, so it gets the apostrophe that marks it as text."""
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(FORMULA_MARKS) else text
    return json.dumps(value) if isinstance(value, list | tuple | dict) else value
