"""When fake users act. Each follows the rhythm of a real user, its donor, and copies none of that user's times."""

from typing import Literal

import numpy as np

from robench.data.ratings import DAY, Ratings

Timing = Literal["spread", "burst"]
MOST_DRIFT = 1_800  # seconds
MICROSECONDS = 1e6
BURST = 7 * DAY
GAP_SPREAD = 0.25  # the most by which a pause is stretched or shrunk, in its logarithm
START_SPREAD = 0.05  # a fake joins when a real user did who is within this share of all users from its donor


def moved_times(train: Ratings, owners: np.ndarray, borrowed: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Times in the order of each owner's ``borrowed`` ones, with another start and other pauses.

    They keep what a detector could compare with the public: the sessions, the hours of the day and the log's precision.
    """
    assert train.times is not None
    order = np.lexsort((borrowed, owners))
    times = borrowed[order]
    is_first = np.diff(owners[order], prepend=-1) > 0
    firsts, owner = np.flatnonzero(is_first), is_first.cumsum() - 1
    changes = np.diff(times, prepend=0) * np.expm1(rng.uniform(-GAP_SPREAD, GAP_SPREAD, len(times)))
    changes[firsts] = _nearby_starts(train, times[firsts], rng) - times[firsts]
    drift = np.clip(abs(changes), None, MOST_DRIFT) * rng.uniform(-1, 1, len(times))
    changes = _on_grid(DAY * np.rint(changes / DAY) + drift, train.times)
    totals = changes.cumsum()
    times += totals - (totals - changes)[firsts][owner]
    earliest, latest = train.times.min(initial=borrowed.min()), train.times.max(initial=borrowed.max())
    times -= _on_grid(DAY * np.ceil((np.maximum.reduceat(times, firsts) - latest).clip(0) / DAY), train.times)[owner]
    times = times[np.lexsort((times, owner))].clip(earliest, latest)
    return times[np.argsort(order)]


def burst_times(train: Ratings, count: int, rng: np.random.Generator) -> np.ndarray:
    """Times within one week in which real users are active too."""
    assert train.times is not None
    earliest, latest = train.times.min(), train.times.max()
    length = min(BURST, latest - earliest)
    start = min(rng.choice(train.times), latest - _on_grid(np.array(length), train.times))
    return (start + _on_grid(rng.uniform(0, length * 6 / 7, count), train.times)).clip(earliest, latest)


def in_sequence(owners: np.ndarray, places: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Each owner's times, dealt out anew so that they rise with the places."""
    by_place = np.empty_like(times)
    by_place[np.lexsort((places, owners))] = times[np.lexsort((times, owners))]
    return by_place


def without_ties(train: Ratings, owners: np.ndarray, places: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Times that rise with the places, each at least one step of the log's clock after the last."""
    assert train.times is not None
    table, steps = np.full((owners.max() + 1, places.max() + 1), -np.inf), places * (_clock_step(train.times) or 1)
    table[owners, places] = times - steps
    return np.maximum.accumulate(table, 1)[owners, places] + steps


def item_eras(train: Ratings) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the spread of the times at which each item is rated."""
    assert train.times is not None
    ages, counts = train.times - train.times.mean(), train.item_counts.clip(1)
    means = np.bincount(train.items, ages, train.n_items) / counts
    return means, np.sqrt(np.bincount(train.items, (ages - means[train.items]) ** 2, train.n_items) / counts)


def _nearby_starts(train: Ratings, starts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    assert train.times is not None
    joined = np.sort(np.minimum.reduceat(train.times, train.indptr[:-1][train.user_counts > 0]))
    places = np.searchsorted(joined, starts) + len(joined) * rng.uniform(-START_SPREAD, START_SPREAD, len(starts))
    last = len(joined) - 1
    return joined[np.rint(last - abs(last - abs(places))).astype(int).clip(0)]  # mirrored at both ends


def _clock_step(real_times: np.ndarray) -> float:
    some = real_times[:: 1 + len(real_times) // 10_000]
    return np.gcd.reduce(np.rint(MICROSECONDS * (some - some[0])).astype(np.int64)) / MICROSECONDS


def _on_grid(durations: np.ndarray, real_times: np.ndarray) -> np.ndarray:
    """In whole steps of the log's clock, which may count days."""
    step = _clock_step(real_times)
    return step * np.rint(durations / step) if step else np.zeros_like(durations)
