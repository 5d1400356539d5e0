"""The measured values as CSV."""

from robench.results import CELL_COLUMNS, Record, rows_of
from robench.text import csv_of

PLAIN_HEADER = (*CELL_COLUMNS, "metric", "value", "status", "reason", "note")


def to_csv(records: list[Record]) -> str:
    rows = list(rows_of(records))
    return csv_of([rows[0] if rows else PLAIN_HEADER, *(row.values() for row in rows)])
