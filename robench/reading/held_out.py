"""Logs whose validation or test ratings come in files of their own."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from robench.data.dataset import Dataset, Part
from robench.data.ratings import Ratings
from robench.data.scale import Scale
from robench.errors import InputError
from robench.reading.options import ReadOptions
from robench.reading.reader import read_ratings


def with_held_out(dataset: Dataset, validation: Path | None, test: Path | None) -> Dataset:
    """The log with the rows of these files in it, and marked in its ``parts``."""
    dataset = replace(dataset, parts=np.zeros(len(dataset.ratings), dtype=np.int8))
    for part, path in (Part.VALIDATION, validation), (Part.TEST, test):
        if path:
            dataset = _with_part(dataset, _read_beside(dataset, path), part, path)
    return dataset


def _read_beside(dataset: Dataset, path: Path) -> Dataset:
    """The file may be written like the log, or be a plain table. The reading that names the log's users wins."""
    known, readings, errors = set(dataset.user_ids), [], []
    for options in [dataset.read_options] * (dataset.read_options not in (None, ReadOptions())) + [ReadOptions()]:
        try:
            readings.append(read_ratings(path, options))
        except InputError as error:
            errors.append(error)
    if not readings:
        raise errors[0]

    def known_share(listed: Dataset) -> float:
        return float(np.mean([user in known for user in listed.user_ids]))

    listed = max(readings, key=known_share)
    if "core" in dataset.reading:  # those whom the filter dropped must not come back
        users, items = _places(listed.user_ids, dataset.user_ids), _places(listed.item_ids, dataset.item_ids)
        return listed.select((users[listed.ratings.users] >= 0) & (items[listed.ratings.items] >= 0))
    if known_share(listed) < 0.5:
        stranger = next(user for user in listed.user_ids if user not in known)
        raise InputError(
            f"{path}: most of its users, such as {stranger!r}, are not in the log, whose user ids look like "
            f"{dataset.user_ids[0]!r}. Give both files the same columns and ids"
        )
    return listed


def _with_part(dataset: Dataset, listed: Dataset, part: Part, path: Path) -> Dataset:
    assert dataset.parts is not None
    user_ids, item_ids = (
        np.append(own, new[_places(new, own) < 0])
        for own, new in ((dataset.user_ids, listed.user_ids), (dataset.item_ids, listed.item_ids))
    )
    shape, own, rows = (len(user_ids), len(item_ids)), dataset.ratings, listed.ratings
    rows = Ratings.of(
        _places(listed.user_ids, user_ids)[rows.users],
        _places(listed.item_ids, item_ids)[rows.items],
        rows.values if not own.scale.implicit else np.full(len(rows), own.scale.high),
        rows.times if rows.times is not None or own.times is None else np.full(len(rows), own.times.max()),
        shape=shape,
        scale=own.scale,
        order=None if own.order is None else own.order.max() + 1 + (rows.items if rows.order is None else rows.order),
    )
    own_keys = own.users.astype(np.int64) * shape[1] + own.items
    named, new = np.isin(own_keys, rows.pair_keys()), rows.select(~np.isin(rows.pair_keys(), own_keys))

    def pair(ratings: Ratings, row: int) -> tuple[str, str]:
        return user_ids[ratings.users[row]], item_ids[ratings.items[row]]

    if len(twice := np.flatnonzero(named & (dataset.parts != Part.TRAIN))):
        raise InputError(
            "{}: user {!r} and item {!r} are in the validation file too".format(path, *pair(own, twice[0]))
        )
    if len(new) and not own.scale.implicit and listed.reading["rating_column"] == "none":
        problem = "user {!r} has not rated item {!r}".format(*pair(new, 0))
        raise InputError(f"{path}: {problem}, so the pair cannot be held out. Give this file a column of ratings")
    ratings, at = own.joined(new), np.searchsorted(own_keys, new.pair_keys())
    return replace(
        dataset,
        ratings=replace(ratings, scale=Scale.of(ratings.values) if len(new) else own.scale),
        user_ids=user_ids,
        item_ids=item_ids,
        fraudsters=None if dataset.fraudsters is None else np.pad(dataset.fraudsters, (0, shape[0] - own.n_users)),
        spam=None if dataset.spam is None else np.insert(dataset.spam, at, False),
        counts=None if dataset.counts is None else np.insert(dataset.counts, at, 1),
        parts=np.insert(np.where(named, np.int8(part), dataset.parts), at, part),
    )


def _places(ids: np.ndarray, known: np.ndarray) -> np.ndarray:
    """-1 for an id that is not known."""
    index = {name: place for place, name in enumerate(known)}
    return np.array([index.get(name, -1) for name in ids], dtype=np.int64)
