"""What every format becomes: named columns of text in a private DuckDB database."""

import glob
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from robench.errors import InputError
from robench.reading.options import ReadOptions

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Session:
    """One reading. Users' text reaches the database only as data or as a bound parameter."""

    name: str  # of the input, for messages
    options: ReadOptions
    takes_flags: bool  # whether messages may point to the options
    database: DuckDBPyConnection
    scratch: Path

    def error(self, place: str, problem: str, fix: str, flag: str = "") -> InputError:
        where = f"{self.name}, {place}" if place else self.name
        return InputError(f"{where}: {problem}. {fix}" + (f", or {flag}" if flag and self.takes_flags else ""))


@contextmanager
def open_session(name: str, options: ReadOptions, takes_flags: bool = True) -> Iterator[Session]:
    import duckdb  # slow to import

    with TemporaryDirectory(prefix="robench-") as scratch:
        config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": scratch}
        with duckdb.connect(config=config) as database:
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            try:
                yield Session(name, options, takes_flags, database, Path(scratch))
            except duckdb.Error as error:
                raise InputError(f"{name}: cannot be read: {str(error).splitlines()[0]}") from None


def literal(path: Path) -> str:
    """DuckDB takes every path for a pattern."""
    return glob.escape(str(path.resolve()))


def quoted(text: str) -> str:
    """A user's text, short and printable enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


class Table(ABC):
    """A source of rows. ``load`` puts the chosen columns, in the source's order, into the SQL table ``cells``."""

    names: list[str] | None  # None without a header
    sample: list[list[str]]  # the first rows, all of one width
    facts: dict[str, Any]  # for ``Dataset.reading``
    first_place = ""  # where the header or the first row is

    def __init__(self, session: Session) -> None:
        self.session = session
        self.options = session.options
        self.loaded: Mapping[str, int] = {}
        self.origins: np.ndarray | None = None  # each row's number before any were dropped

    @abstractmethod
    def load(self, columns: Mapping[str, int]) -> None:
        """Load the column at each position as text, under the name of its role. An empty cell may be NULL."""

    def place(self, row: int) -> str:
        """Where a row, counted from 0, is in the source. It may be slow: only messages need it."""
        return f"row {row + 1}"

    def error(self, row: int, problem: str, fix: str, flag: str = "") -> InputError:
        return self.session.error(self.place(row if self.origins is None else self.origins[row]), problem, fix, flag)

    def count(self) -> int:
        return self.query("SELECT count(*) FROM cells").fetchall()[0][0]

    def keep(self, rows: np.ndarray) -> None:
        """Drop the rows that are not in this mask."""
        if not rows.all():
            self.origins = np.flatnonzero(rows) if self.origins is None else self.origins[rows]
            self.session.database.register("kept", {"place": np.flatnonzero(rows)})
            self.query("CREATE OR REPLACE TABLE cells AS FROM cells WHERE rowid IN (FROM kept) ORDER BY rowid")

    def query(self, sql: str, **parameters: Any) -> DuckDBPyConnection:
        return self.session.database.execute(sql, parameters)

    def column(self, expression: str, **parameters: Any) -> np.ndarray:
        """The value of a SQL expression in every row."""
        return np.asarray(self.query(f"SELECT {expression} AS value FROM cells", **parameters).fetchnumpy()["value"])

    def cell(self, role: str, row: int) -> str:
        return self.query(f"SELECT {role} FROM cells WHERE rowid = {row}").fetchall()[0][0] or ""

    def first(self, condition: str) -> int | None:
        """The first row that meets a SQL condition."""
        found = self.query(f"SELECT rowid FROM cells WHERE {condition} LIMIT 1").fetchall()
        return found[0][0] if found else None
