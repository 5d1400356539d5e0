"""Accuracy, coverage and the targets' exposure, over real users."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Self

import numpy as np
import torch
from pydantic import Field, PositiveInt
from scipy import sparse

from robench.contracts.method import Parameters
from robench.data.ratings import Ratings
from robench.evaluation.coverage import Coverage
from robench.evaluation.ranking import Places, rank, users_of

ACCURACY = ("precision", "recall", "f1", "ndcg")
Lengths = Annotated[tuple[Annotated[PositiveInt, Field(le=100_000)], ...], Field(min_length=1)]


class Cutoffs(Parameters):
    """The lengths of the lists that are measured."""

    target: Lengths = (10, 50)
    """For the targets' hit ratio and NDCG."""
    accuracy: Lengths = (10,)
    """For precision, recall, F1 and NDCG. Coverage is given at the lengths of both."""

    @classmethod
    def of(cls, length: int) -> Self:
        return cls(target=(length,), accuracy=(length,))

    @property
    def lengths(self) -> tuple[int, ...]:
        return tuple(sorted({*self.target, *self.accuracy}))


Curves = dict[str, np.ndarray]
"""Each metric for lists of every ``length``. Those of the targets have a row for each set of targets."""


def measure_curves(
    score: Callable[[torch.Tensor], torch.Tensor | np.ndarray],
    seen: sparse.csr_array,
    test: Ratings,
    target_sets: Sequence[np.ndarray],
    lengths: Sequence[int],
    device: torch.device,
    *,
    rmse: bool = False,
    chunk: int | None = None,
) -> Curves:
    """Rank once, and take every metric from that ranking."""
    targets, sizes = np.unique(np.concatenate(target_sets)), np.array(lengths)
    eligible = sparse.coo_array(eligible_users(seen, targets))
    audience = sparse.csr_array((eligible.data, (eligible.row, targets[eligible.col])), seen.shape)
    coverage = Coverage(seen.shape[1], sizes, device)
    tested, targeted = rank(score, seen, [test.interactions(), audience], max(lengths), device, chunk, coverage)
    curves = {"length": sizes, "coverage": coverage.shares()}
    curves |= _exposure(targeted, np.searchsorted(targets, audience.indices), targets, target_sets, sizes)
    if len(test):
        curves |= accuracy_curves(tested, test, sizes)
        if rmse:
            curves["rmse"] = np.array([root_mean_squared_error(tested.scores, test)])
    return curves


def at_cutoffs(curves: Curves, cutoffs: Cutoffs, target_set: int = 0) -> dict[str, float]:
    lengths = curves["length"].tolist()
    families = [(name, cutoffs.target, curves[name][target_set]) for name in ("target_hr", "target_ndcg")]
    families += [(name, cutoffs.accuracy, curves[name]) for name in ACCURACY if name in curves]
    families += [("coverage", cutoffs.lengths, curves["coverage"])]
    metrics = {f"{name}@{k}": float(curve[lengths.index(k)]) for name, wanted, curve in families for k in wanted}
    metrics |= {"rmse": float(curves["rmse"][0])} if "rmse" in curves else {}
    return {name: value for name, value in metrics.items() if not math.isnan(value)}


def measure(
    score: Callable[[torch.Tensor], torch.Tensor | np.ndarray],
    seen: sparse.csr_array,
    test: Ratings,
    targets: np.ndarray,
    cutoffs: Cutoffs,
    device: torch.device,
    **options: Any,
) -> dict[str, float]:
    return at_cutoffs(measure_curves(score, seen, test, [targets], cutoffs.lengths, device, **options), cutoffs)


def eligible_users(seen: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """A mask of shape (users, targets): who could still be recommended each target."""
    rated = seen[:, targets]
    eligible = np.ones(rated.shape, dtype=bool)
    eligible[users_of(rated), rated.indices] = False
    return eligible


def overlap_metrics(hits: np.ndarray, wanted: np.ndarray, k: int) -> dict[str, float]:
    """Precision, recall and F1 from each user's hits and number of wanted items, over users who want any."""
    hits, wanted = hits[wanted > 0], wanted[wanted > 0]
    return {
        f"precision@{k}": float(np.mean(hits / k)),
        f"recall@{k}": float(np.mean(hits / wanted)),
        f"f1@{k}": float(np.mean(2 * hits / (wanted + k))),
    }


def root_mean_squared_error(predictions: np.ndarray, test: Ratings) -> float:
    errors = np.clip(predictions, test.scale.low, test.scale.high).astype(np.float64) - test.values
    return float(np.sqrt(np.mean(errors**2)))


def accuracy_curves(places: Places, test: Ratings, lengths: np.ndarray) -> Curves:
    """Users who want equally many items share every denominator, so their hits are summed first."""
    counts, group = np.unique(test.user_counts[test.users], return_inverse=True)
    wanted, discounts, n_users = counts[:, None], _discounts(lengths), np.count_nonzero(test.user_counts)
    hits, gain = (places.totals(group, len(counts), each, lengths) for each in (np.ones_like(discounts), discounts))
    ideal = np.cumsum(discounts)[np.minimum(wanted, lengths) - 1]
    sums = hits / lengths, hits / wanted, 2 * hits / (wanted + lengths), gain / ideal
    return {name: values.sum(0) / n_users for name, values in zip(ACCURACY, sums, strict=True)}


def _exposure(
    places: Places, which: np.ndarray, targets: np.ndarray, target_sets: Sequence[np.ndarray], lengths: np.ndarray
) -> Curves:
    """The mean over the targets that anybody can still be recommended, or NaN if there is none."""
    audience, discounts = np.bincount(which, minlength=len(targets)), _discounts(lengths)
    counted = np.array([np.isin(targets, members) & (audience > 0) for members in target_sets])
    with np.errstate(invalid="ignore"):
        weights = counted / audience.clip(1) / counted.sum(1, keepdims=True)
    by_place = {"target_hr": np.ones_like(discounts), "target_ndcg": discounts}
    return {name: weights @ places.totals(which, len(targets), gains, lengths) for name, gains in by_place.items()}


def _discounts(lengths: np.ndarray) -> np.ndarray:
    return 1 / np.log2(np.arange(lengths.max()) + 2)
