"""Each user's nearest neighbours, and their votes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from scipy import sparse

from robench import Method, Ratings, Share, require_memory

# Up to so many users, so many neighbours. Steps and not a formula, since fakes can move a log to the next one.
USUAL_SIZES = ((100, 25), (250, 80), (700, 200), (3000, 400))
LARGEST_USUAL_SIZE = 800


class Neighbourhood(Method):
    """The settings that ``user-knn`` and ``shortlist`` share."""

    neighbours: PositiveInt | None = None
    """K, how many users vote. Null suits it to the number of users."""
    fade: Share = 0.7
    """Over this share of them, the farthest, a vote's weight falls evenly to nothing. 0 gives equal votes."""
    asymmetry: Share = 0.9
    """Users are ranked by their items in common, over their own number of items to this power."""
    shrink: NonNegativeFloat = 30.0
    """Added to that number first, so that a fake with a few popular items is not near everyone."""

    def size_for(self, n_users: int) -> int:
        return self.neighbours or next((size for most, size in USUAL_SIZES if n_users <= most), LARGEST_USUAL_SIZE)

    def sizes_for(self, n_users: int, fake_users: int) -> set[int]:
        """All that it can take with at most so many more users."""
        steps = [most + 1 for most, _ in USUAL_SIZES if n_users <= most < n_users + fake_users]
        return set(map(self.size_for, [n_users, *steps]))


class Question(NamedTuple):
    targets: np.ndarray
    fake_users: Sequence[int]  # rising
    depth: int  # how many leaders
    rivals: np.ndarray | None = None  # a mask of the items that may lead, if not all


class Leaders(NamedTuple):
    """The votes that no attack can take away, by user and number of fake users."""

    others: np.ndarray  # the largest of the unseen items that are not wanted, falling
    wanted: np.ndarray  # likewise
    targets: np.ndarray
    push: np.ndarray  # by number of fake users, the most that they can add to any item


class Neighbours:
    """Weights are whole numbers, so that every comparison of votes is exact."""

    def __init__(self, settings: Neighbourhood, train: Ratings, size: int | None = None) -> None:
        from robench_plugins.recommenders.user_knn.kernels import fill_nearest

        self.size, self.n_items = size or settings.size_for(train.n_users), train.n_items
        self.full = max(1, round(settings.fade * self.size))  # the weight of the nearest
        shape = train.n_users, min(self.size, train.n_users)
        require_memory(4 * shape[0] * shape[1], f"{shape[1]:,} neighbours for each user")
        self.profiles, self.nearest = _pattern(rated := train.interactions()), np.empty(shape, dtype=np.int32)
        self.scales = ((np.arange(train.n_items + 1).clip(1) + settings.shrink) ** -settings.asymmetry)[
            train.user_counts
        ]
        fill_nearest(self.profiles, _pattern(rated.tocsc()), self.scales, self.nearest)

    def weights(self, count: int) -> np.ndarray:
        """Of the first ranks."""
        return (self.size - np.arange(count)).clip(0, self.full)

    @property
    def total(self) -> int:
        """The most votes that an item can have."""
        return int(self.weights(self.nearest.shape[1]).sum())

    def votes(self, users: np.ndarray) -> np.ndarray:
        from robench_plugins.recommenders.user_knn.kernels import add_votes

        weights = self.weights(self.nearest.shape[1])
        votes = np.zeros((len(users), self.n_items), dtype=np.float32 if self.total < 2**24 else np.float64)
        add_votes(self.profiles, self.nearest[users], weights.astype(votes.dtype), votes)
        return votes

    def leaders(self, users: slice, wanted: sparse.csr_array, seen: sparse.csr_array, asked: Question) -> Leaders:
        """The matrices have only these users' rows."""
        from robench_plugins.recommenders.user_knn.kernels import OTHER, WANTED, fill_leaders

        nearest, shifts = self.nearest[users], np.minimum(asked.fake_users, self.size)
        rivals = np.ones(self.n_items, dtype=bool) if asked.rivals is None else asked.rivals
        best = np.zeros((len(nearest), len(shifts), 2, asked.depth), dtype=np.int64)
        of_targets = np.empty((len(nearest), len(shifts), len(asked.targets)), dtype=np.int64)
        marked, sizes = (_pattern(wanted), _pattern(seen)), (self.size, self.full)
        fill_leaders(self.profiles, nearest, *sizes, marked, rivals, shifts, asked.targets, best, of_targets)
        push = np.append(0, self.weights(shifts.max()).cumsum())[shifts]
        return Leaders(best[:, :, OTHER], best[:, :, WANTED], of_targets, push)


def _pattern(matrix: sparse.csr_array | sparse.csc_array) -> tuple[np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32)
