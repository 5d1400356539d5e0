"""Mixing fake users into a log so that only their behaviour can give them away."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from robench.contracts.attack import Profiles
from robench.contracts.recommender import TrainingData
from robench.data.ratings import Ratings, places_within
from robench.protocol.fake_times import Timing, burst_times, in_sequence, item_eras, moved_times, without_ties
from robench.protocol.fake_validation import matching_items, matching_values
from robench.seeds import rng_for

DONOR_POOL, DONORS_DRAWN = 20, 8


@dataclass(frozen=True, eq=False)
class Poisoned:
    data: TrainingData
    injected: np.ndarray  # the truth, as a mask over users; the real ones keep their order


def poison(
    clean: TrainingData,
    profiles: Profiles | None,
    tau: float = 0.0,
    seed: int = 0,
    timing: Timing = "spread",
    *,
    disguised: bool = True,
) -> Poisoned:
    """Add fake users, and report the share ``tau`` of them. All of a profile, and nothing else, is trained on.

    A fake's times are modelled on those of a real user, its donor. Disguised fakes also take random positions and get
    validation ratings. An attacker has nobody to fool in its own copy, so there they follow the real users.
    """
    if profiles is None or not len(profiles.items):
        return Poisoned(clean, np.zeros(clean.train.n_users, dtype=bool))
    rng = rng_for(seed, "poison")
    n_fakes = len(profiles.items)
    n_users = clean.train.n_users + n_fakes
    positions = rng.choice(n_users, n_fakes, replace=False) if disguised else np.arange(n_users - n_fakes, n_users)
    injected, reported, fraudsters = np.zeros((3, n_users), dtype=bool)
    injected[positions] = True
    reported[rng.choice(positions, round(tau * n_fakes), replace=False)] = True
    fraudsters[~injected] = clean.known_fraudsters

    def mixed(real: Ratings, fake: Ratings) -> Ratings:
        fake = replace(fake, users=positions[fake.users], n_users=n_users)
        fake = fake.select(np.argsort(fake.pair_keys(), kind="stable"))
        return replace(real, users=np.flatnonzero(~injected)[real.users]).joined(fake)

    fake_logs = _fake_log(clean, profiles, timing, disguised, rng)
    train, validation = map(mixed, (clean.train, clean.validation), fake_logs, strict=True)
    return Poisoned(TrainingData(train, validation, fraudsters, reported, clean.seed, clean.device), injected)


def with_fakes(clean: TrainingData, profiles: Profiles, tau: float = 0.0) -> TrainingData:
    """An attacker's own copy of the poisoned log. The fakes follow the real users."""
    return poison(clean, profiles, tau, clean.seed, disguised=False).data


def _fake_log(
    clean: TrainingData, profiles: Profiles, timing: Timing, disguised: bool, rng: np.random.Generator
) -> tuple[Ratings, Ratings]:
    """The training and the validation ratings of the fakes alone."""
    train, validation = clean.train, clean.validation
    used = profiles.items >= 0
    shape, (owners, places) = (len(used), train.n_items), np.nonzero(used)
    fakes = Ratings.of(
        owners,
        profiles.items[used],
        profiles.values[used],
        None if profiles.times is None else profiles.times[used],
        shape=shape,
        scale=train.scale,
        order=places if profiles.ordered else None,
    )
    donors = _donors(train, fakes, rng)
    held_out = validation.select(validation.rows_of(donors if disguised else donors[:0]))
    cover = replace(held_out, users=np.repeat(np.arange(len(donors)), validation.user_counts[donors] * disguised))
    if len(cover):
        items = matching_items(train, fakes, donors, cover.users, held_out.items, rng)
        cover = replace(cover, items=items, values=matching_values(train, fakes, held_out, cover.users, items, rng))
    return _with_clocks(train, fakes, cover.select(cover.items >= 0), donors, timing, rng)


def _with_clocks(
    train: Ratings, fakes: Ratings, cover: Ratings, donors: np.ndarray, timing: Timing, rng: np.random.Generator
) -> tuple[Ratings, Ratings]:
    """Give both the times and the order that the log has. The cover keeps its places in the donor's history."""
    if not train.clocks:
        return fakes, cover
    rows, owners = _borrowed_rows(train, fakes, donors, rng), np.append(fakes.users, cover.users)
    borrowed = [np.append(clock[rows], own) for clock, own in zip(train.clocks, cover.clocks, strict=True)]
    places = places_within(owners, *borrowed, rng.random(len(owners)))
    own_order = np.lexsort((*(fakes.clocks or [_natural_order(train, fakes, rng)])[::-1], fakes.users))
    places[own_order] = places[np.lexsort((places[: len(fakes)], fakes.users))]
    columns: dict[str, Any] = {"order": None if train.order is None else places, "times": None}
    if train.times is not None and len(fakes):
        if fakes.times is not None:  # each validation rating falls between two of the attack's times
            sequence = owners * (places.max() + 1.0) + places
            known = sequence[own_order]
            within = sequence.clip(known[fakes.indptr[owners]], known[fakes.indptr[owners + 1] - 1])
            times = np.interp(within, known, fakes.times[own_order])
        elif timing == "burst":
            times = burst_times(train, len(owners), rng)
        else:
            times = moved_times(train, owners, borrowed[0], rng)
        columns["times"] = in_sequence(owners, places, times)
        if fakes.order is not None and fakes.times is None and train.order is None:  # only the times can keep it
            columns["times"] = without_ties(train, owners, places, columns["times"])
    elif train.times is not None:
        columns["times"] = borrowed[0]

    def clocked(ratings: Ratings, rows: slice) -> Ratings:
        own: dict[str, Any] = {name: None if column is None else column[rows] for name, column in columns.items()}
        return replace(ratings, **own)

    return clocked(fakes, slice(len(fakes))), clocked(cover, slice(len(fakes), None))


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


def _borrowed_rows(train: Ratings, fakes: Ratings, donors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One of the donor's ratings for each fake rating, repeated only if there are too few."""
    counts, rows = train.user_counts[donors], train.rows_of(donors)
    shuffled = rows[np.lexsort((rng.random(len(rows)), np.repeat(np.arange(len(donors)), counts)))]
    places = (np.arange(len(fakes)) - fakes.indptr[fakes.users]) % counts[fakes.users]
    return shuffled[(counts.cumsum() - counts)[fakes.users] + places]


def _natural_order(train: Ratings, fakes: Ratings, rng: np.random.Generator) -> np.ndarray:
    """Newer items tend to come later."""
    if train.times is None:
        return rng.random(len(fakes))
    means, spreads = item_eras(train)
    return rng.normal(means[fakes.items], spreads[fakes.items])
