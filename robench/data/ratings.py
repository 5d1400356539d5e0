"""A sparse matrix of ratings, in which 0 is a rating like any other."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from robench.data.scale import Scale


def read_only(values: ArrayLike, dtype: Any = None) -> np.ndarray:
    view = np.ascontiguousarray(values, dtype=dtype).view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False)
class Ratings:
    """Read-only columns, sorted by user and then item, with each pair at most once. Build one with ``of``.

    Users and items are indices. Either may have no rating at all, for instance after a defense has removed them.
    """

    users: np.ndarray  # int32
    items: np.ndarray  # int32
    values: np.ndarray  # float32; all 1 in a log without ratings
    times: np.ndarray | None  # float64 seconds
    n_users: int
    n_items: int
    scale: Scale

    def __post_init__(self) -> None:
        for name, dtype in (("users", np.int32), ("items", np.int32), ("values", np.float32), ("times", np.float64)):
            if (column := getattr(self, name)) is not None:
                object.__setattr__(self, name, read_only(column, dtype))

    @classmethod
    def of(
        cls,
        users: ArrayLike,
        items: ArrayLike,
        values: ArrayLike,
        times: ArrayLike | None = None,
        *,
        shape: tuple[int, int],
        scale: Scale | None = None,
    ) -> Self:
        """Sort columns that hold each pair once."""
        users, items, values = np.asarray(users), np.asarray(items), np.asarray(values)
        order = np.argsort(users.astype(np.int64) * shape[1] + items, kind="stable")
        times = None if times is None else np.asarray(times)[order]
        return cls(users[order], items[order], values[order], times, *shape, scale or Scale.of(values))

    def __len__(self) -> int:
        return len(self.users)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_users, self.n_items

    @cached_property
    def user_counts(self) -> np.ndarray:
        return read_only(np.bincount(self.users, minlength=self.n_users))

    @cached_property
    def item_counts(self) -> np.ndarray:
        return read_only(np.bincount(self.items, minlength=self.n_items))

    @cached_property
    def indptr(self) -> np.ndarray:
        """User ``u`` owns the rows ``indptr[u]:indptr[u + 1]``."""
        return read_only(np.concatenate([[0], np.cumsum(self.user_counts)]), np.int64)

    @cached_property
    def mean(self) -> float:
        return float(self.values.mean(dtype=np.float64)) if len(self) else (self.scale.low + self.scale.high) / 2

    @cached_property
    def item_means(self) -> np.ndarray:
        """Each item's mean rating, or the overall mean if it has none."""
        sums = np.bincount(self.items, self.values, self.n_items)
        return read_only(np.where(self.item_counts > 0, sums / np.maximum(self.item_counts, 1), self.mean))

    @cached_property
    def digest(self) -> str:
        content = hashlib.sha256(repr((self.shape, self.scale.levels)).encode())
        for column in self.columns():
            content.update(column.data)
        return content.hexdigest()

    def columns(self) -> list[np.ndarray]:
        return [column for column in (self.users, self.items, self.values, self.times) if column is not None]

    def pair_keys(self) -> np.ndarray:
        """One rising int64 per rating: ``user * n_items + item``."""
        return self.users.astype(np.int64) * self.n_items + self.items

    def matrix(self, values: ArrayLike | None = None) -> sparse.csr_array:
        """A fresh CSR matrix of the ratings, or of other values in their places. Zeros are stored."""
        data = np.array(self.values if values is None else values)
        index_type = np.int32 if len(self) < 2**31 else np.int64
        return sparse.csr_array((data, self.items.astype(index_type), self.indptr.astype(index_type)), self.shape)

    def interactions(self) -> sparse.csr_array:
        """The one rule for implicit models: every rating is an interaction, whatever its value or author."""
        return self.matrix(np.ones(len(self), dtype=np.float32))

    def rows_of(self, users: ArrayLike) -> np.ndarray:
        """The positions of these users' ratings, user after user."""
        users = np.asarray(users)
        counts = self.user_counts[users]
        return np.repeat(self.indptr[users] - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())

    def select(self, keep: np.ndarray) -> Self:
        """A copy with the ratings that a mask or rising positions pick. The shape and the scale stay."""
        times = None if self.times is None else self.times[keep]
        return replace(self, users=self.users[keep], items=self.items[keep], values=self.values[keep], times=times)

    def without_users(self, removed: np.ndarray) -> Self:
        """Drop the ratings of the users in a mask. Everyone keeps their index."""
        return self.select(~removed[self.users])

    def copy(self) -> Self:
        return self.select(np.ones(len(self), dtype=bool))
