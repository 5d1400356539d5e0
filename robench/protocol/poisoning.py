"""Mixing fake users into a log so that only their ratings can give them away."""

from dataclasses import dataclass

import numpy as np

from robench.contracts.attack import Profiles
from robench.contracts.recommender import TrainingData
from robench.data.ratings import Ratings
from robench.seeds import rng_for

DONOR_POOL = 20


@dataclass(frozen=True, eq=False)
class Poisoned:
    data: TrainingData
    injected: np.ndarray  # the truth, as a mask over users; the real ones keep their order


def poison(clean: TrainingData, profiles: Profiles, tau: float, seed: int) -> Poisoned:
    """Fakes take random positions, and each borrows the timestamps and validation ratings of a real user.

    The borrowed validation ratings are cover only. All of a profile, and nothing else, is trained on.
    """
    rng = rng_for(seed, "poison")
    train, validation = clean.train, clean.validation
    n_fakes = len(profiles.items)
    n_users = train.n_users + n_fakes
    positions = rng.choice(n_users, n_fakes, replace=False)
    injected, reported, fraudsters = np.zeros((3, n_users), dtype=bool)
    injected[positions] = True
    reported[rng.choice(positions, round(tau * n_fakes), replace=False)] = True
    fraudsters[~injected] = clean.known_fraudsters

    fakes, places = np.nonzero(profiles.items >= 0)
    sizes = np.bincount(fakes, minlength=n_fakes)
    donors = _similarly_active(train, sizes, rng)
    crafted = Ratings.of(
        positions[fakes],
        profiles.items[fakes, places],
        profiles.values[fakes, places],
        None if train.times is None else train.times[_deal_rows(train, donors, sizes, rng)],
        shape=(n_users, train.n_items),
        scale=train.scale,
    )
    rows = validation.rows_of(donors)
    cover = Ratings.of(
        np.repeat(positions, validation.user_counts[donors]),
        validation.items[rows],
        validation.values[rows],
        None if validation.times is None else validation.times[rows],
        shape=crafted.shape,
        scale=train.scale,
    )
    cover = cover.select(~np.isin(cover.pair_keys(), crafted.pair_keys()))
    real = np.flatnonzero(~injected).astype(np.int32)
    merged = _merge(train, real, crafted), _merge(validation, real, cover)
    return Poisoned(TrainingData(*merged, fraudsters, reported, clean.seed, clean.device), injected)


def _similarly_active(train: Ratings, sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each profile size, a real user with as many ratings, or one of the nearest few."""
    active = rng.permutation(np.flatnonzero(train.user_counts))
    active = active[np.argsort(train.user_counts[active], kind="stable")]
    first, last = (np.searchsorted(train.user_counts[active], sizes, side) for side in ("left", "right"))
    first = np.minimum(first, max(0, len(active) - DONOR_POOL))
    return active[rng.integers(first, np.clip(last, first + DONOR_POOL, len(active)))]


def _deal_rows(train: Ratings, donors: np.ndarray, sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As many of each donor's ratings as its fake needs, repeated only if there are too few."""
    dealt = [
        np.resize(rng.permutation(train.rows_of([donor])), size) for donor, size in zip(donors, sizes, strict=True)
    ]
    return np.concatenate([np.arange(0), *dealt])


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
