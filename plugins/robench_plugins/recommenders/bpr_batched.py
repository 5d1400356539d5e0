"""Many ``bpr`` models in step with each other, which suits a GPU.

Each model starts from the same factors and draws the same triples as in the compiled loops.
"""

import numpy as np
import torch
from torch import Tensor

from robench import MethodError, TrainingData
from robench_plugins.recommenders.voting_batched import random_bits, vote_in_batches

DIVERGED = "bpr diverged: try a lower learning_rate or l2"
DRAWS_AT_ONCE = 512
Settings = tuple[int, int, float, float]  # dim, epochs, learning rate, l2


def batched_votes(
    data: TrainingData, samples: np.ndarray, settings: Settings, seeds: np.ndarray, top: int
) -> np.ndarray:
    all_seeds, dim, size = data.tensor(seeds), settings[0], samples.shape[1]

    def score(models: Tensor, rated: Tensor) -> Tensor:
        item_rows, user_rows = _learn(rated, settings, all_seeds[models, None]).split([rated.shape[2], size], 1)
        scores = user_rows @ item_rows.mT
        if not scores.isfinite().all():
            raise MethodError(DIVERGED)
        return scores

    def model_bytes(n_items: int) -> int:
        return (4 * dim + 64) * (n_items + size) + 200 * DRAWS_AT_ONCE

    return vote_in_batches(score, model_bytes, data, np.ones(len(data.train), dtype=bool), samples, top)


def _learn(rated: Tensor, settings: Settings, seeds: Tensor) -> Tensor:
    """Rows of shape (models, items + users, dim + 1). The last column is an item's bias, and a fixed 1 for a user."""
    (n_models, n_users, width), (dim, epochs, rate, l2), device = rated.shape, settings, rated.device
    n_items, n_ratings = rated.any(1).sum(1, keepdim=True), rated.sum((1, 2))[:, None]
    rows = _initial_rows(n_items, width, n_users, dim, seeds)
    table, models = rows.view(-1, dim + 1), torch.arange(n_models, device=device)[:, None]
    _, users, items = rated.nonzero(as_tuple=True)
    first_rating = n_ratings.cumsum(0) - n_ratings
    # A step adds z * gradient - l2 * row to the rows (user, liked, other); the gradient is this matrix times the rows.
    gradient = rows.new_tensor([[0, 1, -1], [1, 0, 0], [-1, 0, 0]])
    rates = rows.new_full((3, dim + 1), rate)
    rates[0, -1] = 0
    draws = epochs * int(n_ratings.max())
    for first in range(0, draws, DRAWS_AT_ONCE):
        places = torch.arange(first, min(first + DRAWS_AT_ONCE, draws), device=device)
        bits = random_bits(seeds, places)
        at = (first_rating + ((bits >> 32 & 2**32 - 1) * n_ratings >> 32)).clamp_(max=len(users) - 1)
        user, liked, other = users[at], items[at], (bits & 2**32 - 1) * n_items >> 32
        taken = (places < epochs * n_ratings) & ~rated[models, user, other]
        triples = torch.stack([width + user, liked, other], 2) + (width + n_users) * models[..., None]
        for triple, active in zip(triples.transpose(0, 1).contiguous(), taken.T[..., None, None].float(), strict=True):
            own = table[triple]
            change = gradient @ own
            z = torch.sigmoid(-(own[:, :1] * change[:, :1]).sum(2, keepdim=True))
            table[triple] = own.addcmul_(change.mul_(z).sub_(own, alpha=l2), active * rates)
    return rows


def _initial_rows(n_items: Tensor, width: int, n_users: int, dim: int, seeds: Tensor) -> Tensor:
    index = torch.arange(width + n_users, device=seeds.device)
    own_index = torch.where(index < width, index, index - width + n_items)  # a model's users follow its own items
    rows = torch.empty(len(seeds), len(index), dim + 1, device=seeds.device)
    for k in range(dim):
        top_bits = random_bits(seeds, -2 - (own_index * dim + k)) >> 40 & 2**24 - 1
        rows[..., k] = (top_bits - 2**23) * (2.0**-24 / dim)
    rows[..., dim] = index >= width
    return rows
