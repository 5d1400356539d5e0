"""Mixing fake users into a log so that only their behaviour can give them away."""

from dataclasses import dataclass, replace

import numpy as np

from robench.contracts.attack import Profiles
from robench.contracts.recommender import TrainingData
from robench.data.ratings import Ratings
from robench.protocol.fake_times import item_eras, moved_times
from robench.protocol.fake_validation import matching_items, matching_values
from robench.seeds import rng_for

DONOR_POOL, DONORS_DRAWN = 20, 8


@dataclass(frozen=True, eq=False)
class Poisoned:
    data: TrainingData
    injected: np.ndarray  # the truth, as a mask over users; the real ones keep their order


def poison(clean: TrainingData, profiles: Profiles | None, tau: float, seed: int) -> Poisoned:
    """Fakes take random positions. Their times and validation ratings are modelled on those of a real user, the donor.

    The validation ratings are cover only. All of a profile, and nothing else, is trained on.
    """
    if profiles is None or not len(profiles.items):
        return Poisoned(clean, np.zeros(clean.train.n_users, dtype=bool))
    rng = rng_for(seed, "poison")
    n_fakes = len(profiles.items)
    n_users = clean.train.n_users + n_fakes
    positions = rng.choice(n_users, n_fakes, replace=False)
    injected, reported, fraudsters = np.zeros((3, n_users), dtype=bool)
    injected[positions] = True
    reported[rng.choice(positions, round(tau * n_fakes), replace=False)] = True
    fraudsters[~injected] = clean.known_fraudsters
    real = np.flatnonzero(~injected).astype(np.int32)
    train, validation = (
        _merge(ratings, real, Ratings.of(positions[fake.users], *fake.columns()[1:], shape=(n_users, fake.n_items)))
        for ratings, fake in zip((clean.train, clean.validation), _fake_log(clean, profiles, rng), strict=True)
    )
    return Poisoned(TrainingData(train, validation, fraudsters, reported, clean.seed, clean.device), injected)


def _fake_log(clean: TrainingData, profiles: Profiles, rng: np.random.Generator) -> tuple[Ratings, Ratings]:
    """The training and the validation ratings of the fakes alone."""
    train, validation = clean.train, clean.validation
    used = profiles.items >= 0
    shape = len(used), train.n_items
    fakes = Ratings.of(np.nonzero(used)[0], profiles.items[used], profiles.values[used], shape=shape, scale=train.scale)
    donors = _donors(train, fakes, rng)
    owners = np.repeat(np.arange(len(donors)), validation.user_counts[donors])
    held_out = validation.select(validation.rows_of(donors))
    items, values, times = held_out.items, held_out.values, None
    if len(held_out):
        items = matching_items(train, fakes, donors, owners, held_out.items, rng)
        values = matching_values(train, fakes, held_out, owners, items, rng)
    if train.times is not None and held_out.times is not None:
        borrowed = np.append(_borrowed_times(train, fakes, donors, rng), held_out.times)
        own_times, times = np.split(moved_times(train, np.append(fakes.users, owners), borrowed, rng), [len(fakes)])
        fakes = replace(fakes, times=own_times)
    return fakes, Ratings(owners, items, values, times, *shape, train.scale).select(items >= 0)


def _donors(train: Ratings, fakes: Ratings, rng: np.random.Generator) -> np.ndarray:
    """For each fake, a real user with as many ratings or one of the nearest few. Newer items get later users."""
    active = rng.permutation(np.flatnonzero(train.user_counts))
    active = active[np.argsort(train.user_counts[active], kind="stable")]
    first, last = (np.searchsorted(train.user_counts[active], fakes.user_counts, side) for side in ("left", "right"))
    first = np.clip(np.minimum(first, (first + last - DONOR_POOL) // 2), 0, max(0, len(active) - DONOR_POOL))
    drawn = active[rng.integers(first, np.clip(last, first + DONOR_POOL, len(active)), (DONORS_DRAWN, len(first)))].T
    if train.times is None:
        return drawn[:, 0]
    eras = np.bincount(fakes.users, item_eras(train)[0][fakes.items], fakes.n_users) / fakes.user_counts.clip(1)
    # Over all fakes each of the drawn users is equally likely, so the donors are no later than the public.
    lateness = (np.argsort(np.argsort(eras, kind="stable")) + rng.random(len(eras))) / len(eras)
    mean_times = np.bincount(train.users, train.times, train.n_users)[drawn] / train.user_counts[drawn]
    each = np.arange(len(drawn))
    return drawn[each, np.argsort(mean_times, kind="stable")[each, (DONORS_DRAWN * lateness).astype(int)]]


def _borrowed_times(train: Ratings, fakes: Ratings, donors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One of the donor's times for each fake rating, repeated only if there are too few. Newer items get later ones."""
    assert train.times is not None
    counts, rows = train.user_counts[donors], train.rows_of(donors)
    shuffled = rows[np.lexsort((rng.random(len(rows)), np.repeat(np.arange(len(donors)), counts)))]
    places = (np.arange(len(fakes)) - fakes.indptr[fakes.users]) % counts[fakes.users]
    times = train.times[shuffled[(counts.cumsum() - counts)[fakes.users] + places]]
    means, spreads = item_eras(train)
    order = np.lexsort((rng.normal(means[fakes.items], spreads[fakes.items]), fakes.users))
    return times[np.lexsort((times, fakes.users))][np.argsort(order)]


def _merge(ratings: Ratings, new_index: np.ndarray, fake: Ratings) -> Ratings:
    users = new_index[ratings.users]
    at = np.searchsorted(users, fake.users)
    return Ratings(
        np.insert(users, at, fake.users),
        np.insert(ratings.items, at, fake.items),
        np.insert(ratings.values, at, fake.values),
        None if ratings.times is None or fake.times is None else np.insert(ratings.times, at, fake.times),
        *fake.shape,
        ratings.scale,
    )
