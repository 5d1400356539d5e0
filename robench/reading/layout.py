"""Working out the separator, the title lines and the header from the first lines of a file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from robench.reading.names import ROLE_OF_NAME, is_number, is_time, plain
from robench.reading.options import AUTO, SEPARATORS, ReadOptions
from robench.reading.table import Session, quoted
from robench.reading.text import MAX_LINE

MAX_TITLES = 30
MAX_COLUMNS = 10_000
COMMENT = re.compile(r"[#%]+(\s|$)|sep=")
STAND_IN = "\x1f"  # for separators that are not one byte long


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Dialect:
    separator: str
    quotes: bool
    backslash: bool = False

    @property
    def delimiter(self) -> str:
        return self.separator if len(self.separator.encode()) == 1 else STAND_IN

    def tidy(self, text: str) -> tuple[str, int]:
        """Make whole lines plain CSV, with each line in its place. Also count the blank ones."""
        text = "\n" + text.replace(self.separator, self.delimiter)
        if self.backslash:
            text = re.sub(r'\\(["\\])', lambda match: match[1].replace('"', '""'), text)
        if self.separator == " ":
            if self.quotes and '"' in text:
                text = re.sub(r'("[^"]*")|[ \t]+', lambda match: match[1] or " ", text)
            else:
                text = text.replace("\t", " ")
                while "  " in text:
                    text = text.replace("  ", " ")
            text = text.replace("\n ", "\n").replace(" \n", "\n")
        text, blank = re.subn(rf'\n(?:[ \t\xa0\x1a{re.escape(self.delimiter)}]|"")*+(?=\n)', "\n", text)
        return text[1:], blank

    def rows(self, lines: Iterable[str], first_line: int, strict: bool = False) -> Iterator[Row]:
        """The rows of tidy lines. A row whose quotes are broken has no cells, and is the last."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        quote = '"' if self.quotes else None
        reader = csv.reader(lines, delimiter=self.delimiter, quotechar=quote, skipinitialspace=True, strict=strict)
        line = first_line
        try:
            for cells in reader:
                if cells:
                    yield Row(line, [cell.strip() for cell in cells])
                line = first_line + reader.line_num
        except csv.Error:
            yield Row(line, [])


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    titles: int
    header: Row | None
    rows: list[Row]  # the first rows of data
    width: int


def find_layout(session: Session, head: list[str]) -> Layout:
    options = session.options
    skip = options.skip or 0
    # A header may be written as a comment, as NumPy does. Its mark must not become a cell of its own.
    text = re.sub(r"(?m)^([#%]+) +", "\\1\xa0", "".join(head[skip:]))
    readings = []
    for separator in [options.separator] if options.separator else SEPARATORS.values():
        dialect = Dialect(separator, options.quotes is not False, options.backslash)
        readings.append((dialect, list(dialect.rows(re.findall(".*\n", dialect.tidy(text)[0]), skip + 1))))
    dialect, rows = max(readings, key=lambda reading: _plausibility(reading[1], options))
    if not rows:
        raise session.error("", "there are no rows", "Give one row per user and item")
    if _usual_width(rows) < 2:
        problem = f"{quoted(head[rows[0].line - 1].strip())} does not split into a user and an item"
        fix = "Separate them with commas or tabs"
        raise session.error(f"line {rows[0].line}", problem, fix, "state the separator with --separator")

    if (width := _usual_width(rows)) > MAX_COLUMNS:
        problem = f"the rows have {width:,} cells, and the limit is {MAX_COLUMNS:,}"
        raise session.error("", problem, "Give one row per user and item")

    start = _header_at(rows, options)
    has_header = options.header is not False and (start is not None or bool(options.header))
    if options.skip is not None:
        start = 0
    elif start is None or not has_header:
        usual = [row for row in rows if len(row.cells) == width][-1]
        start = next((at for at, row in enumerate(rows) if not _is_title(row, usual)), 0)
    else:
        for row in rows[:start]:
            if len(row.filled) >= len(rows[start].filled) and any(map(is_number, row.cells)) and not _is_comment(row):
                problem = f"this looks like a row of data, but the header is on line {rows[start].line}"
                flag = f"pass over it with --skip {rows[start].line - 1}"
                raise session.error(f"line {row.line}", problem, "Move the header to the top", flag)
    if not has_header:
        return Layout(dialect, skip + start, None, rows[start:], _usual_width(rows[start:]))
    header, data = rows[start], rows[start + 1 :]
    names = header.cells
    width = max(place for place, name in enumerate(["-", *names]) if name)
    if data and width < _usual_width(data) <= len(names):
        width = _usual_width(data)
    return Layout(dialect, skip + start, Row(header.line, names[:width]), data, width)


def _usual_width(rows: list[Row]) -> int:
    """The commonest number of cells in a row. Titles are narrow, so a tie goes to the wider rows."""
    counts = Counter(len(row.cells) for row in rows if not _is_comment(row))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _plausibility(rows: list[Row], options: ReadOptions) -> tuple[bool, bool, bool, float]:
    """How much the rows look like a table of ratings."""
    start = _header_at(rows, options)
    rows = rows[start:]
    width = _usual_width(rows)
    if width < 2:
        return False, False, False, 0
    regular = [row for row in rows if len(row.cells) == width]
    valued = [row for row in regular if width > 2 and (is_number(row.cells[2]) or is_time(row.cells[2]))]
    share = len(regular) / len(rows)
    return start is not None, share >= 0.5, 2 * len(valued) >= len(rows), share


def _header_at(rows: list[Row], options: ReadOptions) -> int | None:
    """The row near the top that names the most columns. A title may mention users and items too."""
    stated = {plain(column) for _, column in options.columns if isinstance(column, str) and column != AUTO}
    candidates: dict[tuple[str, ...], tuple[int, bool, int]] = {}
    for at, row in enumerate(rows[: MAX_TITLES if options.skip is None else 1]):
        names = row.cells[:MAX_COLUMNS]
        keys = {plain(name) for name in names if not is_number(name)}
        known = len({ROLE_OF_NAME[key] for key in keys - stated if key in ROLE_OF_NAME}) + len(keys & stated)
        if known >= 2:
            fits = at + 1 == len(rows) or len(names) == _usual_width(rows[at + 1 :])
            if (fits or not _is_comment(row)) and tuple(names) not in candidates:
                candidates[tuple(names)] = (known, fits, at)
    return max(candidates.values())[2] if candidates else None


def _is_comment(row: Row) -> bool:
    return bool(row.cells) and bool(COMMENT.match(row.cells[0]))


def _is_title(row: Row, usual: Row) -> bool:
    """Without a header, only a comment or a few words unlike the data are a title. The rest may be broken rows."""
    unlike = len(row.filled) != len(usual.cells) and not any(map(is_number, row.cells))
    first, usual_first = "".join(row.filled[:1]), "".join(usual.filled[:1])
    spaced = " " in first and " " not in usual_first
    wordy = not re.search(r"\d", "".join(row.cells)) and bool(re.search(r"\d", usual_first))
    return _is_comment(row) or (unlike and (spaced or wordy))
