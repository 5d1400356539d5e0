"""Ratings together with the user's own ids and any fraud labels."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from robench.data.ratings import Ratings
from robench.errors import InputError


@dataclass(frozen=True, eq=False)
class Dataset:
    """Ids are text and are mapped to indices once: ``user_ids[u]`` is the id of user ``u``."""

    ratings: Ratings
    user_ids: np.ndarray  # objects of type str
    item_ids: np.ndarray
    fraudsters: np.ndarray | None = None  # a mask over users, if the data set has labels
    spam: np.ndarray | None = None  # a mask over ratings; these are never held out
    reading: Mapping[str, Any] = field(default_factory=dict)  # how the file was read, for people

    @cached_property
    def digest(self) -> str:
        content = hashlib.sha256(self.ratings.digest.encode())
        content.update(json.dumps([self.user_ids.tolist(), self.item_ids.tolist()]).encode())
        for labels in (self.fraudsters, self.spam):
            content.update(b"none" if labels is None else labels.tobytes())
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
        old_users, users = np.unique(users, return_inverse=True)
        old_items, items = np.unique(items, return_inverse=True)
        return replace(
            self,
            ratings=replace(
                ratings.select(kept), users=users, items=items, n_users=len(old_users), n_items=len(old_items)
            ),
            user_ids=self.user_ids[old_users],
            item_ids=self.item_ids[old_items],
            fraudsters=None if self.fraudsters is None else self.fraudsters[old_users],
            spam=None if self.spam is None else self.spam[kept],
        )


def _look_up(ids: Iterable[str], known: np.ndarray, noun: str) -> np.ndarray:
    index = {name: position for position, name in enumerate(known.tolist())}
    try:
        return np.array([index[name] for name in ids], dtype=np.int64)
    except KeyError as missing:
        examples = ", ".join(map(repr, known[:3].tolist()))
        raise InputError(f"the data has no {noun} {missing}; its {noun} ids look like {examples}") from None
