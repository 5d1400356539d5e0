"""Accuracy and the targets' hit ratio, over real users."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, PositiveInt
from scipy import sparse

from robench.contracts.method import Parameters
from robench.data.ratings import Ratings
from robench.evaluation.ranking import Places, rank, users_of

Lengths = Annotated[tuple[Annotated[PositiveInt, Field(le=100_000)], ...], Field(min_length=1)]


class Cutoffs(Parameters):
    """The lengths of the lists that are measured."""

    target: Lengths = (10, 50)
    """For the targets' hit ratio."""
    accuracy: Lengths = (10,)
    """For precision, recall, F1 and NDCG."""


def measure(
    score: Callable[[torch.Tensor], torch.Tensor | np.ndarray],
    seen: sparse.csr_array,
    test: Ratings,
    targets: np.ndarray,
    cutoffs: Cutoffs,
    device: torch.device,
    *,
    rmse: bool = False,
    chunk: int | None = None,
) -> dict[str, float]:
    """Rank once, and take every metric from that ranking."""
    eligible = sparse.coo_array(eligible_users(seen, targets))
    audience = sparse.csr_array((eligible.data, (eligible.row, targets[eligible.col])), seen.shape)
    depth = max(*cutoffs.target, *cutoffs.accuracy)
    tested, targeted = rank(score, seen, [test.interactions(), audience], depth, device, chunk)
    metrics = {}
    if audience.nnz:
        metrics = {f"target_hr@{k}": _hit_ratio(targeted.in_top(k), audience.indices) for k in cutoffs.target}
    if len(test):
        for k in cutoffs.accuracy:
            metrics |= _accuracy(tested, test, k)
        if rmse:
            errors = np.clip(tested.scores, test.scale.low, test.scale.high).astype(np.float64) - test.values
            metrics["rmse"] = float(np.sqrt(np.mean(errors**2)))
    return metrics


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


def _hit_ratio(hits: np.ndarray, items: np.ndarray) -> float:
    audience = np.bincount(items)
    return float(np.mean(np.bincount(items, hits)[audience > 0] / audience[audience > 0]))


def _accuracy(places: Places, test: Ratings, k: int) -> dict[str, float]:
    wanted = test.user_counts
    discounts = 1 / np.log2(np.arange(k) + 2)
    gain = np.bincount(test.users, places.gain(discounts), test.n_users)[wanted > 0]
    ideal = np.cumsum(discounts)[np.minimum(wanted[wanted > 0], k) - 1]
    hits = np.bincount(test.users, places.in_top(k), test.n_users)
    return overlap_metrics(hits, wanted, k) | {f"ndcg@{k}": float(np.mean(gain / ideal))}
