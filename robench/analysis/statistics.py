"""Intervals over seeds, and the ranks that they support."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from math import fsum, sqrt
from statistics import fmean
from typing import NamedTuple, TypeVar

from scipy.special import stdtrit

Entrant = TypeVar("Entrant", bound=Hashable)


class Estimate(NamedTuple):
    mean: float
    margin: float | None  # half the width of the 95% t interval; one value has none


class Standing(NamedTuple):
    rank: int
    beats: int  # how many entries it is clear of


def estimate(values: Sequence[float]) -> Estimate:
    mean, n = fmean(values), len(values)
    if n == 1:
        return Estimate(mean, None)
    variance = fsum((value - mean) ** 2 for value in values) / (n - 1)
    return Estimate(mean, float(stdtrit(n - 1, 0.975)) * sqrt(variance / n))


def places(
    samples: Mapping[Entrant, Sequence[float]], *, lower_is_better: bool = False, floors: Collection[Entrant] = ()
) -> dict[Entrant, Standing]:
    """The entries from best to worst, given each one's values on the same seeds.

    A new rank starts only where every entry above is clear of every entry below, so any two that their paired interval
    cannot separate share one. With a single seed the values alone decide. Nothing is clear of ``floors``, whose true
    values may be any better than those given.
    """
    sign = -1 if lower_is_better else 1

    def is_clear(upper: Entrant, lower: Entrant) -> bool:
        gap = estimate([sign * (a - b) for a, b in zip(samples[upper], samples[lower], strict=True)])
        return gap.mean > (gap.margin or 0) and lower not in floors

    order = sorted(samples, key=lambda entry: -sign * fmean(samples[entry]))
    result, rank, tied_until = {}, 1, 0
    for index, entry in enumerate(order):
        if index > tied_until:
            rank = index + 1
        level = [below for below in range(index + 1, len(order)) if not is_clear(entry, order[below])]
        tied_until = max(tied_until, index, *level)
        result[entry] = Standing(rank, len(order) - index - 1 - len(level))
    return result
