"""Users' text, made harmless for terminals, paths and spreadsheets."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

FORMULA_MARKS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """Spell out line breaks, terminal escapes and invisible characters, so that they cannot act."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def slugs(texts: Sequence[str]) -> list[str]:
    """Distinct names that are safe in a path and in an address."""
    names: list[str] = []
    for text in texts:
        words = re.findall("[a-z0-9]+", unicodedata.normalize("NFKD", text).lower())
        name = stem = "-".join(words)[:100] or "untitled"
        for number in range(2, len(texts) + 2):
            if name in names:
                name = f"{stem}-{number}"
        names.append(name)
    return names


def file_name(text: str) -> str:
    """Any text as one harmless part of a path."""
    return re.sub(r"[^\w.=-]+", "_", text).strip(".") or "_"


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula, so it gets the apostrophe that marks it as text."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(FORMULA_MARKS) else text


def csv_of(rows: Iterable[Iterable[Any]]) -> str:
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(_field, row) for row in rows)
    return file.getvalue()


def _field(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_text(value)
    return json.dumps(value) if isinstance(value, list | tuple | dict) else value
