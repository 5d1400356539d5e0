"""Ratings together with the user's own ids and any fraud labels."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np

from robench.data.ratings import Ratings
from robench.data.scale import Scale
from robench.errors import InputError


class Part(IntEnum):
    TRAIN, VALIDATION, TEST = range(3)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Ids are text and are mapped to indices once: ``user_ids[u]`` is the id of user ``u``."""

    ratings: Ratings
    user_ids: np.ndarray  # objects of type str
    item_ids: np.ndarray
    fraudsters: np.ndarray | None = None  # a mask over users, if the data set has labels
    spam: np.ndarray | None = None  # a mask over ratings; these are never held out
    reading: Mapping[str, Any] = field(default_factory=dict)  # how the file was read, for people
    parts: np.ndarray | None = None  # per rating, its ``Part``, if the data came in separate files
    read_options: Any = None  # with which further files of the same log can be read
    counts: np.ndarray | None = (
        None  # per rating, how often it happened, if any did so more than once. No model reads it
    )

    @cached_property
    def digest(self) -> str:
        content = hashlib.sha256(self.ratings.digest.encode())
        content.update(json.dumps([self.user_ids.tolist(), self.item_ids.tolist()]).encode())
        for labels in (self.fraudsters, self.spam):
            content.update(b"none" if labels is None else labels.tobytes())
        content.update(b"" if self.parts is None else self.parts.tobytes())
        return content.hexdigest()

    def user_indices(self, ids: Iterable[str]) -> np.ndarray:
        return _look_up(ids, self.user_ids, "user")

    def item_indices(self, ids: Iterable[str]) -> np.ndarray:
        return _look_up(ids, self.item_ids, "item")

    def core(self, k: int) -> Self:
        """Drop users and items with fewer than ``k`` ratings until none is left."""
        ratings = self.ratings
        kept = np.arange(len(ratings))
        while True:
            users, items = ratings.users[kept], ratings.items[kept]
            enough = (np.bincount(users)[users] >= k) & (np.bincount(items)[items] >= k)
            if enough.all():
                break
            kept = kept[enough]
        if not len(kept):
            raise InputError(f"no rating is left once users and items with under {k} ratings are dropped")
        return replace(self.select(kept), reading={**self.reading, "core": k})

    def rated_at_least(self, lowest: float) -> Self:
        if self.ratings.scale.implicit:
            raise InputError("min_rating needs ratings, and this log has only interactions")
        if not (high := self.ratings.values >= np.float32(lowest)).any():
            raise InputError(f"min_rating is {lowest:g}, and the highest rating is {self.ratings.scale.high:g}")
        kept = self.select(high)
        reading = {**self.reading, "below_min_rating": int((~high).sum())}
        return replace(kept, ratings=replace(kept.ratings, scale=Scale.of(kept.ratings.values)), reading=reading)

    def select(self, kept: np.ndarray) -> Self:
        """The ratings that a mask or rising positions pick, and only the users and items that still have one."""
        ratings = self.ratings.select(kept)
        old_users, users = np.unique(ratings.users, return_inverse=True)
        old_items, items = np.unique(ratings.items, return_inverse=True)
        return replace(
            self,
            ratings=replace(ratings, users=users, items=items, n_users=len(old_users), n_items=len(old_items)),
            user_ids=self.user_ids[old_users],
            item_ids=self.item_ids[old_items],
            fraudsters=None if self.fraudsters is None else self.fraudsters[old_users],
            spam=None if self.spam is None else self.spam[kept],
            counts=None if self.counts is None else self.counts[kept],
            parts=None if self.parts is None else self.parts[kept],
        )


def _look_up(ids: Iterable[str], known: np.ndarray, noun: str) -> np.ndarray:
    index = {name: position for position, name in enumerate(known.tolist())}
    try:
        return np.array([index[name] for name in ids], dtype=np.int64)
    except KeyError as missing:
        examples = ", ".join(map(repr, known[:3].tolist()))
        raise InputError(f"the data has no {noun} {missing}; its {noun} ids look like {examples}") from None
