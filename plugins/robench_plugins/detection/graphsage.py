"""User embeddings for recommenders that have none that describe behaviour."""

import numpy as np
import torch
from torch import Tensor, nn

from robench import TrainingData, edge_sum
from robench_plugins.detection.behaviour import Behaviour

MAX_NEIGHBOURS = 32


class GraphSage(nn.Module):
    """Eq. 14 of Lai et al.: one layer of Hamilton, Ying and Leskovec (NeurIPS 2017) with a rating-weighted mean.

    A user's own vector is the behaviour features, since a trained one could learn the noisy labels by heart.
    Long profiles are sampled, so that a user costs the same however large the log is.
    """

    def __init__(self, data: TrainingData, dim: int) -> None:
        super().__init__()
        self.features = Behaviour(data).features
        self.items = nn.Parameter(0.1 * torch.randn(data.train.n_items, dim))
        self.combine = nn.Linear(dim + self.features.shape[1], dim)
        self.neighbours, self.weights = _sample_neighbours(data)
        used = self.weights > 0
        self.all_edges = self.weights[used], used.nonzero()[:, 0].contiguous(), self.neighbours[used]

    def forward(self, users: Tensor | None) -> Tensor:
        """None stands for all users, whose edges are ready and unpadded."""
        features, (weights, rows, items) = self.features, self.all_edges
        if users is not None:
            features, weights, items = (x.index_select(0, users) for x in (features, self.weights, self.neighbours))
            rows = torch.arange(len(users), device=users.device)[:, None].expand_as(items)
        mean = edge_sum(weights.flatten(), self.items, rows.flatten(), items.flatten(), len(features))
        return self.combine(torch.cat([mean, features], 1)).relu_()


def _sample_neighbours(data: TrainingData) -> tuple[Tensor, Tensor]:
    """A row of items per user, and weights that add up to 1. Unused places have weight 0."""
    train = data.train
    shuffled = np.argsort(train.users + np.random.default_rng(data.seed).random(len(train)))
    places = np.arange(len(train)) - train.indptr[train.users]
    kept = places < MAX_NEIGHBOURS
    shape = train.n_users, min(MAX_NEIGHBOURS, train.user_counts.max())
    items, weights = np.zeros(shape, dtype=np.int32), np.zeros(shape, dtype=np.float32)
    at = train.users[kept], places[kept]
    items[at] = train.items[shuffled[kept]]
    weights[at] = 1 + train.scale.level_of(train.values[shuffled[kept]])  # r / r_max on a scale of 1 to r_max
    return data.tensor(items), data.tensor(weights / weights.sum(1, keepdims=True).clip(min=1))
