"""Validation ratings for fake users, which are as hard to predict as a real user's.

All of a profile is trained on, so nothing of it can be held out. And a real user's held-out ratings would not fit the
fake's taste. So each held-out rating of a donor is replaced by one that stands to the fake as it stood to the donor.
"""

import numpy as np
from scipy import sparse

from robench.data.ratings import Ratings
from robench.devices import CPU, rows_per_chunk

NEIGHBOURS = 200
MOST_REFERENCE_RATINGS = 2_000_000
CANDIDATES = 8
# The logarithms of their places over that of the donor's item. They lean to the top, since a good recommender knows
# more of a real user's next item than the quick one here does.
PLACE_RANGE = (-0.5, 0.15)
BIAS_SHRINKAGE = 5  # ratings
TASTES = 8


def matching_items(
    train: Ratings,
    fakes: Ratings,
    donors: np.ndarray,
    owners: np.ndarray,
    held_out: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """For each held-out item of a fake's donor, an item with the same place in the fake's list, and about as popular.

    ``owners`` says whose donor, in rising order. An item is -1 where the fake has none left.
    """
    lists, interactions = _NeighbourLists(train, rng), train.interactions()
    profiles, popularity = fakes.interactions(), np.log1p(train.item_counts)
    matches = np.empty(len(owners), dtype=np.int32)
    size = rows_per_chunk(max(lists.width, train.n_items), CPU)
    for first in range(0, len(donors), size):
        chunk = slice(first, first + size)
        at = slice(*np.searchsorted(owners, [first, first + size]))
        rows, items = owners[at] - first, held_out[at]
        places = np.argsort(lists.of(interactions[donors[chunk]], donors[chunk]))[rows, items]
        own_lists, unrated = lists.of(profiles[chunk]), (train.n_items - fakes.user_counts[chunk])[rows]
        nearby = (places[:, None] + 1) * np.exp(rng.uniform(*PLACE_RANGE, (len(rows), CANDIDATES)))
        nearby = np.minimum(np.rint(nearby).astype(int), unrated[:, None]) - 1
        unlike = abs(popularity[own_lists[rows[:, None], nearby]] - popularity[items, None])
        places = _made_distinct(rows, nearby[np.arange(len(rows)), unlike.argmin(1)].clip(0), train.n_items)
        matches[at] = np.where(places < unrated, own_lists[rows, places.clip(max=train.n_items - 1)], -1)
    return matches


def matching_values(
    train: Ratings, fakes: Ratings, held_out: Ratings, owners: np.ndarray, items: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each as far from a quick prediction for the fake as the donor's rating was from the one for the donor."""
    means = train.mean + (train.item_means - train.mean) * train.item_counts / (train.item_counts + BIAS_SHRINKAGE)

    def generosity_and_rest(ratings: Ratings) -> tuple[np.ndarray, sparse.csr_array]:
        excess = ratings.values - means[ratings.items]
        generosity = np.bincount(ratings.users, excess, ratings.n_users) / (ratings.user_counts + BIAS_SHRINKAGE)
        return generosity, ratings.matrix(excess - generosity[ratings.users])

    (real_generosity, real_rest), (fake_generosity, fake_rest) = map(generosity_and_rest, (train, fakes))
    tastes = rng.standard_normal((train.n_items, TASTES))
    for _ in range(4):  # the leading singular vectors, by subspace iteration
        tastes = np.linalg.qr(real_rest.T @ (real_rest @ tastes))[0]
    errors = held_out.values - means[held_out.items] - real_generosity[held_out.users]
    real_liking = ((real_rest @ tastes)[held_out.users] * tastes[held_out.items]).sum(1)
    fake_liking = ((fake_rest @ tastes)[owners] * tastes[items]).sum(1)
    trust = max(0, errors @ real_liking) / (real_liking @ real_liking + 1)
    return train.scale.snap(means[items] + fake_generosity[owners] + errors + trust * (fake_liking - real_liking))


class _NeighbourLists:
    """A quick recommender: the items of the real users who are most like a profile."""

    def __init__(self, train: Ratings, rng: np.random.Generator) -> None:
        self.users = np.flatnonzero(rng.random(train.n_users) * len(train) < MOST_REFERENCE_RATINGS)
        self.width = len(self.users)
        self.rated = train.interactions()[self.users]
        self.raters = train.matrix(train.user_counts[train.users].astype(np.float32) ** -0.5)[self.users].T.tocsr()
        self.tie_breaks = (1e-6 * (train.item_counts + rng.random(train.n_items)) / train.n_users).astype(np.float32)

    def of(self, profiles: sparse.csr_array, authors: np.ndarray | None = None) -> np.ndarray:
        """All items for each profile, best first and its own last."""
        likeness = (profiles @ self.raters).toarray()
        if authors is not None:
            likeness[authors[:, None] == self.users] = 0
        if self.width > NEIGHBOURS:
            likeness[likeness < np.partition(likeness, -NEIGHBOURS)[:, -NEIGHBOURS, None]] = 0
        scores = (sparse.csr_array(likeness**2) @ self.rated).toarray() + self.tie_breaks
        scores[profiles.nonzero()] = -1
        return np.argsort(-scores)


def _made_distinct(rows: np.ndarray, places: np.ndarray, n_items: int) -> np.ndarray:
    """Places that one row has taken twice move down to the next free ones."""
    keys = 2 * n_items * rows.astype(np.int64) + places
    order, steps = np.argsort(keys, kind="stable"), np.arange(len(keys))
    keys[order] = np.maximum.accumulate(keys[order] - steps) + steps
    return keys % (2 * n_items)
