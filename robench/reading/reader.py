"""The one road from a table to a data set."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from robench.data.dataset import Dataset
from robench.data.ratings import Ratings, places_within
from robench.data.scale import Scale
from robench.errors import InputError
from robench.reading.columns import assign_columns, column_facts, filter_columns, labels_of, unclear_columns
from robench.reading.formats import InMemory, open_table
from robench.reading.lists import Lists
from robench.reading.meanings import BLANK, NO_VALUE, drop_unrated, is_scale, keep_rows, refuse_unrated_zeros
from robench.reading.numbers import read_numbers
from robench.reading.options import AUTO, ReadOptions
from robench.reading.table import Table, open_session, quoted
from robench.reading.times import read_times
from robench.reading.values import first_true, read_ids, read_labels

LARGEST = 1e15  # whole in float64, and its square fits in float32
TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")


def read_ratings(path: str | PathLike[str], options: ReadOptions | None = None) -> Dataset:
    """Read a log from delimited text, JSON lines or Parquet. Of a repeated pair, the latest rating wins."""
    with open_session(str(path), options or ReadOptions()) as session:
        return _dataset(open_table(session, Path(path)))


def as_dataset(data: Any, options: ReadOptions | None = None) -> Dataset:
    """Read a pandas DataFrame, a mapping from names to columns, or a SciPy sparse matrix of users by items.

    A matrix's ids are its row and column numbers, and its stored zeros are ratings.
    """
    names: list[str] | None
    columns: Any
    if sparse.issparse(data) and data.ndim == 2:
        entries = data.tocoo()
        kind, names = "sparse matrix", ["user", "item", "rating"]
        columns = [entries.row, entries.col, entries.data.astype(np.float64)]
        options = (options or ReadOptions()).model_copy(update={"unrated": (options and options.unrated) or NO_VALUE})
    elif isinstance(data, Mapping) and len({len(column) for column in data.values()}) == 1:
        kind, names = "columns", list(map(str, data))
        columns = [np.asarray(column) for column in data.values()]
    elif hasattr(data, "iloc") and data.ndim == 2 and data.size:
        kind = "DataFrame"
        names = None if list(data.columns) == list(range(data.shape[1])) else list(map(str, data.columns))
        columns = data
    else:
        raise InputError(
            f"cannot read ratings from this {type(data).__name__}: give a pandas DataFrame with rows, "
            "a SciPy sparse matrix of users by items, or a mapping from names to columns of one length"
        )
    with open_session(kind, options or ReadOptions()) as session:
        return _dataset(InMemory(session, columns, names))


def read_pairs(path: str | PathLike[str]) -> tuple[np.ndarray, np.ndarray]:
    """The user id and the item id in each row of a file."""
    with _loaded(path, ["user", "item"]) as table:
        users, user_ids, items, item_ids = _pairs(table)
    return user_ids[users], item_ids[items]


def read_votes(path: str | PathLike[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The user id, the item id and the number of votes in each row of a file. No pair may be repeated."""
    with _loaded(path, ["user", "item", "votes"]) as table:
        users, user_ids, items, item_ids = _pairs(table)
        votes = read_numbers(table, "votes", "vote count", LARGEST)
        if (row := first_true((votes < 0) | (votes != np.rint(votes)))) is not None:
            problem = f"the vote count {quoted(table.cell('votes', row))} is not a whole number from 0 up"
            raise table.error(row, problem, "Give the number of models that recommended the item")
        repeated = np.ones(len(users), dtype=bool)
        repeated[np.unique(users.astype(np.int64) * len(item_ids) + items, return_index=True)[1]] = False
        if (row := first_true(repeated)) is not None:
            problem = f"user {quoted(user_ids[users[row]])} and item {quoted(item_ids[items[row]])} are repeated"
            raise table.error(row, problem, "Give each pair one row, with its total")
    return user_ids[users], item_ids[items], votes.astype(np.int64)


def describe(dataset: Dataset) -> dict[str, Any]:
    """The size of a data set and how it was read, as plain values."""
    ratings = dataset.ratings
    summary = {
        "users": ratings.n_users,
        "items": ratings.n_items,
        "ratings": len(ratings),
        "duplicates": dataset.reading.get("duplicates", 0),
        # By way of text, so that 0.1 in float32 is not 0.10000000149.
        "rating_min": float(str(ratings.values.min())),
        "rating_max": float(str(ratings.values.max())),
        "rating_mean": ratings.mean,
    }
    if dataset.fraudsters is not None:
        summary["fraudsters"] = int(dataset.fraudsters.sum())
    return summary | dict(dataset.reading)


def assumptions(dataset: Dataset) -> Iterator[str]:
    """What was taken for granted in reading, which every command says."""
    if order := dataset.reading.get("assumed_order"):
        yield f"there is no header, so the columns were assumed to be {order}. If not, state them with --columns"
    if events := dataset.reading.get("events"):
        yield f"{events}. To count only some, state them with --keep"


def in_words(dataset: Dataset) -> dict[str, str]:
    """What ``describe`` gives, for people."""

    def spelled(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, int | float):
            return f"{value:,}" if isinstance(value, int) else f"{value:g}"
        return str(value) if str(value).isprintable() else repr(value)

    return {name.replace("_", " "): spelled(value) for name, value in describe(dataset).items()}


@contextmanager
def _loaded(path: str | PathLike[str], roles: Sequence[str]) -> Iterator[Table]:
    with open_session(str(path), ReadOptions(), takes_flags=False) as session:
        table = open_table(session, Path(path))
        table.load(assign_columns(table, roles))
        yield table


def _pairs(table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    (users, user_ids), (items, item_ids) = read_ids(table, "user"), read_ids(table, "item")
    names = set(table.names or [])
    is_name = [np.array([text in names for text in ids], dtype=bool) for ids in (user_ids, item_ids)]
    if (row := first_true(is_name[0][users] & is_name[1][items])) is not None:
        raise table.error(row, "the header is repeated", "Remove this line")
    if len(users) and user_ids[users[-1]].lower().rstrip(":") in TOTALS and (users == users[-1]).sum() == 1:
        raise table.error(len(users) - 1, "this looks like a row of totals", "Remove it, or move it up if it is a user")
    return users, user_ids, items, item_ids


def _dataset(table: Table) -> Dataset:
    if table.options.layout == "lists" and not isinstance(table, Lists):
        raise table.session.error("", "only text can be read as lists", "Leave out the layout")
    places = assign_columns(table, ["user", "item", "rating", "count", "time", "fraud"])
    dropped = _load_kept_rows(table, places)
    users, user_ids, items, item_ids = _pairs(table)
    if not len(users):
        raise table.session.error("", "there are no ratings", "Give one row per user and item")
    if "time" in places and table.first("trim(time) <> ''") is None:
        del places["time"]
    facts: dict[str, Any] = table.facts | column_facts(table, places) | dropped
    values, times, spam, fraudsters = np.ones(len(users)), None, None, None
    if "rating" in places:
        values = _ratings(table)
    if "time" in places:
        times, facts["time_format"] = read_times(table)
    pairs = users.astype(np.int64) * len(item_ids) + items
    kept = _latest(pairs, times)
    counts = None
    if "count" in places or len(kept) < len(pairs):
        counts = np.bincount(np.searchsorted(pairs[kept], pairs), _counts(table) if "count" in places else None)
    if "fraud" in places:
        marked = read_labels(table)
        spam, fraudsters = marked[kept], np.bincount(users[marked], minlength=len(user_ids)) > 0
    facts |= {"rows": len(users), "duplicates": len(users) - len(kept)}
    values, times = values[kept], None if times is None else times[kept]
    order = places_within(users[kept], kept) if isinstance(table, Lists) else None
    ratings = Ratings(users[kept], items[kept], values, times, len(user_ids), len(item_ids), Scale.of(values), order)
    dataset = Dataset(ratings, user_ids, item_ids, fraudsters, spam, facts, read_options=table.options, counts=counts)
    for assumption in assumptions(dataset):
        logging.getLogger("robench").warning("note: %s: %s", table.session.name, assumption)
    return dataset if table.options.min_rating is None else dataset.rated_at_least(table.options.min_rating)


def _load_kept_rows(table: Table, places: dict[str, int]) -> dict[str, Any]:
    filters, labels = filter_columns(table, places), labels_of(table)
    names = {at: f"filter{at}" for at in filters} | {at: role for role, at in places.items()}
    table.loaded = {name: at for at, name in names.items()}
    table.load(table.loaded)
    return drop_unrated(table) | keep_rows(table, {names[at]: (labels[at], values) for at, values in filters.items()})


def _ratings(table: Table) -> np.ndarray:
    flag = f"drop such rows with --unrated VALUE or --unrated {BLANK}, or ignore all ratings with --columns rating=none"
    values = read_numbers(table, "rating", "rating", LARGEST, flag)
    if table.names is None and table.options.columns.rating == AUTO and not is_scale(values):
        column = table.loaded["rating"] + 1
        raise unclear_columns(table, f"column {column}, from {values.min():g} to {values.max():g}, may not be ratings")
    refuse_unrated_zeros(table, values)
    return values


def _counts(table: Table) -> np.ndarray:
    counts = read_numbers(table, "count", "count", LARGEST, "ignore all counts with --columns count=none")
    if (row := first_true(counts <= 0)) is not None:
        problem = f"the count is {quoted(table.cell('count', row))}, so this is no interaction"
        raise table.error(row, problem, "Remove such rows", "drop them with --unrated 0")
    return counts


def _latest(pairs: np.ndarray, times: np.ndarray | None) -> np.ndarray:
    """The row that wins each pair, in the order of the pairs: the latest in time, and then the last in the table."""
    order = np.argsort(pairs)
    last = np.append(np.diff(pairs[order]) != 0, True)
    # Few pairs are repeated, so only their rows need the slow sort by three keys.
    repeated = ~(last & np.roll(last, 1))
    rows = order[repeated]
    order[repeated] = rows[np.lexsort((rows, rows if times is None else times[rows], pairs[rows]))]
    return order[last]
