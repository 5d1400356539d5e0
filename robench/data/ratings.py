"""A sparse matrix of ratings, in which 0 is a rating like any other."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from robench.data.scale import Scale

DAY = 86_400  # in the unit of the times
COLUMN_TYPES = {"users": np.int32, "items": np.int32, "values": np.float32, "times": np.float64, "order": np.int32}


def places_within(groups: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Each row's place in its group, from 0, by the first key and then the next."""
    rows = np.lexsort((*keys[::-1], groups))
    places = np.empty(len(rows), dtype=np.int32)
    places[rows] = np.arange(len(rows)) - np.searchsorted(groups[rows], groups[rows])
    return places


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
    order: np.ndarray | None = None  # int32; rises along each user's history, if the log gives more than the times do

    def __post_init__(self) -> None:
        for name, dtype in COLUMN_TYPES.items():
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
        order: ArrayLike | None = None,
    ) -> Self:
        """Sort columns that hold each pair once."""
        columns: Any = [
            None if column is None else np.asarray(column) for column in (users, items, values, times, order)
        ]
        unsorted = cls(*columns[:4], *shape, scale or Scale.of(values), columns[4])  # type: ignore[call-arg]
        return unsorted.select(np.argsort(unsorted.pair_keys(), kind="stable"))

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
        return list(self._named_columns().values())

    def _named_columns(self) -> dict[str, Any]:
        return {name: column for name in COLUMN_TYPES if (column := getattr(self, name)) is not None}

    @property
    def clocks(self) -> list[np.ndarray]:
        """The columns that put a history in sequence, as far as the log has them: the times, then the order."""
        return [column for column in (self.times, self.order) if column is not None]

    @cached_property
    def is_ordered(self) -> bool:
        """Whether they tell any two ratings apart."""
        return bool(len(self)) and any(map(np.ptp, self.clocks))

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
        return replace(self, **{name: column[keep] for name, column in self._named_columns().items()})

    def joined(self, more: Self) -> Self:
        """With further pairs, in the shape of ``more``. A column that either lacks is dropped."""
        at = np.searchsorted(self.users.astype(np.int64) * more.n_items + self.items, more.pair_keys())
        theirs = more._named_columns()
        columns: dict[str, Any] = {
            name: np.insert(column, at, theirs[name]) if name in theirs else None
            for name, column in self._named_columns().items()
        }
        return replace(self, n_users=more.n_users, n_items=more.n_items, **columns)

    def sample_per_user(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """For each user, the positions of up to ``count`` of their ratings, drawn uniformly and padded with -1."""
        shuffled = np.argsort(self.users + rng.random(len(self)))
        places = np.arange(len(self)) - self.indptr[self.users]
        kept = places < count
        positions = np.full((self.n_users, count), -1)
        positions[self.users[kept], places[kept]] = shuffled[kept]
        return positions

    def without_users(self, removed: np.ndarray) -> Self:
        """Drop the ratings of the users in a mask. Everyone keeps their index."""
        return self.select(~removed[self.users])

    def copy(self) -> Self:
        return self.select(np.ones(len(self), dtype=bool))
