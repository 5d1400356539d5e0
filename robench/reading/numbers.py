"""Turning a column of text into numbers, whichever decimal mark it uses."""

import re
import unicodedata

import numpy as np

from robench.reading.table import Table, quoted
from robench.reading.values import first_true, read_texts

WRITTEN_WITH = {
    mark: re.compile(rf"[-+]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{mark}]\d*)?([eE][-+]?\d+)?")
    for mark, group in (".,", ",.")
}


def read_numbers(table: Table, role: str, noun: str, largest: float, flag: str = "") -> np.ndarray:
    mark = table.options.decimal
    # Semicolons suggest a country in which 1.234 may be a thousand.
    local = mark == "," or (mark is None and table.facts.get("separator") == "semicolon")
    numbers = None if local and table.first(f"regexp_matches({role}, '[.,]')") is not None else _plain(table, role)
    if numbers is None or np.isnan(numbers).any():
        numbers = _local(table, role)
    if (row := first_true(~(np.abs(numbers) <= largest))) is not None:
        cell = table.cell(role, row).strip()
        fault = f"is beyond {largest:g}" if np.isfinite(numbers[row]) else "is not a number"
        problem = f"the {noun} {quoted(cell)} {fault}" if cell else f"the {noun} is missing"
        raise table.error(row, problem, "Correct or remove the row", flag)
    return numbers + 0.0  # -0 is 0


def _plain(table: Table, role: str) -> np.ndarray:
    # DuckDB would take 1_0 for ten.
    return table.column(f"coalesce(CASE WHEN NOT contains({role}, '_') THEN TRY_CAST({role} AS DOUBLE) END, 'nan')")


def _local(table: Table, role: str) -> np.ndarray:
    """1,234 may be a thousand or one. The column's other cells must tell which, or else the user."""
    codes, texts = read_texts(table, role)
    if mark := table.options.decimal:
        return _parse(texts, mark)[codes]
    point, comma = _parse(texts, "."), _parse(texts, ",")
    only_point, only_comma = np.isnan(comma) & ~np.isnan(point), np.isnan(point) & ~np.isnan(comma)
    unclear = np.abs(point - comma) > 0
    sound = not np.isnan(np.fmin(point, comma)).any()  # if not, the broken cell is the thing to report
    if sound and only_point.any() == only_comma.any() and (row := first_true(unclear[codes])) is not None:
        problem = f"the mark in {quoted(texts[codes[row]])} may stand for decimals or for thousands"
        raise table.error(row, problem, "Write plain numbers", "state the decimal mark: --decimal . or --decimal ,")
    return np.where(only_comma | (unclear & only_comma.any()), comma, point)[codes]


def _parse(texts: np.ndarray, mark: str) -> np.ndarray:
    plain = str.maketrans({",": None, ".": None, " ": None, "'": None, mark: "."})
    tidy = (unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-") for text in texts)
    return np.array([float(text.translate(plain)) if WRITTEN_WITH[mark].fullmatch(text) else np.nan for text in tidy])
