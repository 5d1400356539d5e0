"""Intervals over seeds, and the ranks that they support."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import combinations
from math import fsum, sqrt
from statistics import fmean
from typing import Any, NamedTuple

from scipy.special import stdtr, stdtrit

FALSE_DISCOVERIES = 0.05
ROUNDING = 1e-12
ENOUGH_TRIALS = 3  # seeds or sets of targets; an entry with fewer is not ranked beside one with more


class Estimate(NamedTuple):
    mean: float
    margin: float | None  # half the width of the 95% t interval; one value has none


class Standing(NamedTuple):
    beaten_by: tuple[Any, ...]  # the best first

    @property
    def rank(self) -> int:
        return 1 + len(self.beaten_by)


def estimate(values: Sequence[float]) -> Estimate:
    mean, n = fmean(values), len(values)
    if n == 1:
        return Estimate(mean, None)
    return Estimate(mean, float(stdtrit(n - 1, 0.975)) * _standard_error(values))


def places[Entrant: Hashable](
    samples: Mapping[Entrant, Sequence[float]], *, lower_is_better: bool = False, floors: Collection[Entrant] = ()
) -> dict[Entrant, Standing]:
    """The entries from the best mean to the worst, given each one's values on the same seeds.

    One beats another if their paired t test passes, with the false discovery rate over all pairs held at 5% (Benjamini
    and Hochberg, 1995). With a single seed the values alone decide. Nothing beats ``floors``, whose true values may be
    any better than those given.
    """
    sign = -1 if lower_is_better else 1
    order = sorted(samples, key=lambda entry: -sign * fmean(samples[entry]))
    pairs = [(upper, lower) for upper, lower in combinations(order, 2) if lower not in floors]
    chances = {pair: _p_value([a - b for a, b in zip(*map(samples.__getitem__, pair), strict=True)]) for pair in pairs}
    ladder = enumerate(sorted(chances.values()), 1)
    bar = max((chance for place, chance in ladder if chance <= FALSE_DISCOVERIES * place / len(pairs)), default=-1)
    return {
        entry: Standing(tuple(other for other in order if chances.get((other, entry), 1) <= bar)) for entry in order
    }


def _p_value(differences: Sequence[float]) -> float:
    """Two-sided, of a mean of 0."""
    mean, error = fmean(differences), _standard_error(differences)
    if not error:
        return float(abs(mean) < ROUNDING)
    return float(2 * stdtr(len(differences) - 1, -abs(mean) / error)) if abs(mean) >= ROUNDING else 1.0


def _standard_error(values: Sequence[float]) -> float:
    mean, n = fmean(values), len(values)
    return sqrt(fsum((value - mean) ** 2 for value in values) / max(n - 1, 1) / n)
