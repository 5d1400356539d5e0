"""Turning timestamps and dates into seconds since 1970. A time without a zone is in UTC."""

from contextlib import suppress
from datetime import datetime

import numpy as np

from robench.errors import InputError
from robench.reading.names import is_number
from robench.reading.numbers import read_numbers
from robench.reading.table import SAMPLE_ROWS, Table, quoted
from robench.reading.values import first_true

UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds")
LAST_SECOND = 1e11  # the year 5138, or 1973 in milliseconds
SPREADSHEET_1970 = 25_569  # spreadsheets count days from the end of 1899
OTHER_TIMES = "ignore all times with --columns time=none"
CLOCKS = ["", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S%z", " %H:%M:%S %z"]
CLEAR_DATES = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(date.replace("%b", month) for date in ("%d %b %Y", "%b %d %Y", "%d-%b-%Y", "%d-%b-%y") for month in ("%b", "%B")),
    "%a %d %b %Y",
    "%A %B %d %Y",
]
DAY_FIRST = [f"%d{mark}%m{mark}{year}" for mark in "/.- " for year in ("%Y", "%y")]
MONTH_FIRST = [f"%m{mark}%d{mark}{year}" for mark in "/.- " for year in ("%Y", "%y")]
# DuckDB would take 01/02/03 for the year 1.
ISO = r"CASE WHEN regexp_matches(time, '^\s*\d{4}-') THEN epoch(TRY_CAST(time AS TIMESTAMPTZ)) END"
TEXT = "trim(replace(replace(time, ', ', ' '), '\N{NARROW NO-BREAK SPACE}', ' '))"


def read_times(table: Table) -> tuple[np.ndarray, str]:
    """The seconds, and how they were written."""
    if pattern := table.options.date_format:
        seconds = _parse(table, "trim(time)", pattern)
        if (row := first_true(np.isnan(seconds))) is not None:
            raise _unreadable(table, row)
        return seconds, pattern
    sample = [row[0] for row in table.query(f"SELECT coalesce(time, '') FROM cells LIMIT {SAMPLE_ROWS}").fetchall()]
    if 2 * sum(is_number(cell.strip()) for cell in sample) <= len(sample):
        return _from_dates(table)
    return _from_numbers(table, read_numbers(table, "time", "time", LAST_SECOND * 1e9, OTHER_TIMES))


def _from_numbers(table: Table, numbers: np.ndarray) -> tuple[np.ndarray, str]:
    for pattern, scale in (("%Y%m%d", 1e4), ("%Y%m%d%H%M%S", 1e10)):
        if numbers.min() >= 1900 * scale and numbers.max() < 2100 * scale:
            seconds = _parse(table, "trim(time)", pattern)
            if np.isfinite(seconds).all():
                return seconds, pattern
    if numbers.min() > 30_000 and numbers.max() < 60_000:  # 1982 to 2064; as seconds, one morning in 1970
        return np.rint((numbers - SPREADSHEET_1970) * 86_400), "spreadsheet days"
    # Each value has its own unit, since logs that were merged may mix them.
    steps = np.searchsorted(LAST_SECOND * 1000.0 ** np.arange(len(UNITS) - 1), np.abs(numbers))
    units = [UNITS[step] for step in np.flatnonzero(np.bincount(steps))]
    return numbers / (1000.0 ** np.arange(len(UNITS)))[steps], " and ".join(units)


def _from_dates(table: Table) -> tuple[np.ndarray, str]:
    iso = table.column(f"coalesce({ISO}, 'nan')")
    orders = {None: [DAY_FIRST, MONTH_FIRST], True: [DAY_FIRST], False: [MONTH_FIRST]}[table.options.day_first]
    readings = [_complete(table, iso, CLEAR_DATES + order) for order in orders]
    whole = [(seconds, patterns) for seconds, patterns in readings if np.isfinite(seconds).all()]
    if not whole:
        raise _unreadable(table, max(int(np.isnan(seconds).argmax()) for seconds, _ in readings))
    if (row := first_true(whole[0][0] != whole[-1][0])) is not None:
        problem = f"the date {quoted(table.cell('time', row))} may start with the day or with the month"
        raise table.error(row, problem, "Write dates as 2024-02-01", "state --day-first or --month-first")
    seconds, patterns = whole[0]
    return seconds, " and ".join(["ISO 8601"] * bool(np.isfinite(iso).any()) + patterns)


def _complete(table: Table, seconds: np.ndarray, dates: list[str]) -> tuple[np.ndarray, list[str]]:
    """Fill in the unread rows, each time with a pattern that fits the first of them, until none does."""
    used: list[str] = []
    while (row := first_true(np.isnan(seconds))) is not None:
        unused = [date + clock for date in dates for clock in CLOCKS if date + clock not in used]
        if not (pattern := _pattern_of(table.cell(TEXT, row), unused)):
            break
        used.append(pattern)
        seconds = np.where(np.isnan(seconds), _parse(table, TEXT, pattern), seconds)
    return seconds, used


def _pattern_of(text: str, patterns: list[str]) -> str | None:
    for pattern in patterns:
        with suppress(ValueError):
            datetime.strptime(text, pattern)
            return pattern
    return None


def _parse(table: Table, text: str, pattern: str) -> np.ndarray:
    seconds = table.column(f"coalesce(epoch(try_strptime({text}, $pattern)), 'nan')", pattern=pattern)
    # DuckDB's %Y accepts a year of two digits, and its patterns accept the word 'infinity'.
    return np.where(np.abs(seconds) < 3e10, seconds, np.nan)


def _unreadable(table: Table, row: int) -> InputError:
    cell = table.cell("time", row).strip()
    problem = f"the time {quoted(cell)} cannot be read like the others" if cell else "the time is missing"
    flag = f"state a pattern with --date-format, or {OTHER_TIMES}"
    return table.error(row, problem, "Write all times as 2024-02-01 13:30:00 or all as seconds", flag)
