"""``item-knn`` as dense matrix products, which suit a GPU."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from robench import TrainingData, rows_per_chunk
from robench_plugins.recommenders.voting_batched import DenseRows, vote_in_batches

EXACT_IN_HALF = 2048  # float16 holds every whole number up to here


def batched_scores(data: TrainingData, weights: np.ndarray) -> Callable[[Tensor], Tensor]:
    n_users, n_items = data.train.shape
    rows, chunk = DenseRows(data, weights), rows_per_chunk(n_items, data.device)
    similarity = torch.zeros(n_items, n_items, device=data.device)
    for users in torch.arange(n_users, device=data.device).split(chunk):
        rated = rows(users).sign_()
        similarity.addmm_(rated.T, rated)
    sizes = data.tensor(data.train.item_counts, torch.float32)
    for common, row_sizes in zip(similarity.split(chunk), sizes.split(chunk), strict=True):
        _to_jaccard(common, row_sizes, sizes)
    return lambda users: rows(users) @ similarity


def batched_votes(data: TrainingData, weights: np.ndarray, samples: np.ndarray, top: int) -> np.ndarray:
    count_type = torch.float16 if samples.shape[1] <= EXACT_IN_HALF else torch.float32  # for the tensor cores

    def score(_: Tensor, profiles: Tensor) -> Tensor:
        rated = profiles > 0
        marks, sizes = rated.to(count_type), rated.sum(1).float()
        return profiles @ _to_jaccard((marks.mT @ marks).float(), sizes, sizes)

    return vote_in_batches(score, lambda n_items: 10 * n_items**2, data, weights, samples, top)


def _to_jaccard(common: Tensor, row_sizes: Tensor, column_sizes: Tensor) -> Tensor:
    """In place. One side's sizes are raised to 1, so that no union is empty."""
    return common.div_((row_sizes[..., None] + column_sizes.clamp(min=1)[..., None, :]).sub_(common))
