"""What a row means. Not every row is a like, and not every number is a rating."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from robench.errors import suggest
from robench.reading.names import plain
from robench.reading.options import EVERY
from robench.reading.table import Table, quoted
from robench.reading.values import read_texts

EVENT_NAME = re.compile(r"(event|action|behaviou?r|interaction|activity|feedback)(type|name|kind)?|type|label|status")
LIKES = re.compile(
    r"(page|product|item|detail)?(view|viewed|pv)(item)?|click(ed)?|(addto)?(cart|basket|wishlist)|buy|bought|purchased?"
    r"|transaction|order(ed)?|play(ed)?|watch(ed)?|read|liked?|fav(ou?rite)?"
)
TRUTHS = {"0", "1", "-1", "0.0", "1.0", "true", "false", "t", "f", "yes", "no", "y", "n", ""}
MOST_EVENTS = 20
TELLING_ROWS = 20
NO_VALUE, BLANK = "none", "blank"


def event_columns(table: Table) -> Iterator[int]:
    """Those that may say what happened in a row, by their name or by their first cells."""
    for at, name in enumerate(table.names or [""] * len(table.sample[0])):
        cells = {row[at].strip().lower() for row in table.sample}
        are_events = len(cells) <= MOST_EVENTS and any(LIKES.fullmatch(plain(cell)) for cell in cells)
        if EVENT_NAME.fullmatch(plain(name)) or are_events or (cells <= TRUTHS and any(cells)):
            yield at


def keep_rows(table: Table, columns: Mapping[str, tuple[str, tuple[str, ...] | None]]) -> dict[str, Any]:
    """``columns`` gives each loaded column's label, and the values to keep if the user has stated them."""
    kept, unasked = np.ones(table.count(), dtype=bool), []
    for loaded, (label, wanted) in columns.items():
        codes, texts = read_texts(table, loaded)
        if wanted is None:
            unasked.append((label, codes, texts))
        elif wanted != (EVERY,):
            for value in wanted:
                if not _equal(texts, value).any():
                    problem = f"no row has {quoted(value)} in {quoted(label)} ({suggest(value, texts[:1000])})"
                    raise table.session.error("", problem, "Keep values that are there")
            kept &= np.any([_equal(texts, value) for value in wanted], 0)[codes]
    table.keep(kept)
    mixed = [(label, texts[np.unique(codes[kept])]) for label, codes, texts in unasked]
    notes = [
        _ask_or_note(table, label, texts)
        for label, texts in mixed
        if 1 < len(set(map(str.lower, texts))) <= MOST_EVENTS
    ]
    return ({"not_kept": int((~kept).sum())} if table.options.keep else {}) | (
        {"events": "; ".join(notes)} if notes else {}
    )


def _ask_or_note(table: Table, label: str, texts: np.ndarray) -> str:
    """A rating says what its row means. Without one, only events that are all plainly likes pass unasked."""
    listed, likes = ", ".join(map(quoted, texts)), [text for text in texts if LIKES.fullmatch(plain(text))]
    if "rating" in table.loaded or len(likes) == len(texts):
        return f"every row counts, whichever of {listed} it has in {quoted(label)}"
    example = ",".join(likes or [text for text in texts if text.lower() in ("1", "1.0", "true", "yes")] or texts[-1:])
    flag = (
        f"state the ones that do, as in --keep {quoted(f'{label}={example}')}, or --keep {quoted(f'{label}={EVERY}')}"
    )
    problem = f"{quoted(label)} holds {listed}, and not all of these may mean that the user likes the item"
    raise table.session.error("", problem, "Remove the rows that do not", flag)


def drop_unrated(table: Table) -> dict[str, int]:
    if table.options.unrated in (None, NO_VALUE):
        return {}
    if not (roles := table.loaded.keys() & {"rating", "count"}):
        raise table.session.error("", "`unrated` is about ratings or counts, and no column holds any", "Leave it out")
    codes, texts = read_texts(table, roles.pop())
    unrated = ((texts == "") | _equal(texts, str(table.options.unrated)))[codes]
    table.keep(~unrated)
    return {"unrated": int(unrated.sum())}


def refuse_unrated_zeros(table: Table, values: np.ndarray) -> None:
    zeros = values == 0
    if (
        table.options.unrated is None
        and len(values) >= TELLING_ROWS
        and zeros.mean() > 0.5
        and (values[~zeros] >= 1).all()
    ):
        problem = f"{zeros.mean():.0%} of the ratings are 0 and the rest are 1 and up, so 0 may mean 'not rated'"
        flag = f"state --unrated 0 to drop them, --unrated {NO_VALUE} if 0 is a rating, or --columns rating=none"
        raise table.session.error("", problem, "If so, remove those rows", f"{flag} if every row is a like")


def is_scale(values: np.ndarray) -> bool:
    """Stars, marks out of ten, or percentages in steps. Counts reach further, or are mostly 1."""
    in_range = abs(values).max() <= 10 or (abs(values).max() <= 100 and not (values % 5).any())
    mostly_once = len(values) >= TELLING_ROWS and values.min() == 1 < values.max() and (values == 1).mean() > 0.5
    return bool(in_range and not mostly_once)


def _equal(texts: np.ndarray, value: str) -> np.ndarray:
    """In any letter case, and 1 is 1.0."""

    def plainly(text: str) -> str:
        return re.sub(r"(?<=\d)[.,]0+$", "", text.strip().casefold())

    return np.array([plainly(text) == plainly(value) for text in texts], dtype=bool)
