"""Opening files as text, within the limits on size."""

import gzip
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import psutil

from robench.errors import InputError

MAX_ROWS = 2**31 - 1
MAX_LINE = 2_000_000  # characters
BYTES_PER_ROW = 200  # at the peak of reading, with ids of ordinary length
CHUNK = 2**22
BOM = "\ufeff"


def require_room(name: str, rows: float) -> None:
    """Refuse a table that cannot fit, before it is loaded."""
    free = psutil.virtual_memory().available
    if rows > (most := min(MAX_ROWS, free // BYTES_PER_ROW)):
        raise InputError(
            f"{name}: about {rows:,.0f} rows are too many: the limit is {most:,} with {free / 1e9:,.1f} GB of memory "
            "free. Use a sample of the users"
        )


def signature(path: Path) -> bytes:
    """The first bytes, which tell the kind of a file whatever its name."""
    try:
        if not path.is_file():
            problem = "is not a regular file: name one file of ratings" if path.exists() else "no such file"
            raise InputError(f"{path}: {problem}")
        with path.open("rb") as file:
            return file.read(8)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def is_gzipped(path: Path) -> bool:
    return signature(path).startswith(b"\x1f\x8b")


@contextmanager
def open_text(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Open a text file, gzipped or not. Whatever goes wrong while it is read becomes an ``InputError``."""
    opener = gzip.open if is_gzipped(path) else open
    try:
        with opener(path, "rt", encoding=encoding) as file:
            yield file
    except UnicodeError:
        raise InputError(
            f"{path}, line {_undecodable_line(path, encoding)}: the text is not {encoding}. Save the file as UTF-8, "
            "or state its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip file is damaged or cut short ({error}). Get it again") from None


def _undecodable_line(path: Path, encoding: str) -> int:
    opener = gzip.open if is_gzipped(path) else open
    try:
        with opener(path, "rt", encoding=encoding, errors="replace") as file:
            lines = iter(lambda: file.readline(MAX_LINE), "")
            return next((number for number, line in enumerate(lines, 1) if "\ufffd" in line), 1)
    except (UnicodeError, EOFError, zlib.error, gzip.BadGzipFile):  # UTF-16 without its mark, or damage as well
        return 1


def chunks(path: Path, encoding: str, size: int = CHUNK) -> Generator[str, None, None]:
    """The text in pieces that end with a whole line. Every line ends in ``\\n``."""
    lines = 0
    with open_text(path, encoding) as file:
        while chunk := file.read(size):
            rest = file.readline(MAX_LINE)
            chunk += rest
            if (nul := chunk.find("\0")) >= 0:
                line = lines + chunk.count("\n", 0, nul) + 1
                raise InputError(
                    f"{path}, line {line}: there is a NUL character, so this may not be {encoding} text. "
                    "Remove it, save the table as CSV, or state its encoding, as in --encoding utf-16-le"
                )
            lines += chunk.count("\n")
            if len(rest) == MAX_LINE:
                raise InputError(
                    f"{path}, line {lines + 1}: the line has over {MAX_LINE:,} characters. Put each row on its own line"
                )
            require_room(str(path), lines)
            # Files that were joined end to end have a byte-order mark at the start of each part.
            yield chunk.replace(BOM, "") + ("" if chunk.endswith("\n") else "\n")
