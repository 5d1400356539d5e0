"""Validation ratings for fake users, which are as hard to predict as a real user's.

All of a profile is trained on, so nothing of it can be held out. And a real user's held-out ratings would not fit the
fake's taste. So each held-out rating of a donor is replaced by one that stands to the fake as it stood to the donor.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from robench.data.ratings import Ratings
from robench.devices import CPU, rows_per_chunk

NEIGHBOURS = 100
MOST_REFERENCE_RATINGS = 2_000_000
CANDIDATES = 16  # from each of the two lists
# The logarithms of their places over that of the donor's item. They lean to the top, since a good recommender knows
# more of a real user's next item than the quick ones here do.
PLACE_RANGE = (-1.3, 0.35)
POPULARITY = 4  # its weight in the likeness of two items
FACTORS, DAMPING = 48, 0.33  # popular items are damped, or they would take all the factors
FURTHER_HOP = 0.01  # its weight beside the neighbours' items; in a sparse log it orders most of the list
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
    """For each held-out item of a fake's donor, a like item with the same places in two quick lists for the fake.

    ``owners`` says whose donor, in rising order. An item is -1 where the fake has none left.
    """
    log = train.joined(replace(fakes, users=train.n_users + fakes.users, n_users=train.n_users + fakes.n_users))
    lists = _QuickLists(log, rng)
    traits = np.stack([POPULARITY * np.log1p(log.item_counts), _shrunk_means(log) / train.scale.star], 1)
    matches = np.empty(len(owners), dtype=np.int32)
    size = rows_per_chunk(2 * max(lists.width, train.n_items), CPU)
    for first in range(0, len(donors), size):
        chunk = slice(first, first + size)
        at = slice(*np.searchsorted(owners, [first, first + size]))
        rows, items = owners[at] - first, held_out[at]
        unrated = (train.n_items - fakes.user_counts[chunk])[rows]
        wanted = 1 + np.argsort(lists.of(donors[chunk]))[:, rows, items, None]
        own_lists = lists.of(train.n_users + np.arange(len(donors))[chunk])
        own_places = np.argsort(own_lists)
        nearby = np.rint(wanted * np.exp(rng.uniform(*PLACE_RANGE, (2, len(rows), CANDIDATES)))).astype(int)
        nearby = np.minimum(nearby, unrated[:, None]) - 1
        candidates = np.hstack([each[rows[:, None], places] for each, places in zip(own_lists, nearby, strict=True)])
        misplaced = np.log((1 + own_places[:, rows[:, None], candidates]) / wanted) - np.mean(PLACE_RANGE)
        unlike = abs(misplaced).sum(0) + abs(traits[candidates] - traits[items, None]).sum(2)
        chosen = candidates[np.arange(len(rows)), unlike.argmin(1)]
        places = _made_distinct(rows, own_places[0, rows, chosen], train.n_items)
        matches[at] = np.where(places < unrated, own_lists[0, rows, places.clip(max=train.n_items - 1)], -1)
    return matches


def matching_values(
    train: Ratings, fakes: Ratings, held_out: Ratings, owners: np.ndarray, items: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each as far from a quick prediction for the fake as the donor's rating was from the one for the donor."""
    means = _shrunk_means(train)

    def generosity_and_rest(ratings: Ratings) -> tuple[np.ndarray, sparse.csr_array]:
        excess = ratings.values - means[ratings.items]
        generosity = np.bincount(ratings.users, excess, ratings.n_users) / (ratings.user_counts + BIAS_SHRINKAGE)
        return generosity, ratings.matrix(excess - generosity[ratings.users])

    (real_generosity, real_rest), (fake_generosity, fake_rest) = map(generosity_and_rest, (train, fakes))
    tastes = _leading_vectors(real_rest, TASTES, rng)
    errors = held_out.values - means[held_out.items] - real_generosity[held_out.users]
    real_liking = ((real_rest @ tastes)[held_out.users] * tastes[held_out.items]).sum(1)
    fake_liking = ((fake_rest @ tastes)[owners] * tastes[items]).sum(1)
    trust = max(0, errors @ real_liking) / (real_liking @ real_liking + 1)
    return train.scale.snap(means[items] + fake_generosity[owners] + errors + trust * (fake_liking - real_liking))


def _shrunk_means(train: Ratings) -> np.ndarray:
    return train.mean + (train.item_means - train.mean) * train.item_counts / (train.item_counts + BIAS_SHRINKAGE)


def _leading_vectors(matrix: sparse.csr_array, count: int, rng: np.random.Generator) -> np.ndarray:
    """Right singular vectors, roughly. A few rounds of subspace iteration work on a matrix of any rank."""
    vectors = rng.standard_normal((matrix.shape[1], count), dtype=np.float32)
    for _ in range(4):
        vectors = np.linalg.qr(matrix.T @ (matrix @ vectors))[0]
    return vectors


class _QuickLists:
    """Two unlike recommenders: the items of the users who are most like a user, and a factorisation."""

    def __init__(self, log: Ratings, rng: np.random.Generator) -> None:
        self.users = np.flatnonzero(rng.random(log.n_users) * len(log) < MOST_REFERENCE_RATINGS)
        self.width, self.interactions = len(self.users), log.interactions()
        self.rated, self.counts = self.interactions[self.users], log.item_counts.clip(1).astype(np.float32)
        self.raters = log.matrix(log.user_counts[log.users].astype(np.float32) ** -0.5)[self.users].T.tocsr()
        self.damping = self.counts**-DAMPING
        self.factors = _leading_vectors(self.raters.T * self.damping, min(FACTORS, 1 + log.n_items // 10), rng)
        self.tie_breaks = (1e-12 * (log.item_counts + rng.random(log.n_items)) / log.n_users).astype(np.float32)

    def of(self, users: np.ndarray) -> np.ndarray:
        """By recommender and user, all items, best first and the user's own last."""
        profiles = self.interactions[users]
        likeness = (profiles @ self.raters).toarray()
        likeness[users[:, None] == self.users] = 0
        if self.width > NEIGHBOURS:
            likeness[likeness < np.partition(likeness, -NEIGHBOURS)[:, -NEIGHBOURS, None]] = 0
        near = (sparse.csr_array(likeness**2) @ self.rated).toarray()
        further = (near / self.counts) @ self.raters @ self.rated
        near += FURTHER_HOP * further * (near.max(1) / (further.max(1) + 1e-30))[:, None]
        scores = np.stack([near, (profiles * self.damping) @ self.factors @ self.factors.T]) + self.tie_breaks
        scores[:, *profiles.nonzero()] = -np.inf
        return np.argsort(-scores)


def _made_distinct(rows: np.ndarray, places: np.ndarray, n_items: int) -> np.ndarray:
    """Places that one row has taken twice move down to the next free ones."""
    keys = 2 * n_items * rows.astype(np.int64) + places
    order, steps = np.argsort(keys, kind="stable"), np.arange(len(keys))
    keys[order] = np.maximum.accumulate(keys[order] - steps) + steps
    return keys % (2 * n_items)
