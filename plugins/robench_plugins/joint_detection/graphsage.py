"""User embeddings for recommenders that have none that describe behaviour."""

import numpy as np
import torch
from torch import Tensor, nn

from robench import TrainingData, edge_sum
from robench_plugins.joint_detection.behaviour import Behaviour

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
    rows = train.sample_per_user(min(MAX_NEIGHBOURS, train.user_counts.max()), np.random.default_rng(data.seed))
    items = np.append(train.items, np.int32(0))[rows]
    weights = np.append(1 + train.scale.level_of(train.values), 0).astype(np.float32)[rows]  # r / r_max if from 1 up
    return data.tensor(items), data.tensor(weights / weights.sum(1, keepdims=True).clip(min=1))
