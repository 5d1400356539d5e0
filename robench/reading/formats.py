"""The formats that a table may come in."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from robench.reading.layout import Row, find_layout
from robench.reading.lists import Lists
from robench.reading.names import is_number
from robench.reading.options import AS_LISTS, SEPARATORS
from robench.reading.table import SAMPLE_ROWS, Session, Table, literal, quoted
from robench.reading.text import MAX_LINE, chunks, require_room, require_room_for_file, signature
from robench.reading.text_table import TextTable

HEAD_CHARACTERS = 2**16
OTHER_KINDS = {
    b"PK\x03\x04": "a zip archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"SQLite f": "a SQLite database",
}


def open_table(session: Session, path: Path) -> Table:
    start = signature(path)
    if start.startswith(b"PAR1\x15"):
        return Parquet(session, path)
    for mark, kind in OTHER_KINDS.items():
        if start.startswith(mark):
            raise session.error("", f"this is {kind}", "Unpack it or save the table as CSV")
    require_room_for_file(path)
    head = _head(session, path)
    lines = [line for line in head[session.options.skip :] if line.strip()]
    if re.match(r'\s*(\[\s*[{\[]|\{\s*\n\s*")', "".join(lines)):
        raise session.error("", "this is one JSON document", "Save it as JSON lines, with one object on each line")
    if session.options.layout == "lists":
        return Lists(session, path, head)
    if 2 * sum(bool(re.match(r"\s*\{\s*[\"']", line)) for line in lines) >= max(len(lines), 1):
        return JsonLines(session, path, head)
    return Delimited(session, path, head)


def _head(session: Session, path: Path) -> list[str]:
    """The first lines that hold something, and fewer of them if they are very long."""
    head: list[str] = []
    filled = characters = 0
    with closing(chunks(path, session.options.encoding, HEAD_CHARACTERS)) as pieces:
        for line in (line for piece in pieces for line in re.findall(".*\n", piece)):
            head.append(line)
            if len(head) > (session.options.skip or 0) and line.strip(",; \t\n"):
                filled, characters = filled + 1, characters + len(line)
            if filled > SAMPLE_ROWS or characters > MAX_LINE:
                break
    return head


class Delimited(TextTable):
    def __init__(self, session: Session, path: Path, head: list[str]) -> None:
        super().__init__(session, path, "delimited text")
        layout = find_layout(session, head)
        self.dialect, self.width = layout.dialect, layout.width
        self.names = layout.header.cells if layout.header else None
        self.sample = [row.cells[: self.width] for row in layout.rows[:SAMPLE_ROWS] if self._fits(row)]
        self.first_line = layout.rows[0].line if layout.rows else len(head) + 1
        self.first_place = f"line {(layout.header or layout.rows[0]).line}"
        separator = self.dialect.separator
        self.facts |= {
            "separator": {mark: name for name, mark in SEPARATORS.items()}.get(separator, separator),
            "header": layout.header is not None,
            "title_lines": layout.titles,
        }

    def load(self, columns: Mapping[str, int]) -> None:
        import duckdb

        lines = self.write_copy(self.first_line, self.dialect.tidy)
        try:
            self.query(
                f"""CREATE TABLE cells AS SELECT {", ".join(f"c{at} AS {role}" for role, at in columns.items())}
                FROM read_csv($path, columns = {dict.fromkeys([f"c{at}" for at in range(self.width)], "VARCHAR")},
                    auto_detect = false, header = false, sep = $sep, quote = $quote, escape = $quote, new_line = '\\n',
                    max_line_size = {4 * MAX_LINE}, hive_partitioning = false)""",
                path=literal(self.copy),
                sep=self.dialect.delimiter,
                quote='"' if self.dialect.quotes else "",
            )
        except duckdb.InvalidInputException:
            self._refuse_broken_row()
            raise
        if self.options.quotes is None and self.count() < lines:
            self._refuse_swallowed_row(list(columns.values()))

    def place(self, row: int) -> str:
        return f"line {next(islice(self.dialect.rows(self.copied_lines(), self.first_line), row, None)).line}"

    def _fits(self, row: Row) -> bool:
        return len(row.cells) >= self.width and not any(row.cells[self.width :])

    def _refuse_broken_row(self) -> None:
        for row in self.dialect.rows(self.copied_lines(), self.first_line, strict=True):
            if not row.cells:
                problem, fix = "a quoted cell does not end at its closing quote", "Double each quote inside a cell"
                flag = """state --backslash if such a quote is written \\", or read quotes as text with --no-quotes"""
                raise self.session.error(f"line {row.line}", problem, fix, flag)
            if not self._fits(row):
                problem = f"expected {self.width} cells, found {len(row.cells)} (separator: {self.facts['separator']})"
                fix = (
                    "Complete or remove the row"
                    if len(row.cells) < self.width
                    else "Quote cells that hold the separator"
                )
                flag = f"pass over a title with --skip {row.line}, or " * (row.line == self.first_line) + AS_LISTS
                raise self.session.error(f"line {row.line}", problem, fix, "" if self.names else flag)

    def _refuse_swallowed_row(self, places: list[int]) -> None:
        """Two stray quotes in a text column make one valid cell of all the rows between them."""
        for row in self.dialect.rows(self.copied_lines(), self.first_line):
            for line in (line for cell in row.cells if "\n" in cell for line in cell.split("\n")[1:]):
                cells = [cell.strip() for cell in line.split(self.dialect.delimiter)]
                if len(cells) > max(places) and all(_look(cells[at]) == _look(row.cells[at]) for at in places):
                    problem = f"a quoted cell takes in what looks like another row, {quoted(line)}"
                    flag = "state --no-quotes if quotes are plain text, or --quotes if the cell is right"
                    raise self.session.error(f"line {row.line}", problem, "Close its quote", flag)


def _look(cell: str) -> tuple[bool, bool, bool]:
    return is_number(cell), any(map(str.isdigit, cell)), " " in cell


class JsonLines(TextTable):
    names: list[str]

    def __init__(self, session: Session, path: Path, head: list[str]) -> None:
        super().__init__(session, path, "JSON lines")
        self.first_line = (self.options.skip or 0) + 1
        lines = [(number, line) for number, line in enumerate(head, 1) if number >= self.first_line and line.strip()]
        records = [self._parse(number, line) for number, line in lines[:SAMPLE_ROWS]]
        self.names = list({key: None for record in records for key in record})
        self.sample = [[str(record.get(name, "")) for name in self.names] for record in records]
        self.first_place = f"line {lines[0][0]}"

    def load(self, columns: Mapping[str, int]) -> None:
        import duckdb

        self.write_copy(self.first_line, lambda text: (text, len(re.findall(r"\n[ \t]*(?=\n)", "\n" + text))))
        try:
            self.query(
                f"""CREATE TABLE cells AS FROM read_json($path, columns = $keys, format = 'newline_delimited',
                    records = true, hive_partitioning = false) AS records({", ".join(columns)})""",
                path=literal(self.copy),
                keys={self.names[at]: "VARCHAR" for at in columns.values()},
            )
        except duckdb.InvalidInputException:
            for number, line in self._lines():
                self._parse(number, line)
            raise

    def place(self, row: int) -> str:
        return f"line {next(islice(self._lines(), row, None))[0]}"

    def _lines(self) -> Iterator[tuple[int, str]]:
        return ((number, line) for number, line in enumerate(self.copied_lines(), self.first_line) if line.strip())

    def _parse(self, number: int, line: str) -> dict[str, Any]:
        try:
            record = json.loads(line)
        except ValueError, RecursionError:
            record = None
        if not isinstance(record, dict):
            raise self.session.error(f"line {number}", "this is not a JSON object", "Put one whole object on each line")
        return record


class Parquet(Table):
    SOURCE = "read_parquet($path, hive_partitioning = false)"

    def __init__(self, session: Session, path: Path) -> None:
        super().__init__(session)
        self.path, self.facts = literal(path), {"format": "Parquet"}
        require_room(session.name, self.query(f"SELECT count(*) FROM {self.SOURCE}", path=self.path).fetchall()[0][0])
        described = self.query(f"DESCRIBE FROM {self.SOURCE}", path=self.path).fetchall()
        self.names = [column[0] for column in described]
        self.texts = [_as_text(at, column[1]) for at, column in enumerate(described)]
        rows = self.query(f"SELECT {', '.join(self.texts)} FROM {self.SOURCE} LIMIT {SAMPLE_ROWS}", path=self.path)
        self.sample = [[cell or "" for cell in row] for row in rows.fetchall()]

    def load(self, columns: Mapping[str, int]) -> None:
        cells = ", ".join(f"{self.texts[at]} AS {role}" for role, at in columns.items())
        self.query(f"CREATE TABLE cells AS SELECT {cells} FROM {self.SOURCE}", path=self.path)


class InMemory(Table):
    """A DataFrame, or a list of arrays."""

    def __init__(self, session: Session, data: Any, names: list[str] | None) -> None:
        super().__init__(session)
        self.data, self.names, self.facts = data, names, {"format": session.name}
        columns = data if isinstance(data, list) else [data.iloc[:, at] for at in range(data.shape[1])]
        require_room(session.name, len(columns[0]))
        self.sample = [list(map(str, row)) for row in islice(zip(*columns, strict=True), SAMPLE_ROWS)]

    def load(self, columns: Mapping[str, int]) -> None:
        # Only the chosen columns: the others may have types that DuckDB does not know.
        if isinstance(self.data, list):
            chosen = {role: self.data[at] for role, at in columns.items()}
        else:
            chosen = self.data.iloc[:, list(columns.values())].set_axis(list(columns), axis=1)
        self.session.database.register("given", chosen)
        described = self.query("DESCRIBE given").fetchall()
        cells = ", ".join(f"{_as_text(at, column[1])} AS {column[0]}" for at, column in enumerate(described))
        self.query(f"CREATE TABLE cells AS SELECT {cells} FROM given")

    def place(self, row: int) -> str:
        return f"position {row}"


def _as_text(at: int, sql_type: str) -> str:
    """Typed columns become text, so that every format meets the same rules."""
    cell = f"#{at + 1}"
    if sql_type not in ("FLOAT", "DOUBLE"):
        return f"{cell}::VARCHAR"
    # The id 7.0 is the id 7: pandas turns whole numbers into floats at the first missing value.
    return f"""CASE WHEN isnan({cell}) THEN NULL WHEN {cell} = trunc({cell}) AND abs({cell}) < 1e18
        THEN {cell}::BIGINT::VARCHAR ELSE {cell}::VARCHAR END"""
