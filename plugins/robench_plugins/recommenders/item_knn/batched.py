"""``item-knn`` as dense matrix products, which suit a GPU."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from robench import TrainingData, require_memory, rows_per_chunk
from robench_plugins.best_items import best_items
from robench_plugins.recommenders.histories import Histories

EXACT_IN_HALF = 2048  # float16 holds every whole number up to here


class DenseRows(Histories):
    """Users' rows of a matrix that has one value per training rating."""

    def __init__(self, data: TrainingData, values: np.ndarray) -> None:
        super().__init__(data)
        self.values = data.tensor(values)

    def __call__(self, users: Tensor) -> Tensor:
        owners, at = self.rows_of(users)
        return self.values.new_zeros(len(users), self.n_items).index_put_((owners, self.items[at]), self.values[at])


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
    """Many models at once. In each, its own items come first and are followed by unrated padding."""
    train, size = data.train, samples.shape[1]
    most_items = min(train.n_items, int(train.user_counts[samples].sum(1).max()))
    per_model = max(size * train.n_items, most_items**2)
    at_once = max(1, rows_per_chunk(1, data.device) // per_model)
    require_memory(32 * at_once * per_model, f"a base model of {size:,} users and {train.n_items:,} items", data.device)
    count_type = torch.float16 if size <= EXACT_IN_HALF else torch.float32  # for the tensor cores
    rows, votes = DenseRows(data, weights), []
    for users in data.tensor(samples).split(at_once):
        profiles = rows(users.flatten()).view(len(users), size, -1)
        absent, catalogue = (~profiles.any(1, keepdim=True)).sort(stable=True)
        width = max(1, int((~absent).sum(2).max()))
        absent, catalogue = absent[..., :width], catalogue[..., :width].expand(-1, size, -1)
        profiles = profiles.gather(2, catalogue)
        rated = profiles > 0
        marks, sizes = rated.to(count_type), rated.sum(1).float()
        best = best_items(profiles @ _to_jaccard((marks.mT @ marks).float(), sizes, sizes), rated | absent, top)
        votes.append(catalogue.gather(2, best.clamp(min=0)).masked_fill_(best < 0, -1).int())
    return torch.cat(votes).cpu().numpy()


def _to_jaccard(common: Tensor, row_sizes: Tensor, column_sizes: Tensor) -> Tensor:
    """In place. One side's sizes are raised to 1, so that no union is empty."""
    return common.div_((row_sizes[..., None] + column_sizes.clamp(min=1)[..., None, :]).sub_(common))
