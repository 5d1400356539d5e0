"""Opening files as text, within the limits on size."""

import gzip
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from robench.errors import InputError
from robench.memory import free_host_memory

MAX_ROWS = 2**31 - 1
MAX_LINE = 2_000_000  # characters
BYTES_PER_ROW = 200  # at the peak of reading, with ids of ordinary length
BYTES_PER_CHARACTER = 3  # the same, where the cells that are read make up most of the text
CHUNK = 2**22
SAMPLE_PACKED, SAMPLE_TEXT = 2**22, 2**28  # the most of a file that is read, and unpacked, to judge its size
BOM = "\ufeff"


def require_room(name: str, rows: float, characters: float = 0) -> None:
    """Refuse a table that cannot fit, before it is loaded."""
    free = free_host_memory()
    advice = f"with {free / 1e9:,.1f} GB of memory free. Use a sample of the users"
    if rows > (most := min(MAX_ROWS, free // BYTES_PER_ROW)):
        raise InputError(f"{name}: about {rows:,.0f} rows are too many: the limit is {most:,} {advice}")
    if characters > (most := free // BYTES_PER_CHARACTER):
        raise InputError(
            f"{name}: about {characters / 1e9:,.1f} GB of text is too much: the limit is {most / 1e9:,.1f} GB "
            f"{advice}, or fewer columns"
        )


def require_room_for_file(path: Path) -> None:
    """Judge a whole file, gzipped or not, by its start."""
    lines = characters = 0
    with path.open("rb") as file, suppress(EOFError, zlib.error, gzip.BadGzipFile):  # reading will name the damage
        text = gzip.GzipFile(fileobj=file) if is_gzipped(path) else file
        while file.tell() < SAMPLE_PACKED and characters < SAMPLE_TEXT and (chunk := text.read(CHUNK)):
            lines, characters = lines + chunk.count(b"\n"), characters + len(chunk)
        whole = path.stat().st_size / max(file.tell(), 1)
        require_room(str(path), whole * lines, whole * characters)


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
    except UnicodeError, EOFError, zlib.error, gzip.BadGzipFile:  # UTF-16 without its mark, or damage as well
        return 1


def chunks(path: Path, encoding: str, size: int = CHUNK) -> Generator[str]:
    """The text in pieces that end with a whole line. Every line ends in ``\\n``."""
    lines = characters = 0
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
            lines, characters = lines + chunk.count("\n"), characters + len(chunk)
            if len(rest) == MAX_LINE:
                raise InputError(
                    f"{path}, line {lines + 1}: the line has over {MAX_LINE:,} characters. Put each row on its own line"
                )
            require_room(str(path), lines, characters)
            # Files that were joined end to end have a byte-order mark at the start of each part.
            yield chunk.replace(BOM, "") + ("" if chunk.endswith("\n") else "\n")
