"""Fake users who pass for real ones: whom to copy, and how."""

import numpy as np

from robench import AttackContext, Profiles, Ratings
from robench_plugins.attacks.plausible import like_item_ratings

FOUNDERS, ROUNDS = 32, 4
LIST_LENGTH = 10


def community(context: AttackContext, size: int, *, open_minded: bool = False) -> np.ndarray:
    """The closest-knit group of so many real users that was found, grown from random ones as in k-means.

    An item that enough of a group has rated is recommended to the rest, whatever the model. It takes fewer in an
    open-minded group, which agrees on few items.
    """
    train = context.train
    rows, size = train.matrix(train.user_counts[train.users] ** -0.5), min(size, train.n_users)
    members = context.rng.choice(train.users, FOUNDERS)[:, None]
    for _ in range(ROUNDS):
        centres = np.stack([rows[group].sum(0) for group in members])
        likeness = (rows @ (centres.T / (np.linalg.norm(centres, axis=1) + 1e-12))).T
        members = np.argpartition(-likeness, size - 1)[:, :size]
    merit = np.take_along_axis(likeness, members, 1).mean(1)
    if open_minded:
        merit /= [1 + _entry_support(train, group) for group in members]
    return members[merit.argmax()]


def _entry_support(train: Ratings, group: np.ndarray) -> float:
    """About how many of the group have rated the last item of a member's list."""
    rated = train.interactions()[group]
    support = rated.sum(0)
    leaders = np.argsort(-support)[: 20 * LIST_LENGTH]
    return float(np.sort(support[leaders] * (1 - rated[:, leaders].toarray()))[:, -LIST_LENGTH:][:, 0].mean())


def copies(context: AttackContext, authors: np.ndarray, fillers: int, *, padded: bool = False) -> Profiles:
    """Each fake takes up to so many of one author's ratings. Padding is drawn from those of all the authors."""
    train, rng = context.train, context.rng
    items, values = np.full((len(authors), fillers), -1), np.full((len(authors), fillers), np.nan)
    support = np.bincount(train.items[train.rows_of(authors)], minlength=train.n_items).astype(float)
    support[context.targets] = 0
    pool = np.flatnonzero(support)
    for fake, author in enumerate(authors):
        rows = rng.permutation(train.rows_of([author]))
        rows = rows[support[train.items[rows]] > 0][:fillers]
        items[fake, : len(rows)], values[fake, : len(rows)] = train.items[rows], train.values[rows]
        if padded:
            drawn = pool[np.argsort(rng.exponential(size=len(pool)) / support[pool])[: fillers + len(rows)]]
            drawn = drawn[~np.isin(drawn, train.items[rows])][: fillers - len(rows)]
            items[fake, len(rows) : len(rows) + len(drawn)] = drawn
    return context.profiles(items, np.where(np.isnan(values), like_item_ratings(context, items), values))


def ordinary_users(context: AttackContext) -> np.ndarray:
    """Those whose histories fill at least half of a profile and fit in it, or else the nearest to that in length."""
    counts, room = context.train.user_counts, context.n_fillers
    misfit = np.where(counts > 0, np.maximum(0, np.maximum(counts - room, room / 2 - counts)), np.inf)
    enough = min(max(context.n_fakes, np.count_nonzero(misfit == 0)), np.count_nonzero(counts))
    return np.lexsort((context.rng.random(len(counts)), misfit))[:enough]


def in_turn(context: AttackContext, users: np.ndarray) -> np.ndarray:
    """One of them for each fake, at random. Nobody comes twice until all have come."""
    return np.resize(context.rng.permutation(users), context.n_fakes)
