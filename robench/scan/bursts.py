"""How unlikely it is that an item got so many ratings from newcomers in one week."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from robench.data.ratings import DAY, Ratings

BELOW = 0.99  # the highest score of what is not flagged
WEEK = 8  # dates, which any seven days fit in
SURROUNDINGS = 180  # days on each side, from which an item's usual rate is taken
ODDS = 2  # how many times its usual share of the traffic an honest item may draw
OWN_TRAFFIC = 4  # the most by which a burst's own accounts may multiply the week's traffic
MOST_EVIDENCE = 30  # ratings; popular items rise and fall by more than chance, so more count for no more
FEWEST = 6  # ratings in a burst
INSISTENT = 10  # repeats of one event
FALSE_ALARMS = 0.01  # per log, if ratings arrived by chance


class Burst(NamedTuple):
    score: float
    item: int
    rows: np.ndarray  # of its ratings


class Bursts:
    """Each rating by a newcomer, an account whose whole life fits in a week, opens a week that is tested.

    In a log with ratings, praise and blame are tested apart, and so are events that were repeated often. A score of 1
    is the threshold. ``scores`` says how near to it each rating came.
    """

    def __init__(self, ratings: Ratings, counts: np.ndarray | None = None) -> None:
        assert ratings.times is not None
        self.ratings, self.days = ratings, ((ratings.times - ratings.times.min()) // DAY).astype(np.int64)
        starts = ratings.indptr[:-1][ratings.user_counts > 0]
        lives = np.maximum.reduceat(self.days, starts) - np.minimum.reduceat(self.days, starts)
        by_newcomer = np.repeat(lives < WEEK, ratings.user_counts[ratings.user_counts > 0])
        self.span = int(self.days.max()) + 2 * (SURROUNDINGS + WEEK)
        self.keys = ratings.items.astype(np.int64) * self.span + self.days
        self.all_keys, self.all_days = np.sort(self.keys), np.sort(self.days)
        self.scores, self.found = np.zeros(len(ratings)), list[Burst]()
        side = np.sign(ratings.values - (ratings.scale.low + ratings.scale.high) / 2)
        for direction in (0,) if ratings.scale.implicit else (1, -1):
            self._test(np.flatnonzero(by_newcomer & (side == direction)))
        if counts is not None:
            self._test(np.flatnonzero(by_newcomer & (counts >= INSISTENT)))

    def _test(self, rows: np.ndarray) -> None:
        rows = rows[np.argsort(self.keys[rows], kind="stable")]
        keys, traffic = self.keys[rows], np.sort(self.days[rows])
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        ends, (items, day) = np.searchsorted(keys, keys[starts] + WEEK), np.divmod(keys[starts], self.span)
        base = items * self.span
        # An item cannot be rated before it exists, which we know only from its first rating.
        since = np.maximum(day - SURROUNDINGS, self.all_keys[np.searchsorted(self.all_keys, base)] - base)
        around = (since, day), (day + WEEK, day + WEEK + SURROUNDINGS)
        others = sum(_between(self.all_keys, base + first, base + last) for first, last in around)
        other_traffic = sum(_between(self.all_days, first, last) for first, last in around)
        sizes, authors = ends - starts, self.ratings.users[rows]
        written = np.append(0, np.bincount(authors)[authors].cumsum())
        in_week = _between(traffic, day, day + WEEK)
        # In a quiet log a campaign's fillers are the week's traffic, and must not explain its burst.
        in_week = np.minimum(in_week, OWN_TRAFFIC * (in_week - written[ends] + written[starts]).clip(0) + sizes)
        odds, weight = ODDS * in_week / np.maximum(other_traffic, 1e-9), np.minimum(1, MOST_EVIDENCE / (sizes + others))
        chance = betainc(weight * sizes, weight * others + 1, odds / (odds + 1))  # the binomial's upper tail
        scores = np.log(chance.clip(1e-300)) / np.log(FALSE_ALARMS / max(len(starts), 100))
        scores = np.where(sizes < FEWEST, scores.clip(max=1) * sizes / FEWEST, scores)
        np.maximum.at(self.scores, rows, np.repeat(scores.clip(max=BELOW), np.diff(starts, append=len(rows))))
        taken = np.zeros(len(rows), dtype=bool)
        for at in sorted(np.flatnonzero(scores >= 1), key=lambda at: (-sizes[at], -scores[at])):
            if not taken[week := slice(starts[at], ends[at])].any():
                taken[week] = True
                self.found.append(Burst(float(scores[at]), int(items[at]), rows[week]))


def _between(ordered: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    return np.searchsorted(ordered, last) - np.searchsorted(ordered, first)
