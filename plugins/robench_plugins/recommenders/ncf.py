"""Neural collaborative filtering."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from robench import (
    ALL,
    Batch,
    GradientRecommender,
    Items,
    NegativeSampler,
    Network,
    Ratings,
    SoftRatings,
    TrainingData,
    edge_dot,
    require_memory,
    rows_per_chunk,
)

SOFT_NEGATIVES = 64


class Ncf(GradientRecommender):
    """He, Liao, Zhang, Nie, Hu and Chua, "Neural Collaborative Filtering", WWW 2017: NeuMF, without pre-training.

    The perceptron's first layer is linear in two free embeddings, so it is folded into them: the first hidden layer is
    ReLU(a_u + b_v), which can express the same functions at a fraction of the cost. Scores are logits. Negatives are
    redrawn for each epoch. Batches and steps are larger than the paper's 256 and 0.001.
    """

    dim: PositiveInt = 32
    """The number of factors in the generalised matrix factorisation."""
    layers: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (32, 16, 8)
    """The widths of the perceptron's hidden layers."""
    negatives: PositiveInt = 4
    """Unrated items drawn for each rating."""
    ridge: NonNegativeFloat = 1.0
    """The penalty on each embedding, against the loss summed over an epoch."""
    learning_rate: PositiveFloat = 0.007
    batch_size: PositiveInt | None = None
    """Examples per step. Null is 8,192, or half the users and items if that is more, since each step moves them all."""

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        return {"epochs": 8, "batch_size": max(8192, sum(ratings.shape) // 2)}

    def build(self, data: TrainingData) -> NeuMf:
        n_bytes = 16 * (self.dim + self.layers[0]) * sum(data.train.shape) + 64 * self.negatives * len(data.train)
        require_memory(n_bytes, "ncf", data.device)
        return NeuMf(self, data)


class NeuMf(Network):
    def __init__(self, recipe: Ncf, data: TrainingData) -> None:
        super().__init__(data)
        n_users, n_items = data.train.shape
        self.sampler, self.negatives = NegativeSampler(data), recipe.negatives
        users = self.ratings.users
        self.sampled_users = users[self.sampler.has_negatives(users)].repeat_interleave(recipe.negatives)
        self.ridge = recipe.ridge / max(len(users) + len(self.sampled_users), 1)
        # Users last, so that the rest starts alike with and without fake users.
        self.tower = nn.ModuleList(nn.Linear(*shape) for shape in pairwise((*recipe.layers, 1)))
        self.factor_weights = nn.Parameter(torch.ones(recipe.dim))
        self.item_factors, self.item_hidden, self.user_factors, self.user_hidden = (
            nn.Parameter(0.01 * torch.randn(count, width))
            for count in (n_items, n_users)
            for width in (recipe.dim, recipe.layers[0])
        )

    def batches(self, size: int | None) -> Iterator[Batch]:
        users = torch.cat([self.ratings.users, self.sampled_users])
        items = torch.cat([self.ratings.items, self.sampler.draw(self.sampled_users)])
        labels = torch.arange(len(users), device=users.device) < len(self.ratings.users)
        if len(users):
            yield from Batch(users, items, labels.float()).split(size)

    def forward(self, batch: Batch) -> Tensor:
        products = edge_dot(self.user_factors, self.factor_weights * self.item_factors, batch.users, batch.items)
        hidden = self.user_hidden.index_select(0, batch.users) + self.item_hidden.index_select(0, batch.items)
        logits = products + self._climb(hidden)  # Eq. 12
        return binary_cross_entropy_with_logits(logits, batch.values, reduction="none")  # Eq. 7

    def penalty(self) -> Tensor:
        tables = [self.user_factors, self.item_factors, self.user_hidden, self.item_hidden]
        return self.ridge * torch.stack([table.flatten() @ table.flatten() for table in tables]).sum()

    def scores(self, users: Tensor) -> Tensor:
        return self.scores_of(users, ALL)

    def scores_of(self, users: Tensor, items: Items) -> Tensor:
        hidden = self.item_hidden[items]
        if torch.is_grad_enabled():  # which keeps every chunk
            require_memory(12 * len(users) * hidden.numel(), "the gradient of ncf's scores", users.device)
        chunks = users.split(rows_per_chunk(hidden.numel(), users.device))
        deep = torch.cat([self._climb(self.user_hidden[chunk, None] + hidden) for chunk in chunks])
        return deep + (self.factor_weights * self.user_factors[users]) @ self.item_factors[items].T

    def soft_loss(self, fakes: SoftRatings) -> Tensor:
        """Each rating brings its negatives, for which a fixed sample of the items stands, another for each fake."""
        users, rows = fakes.users.unique(return_inverse=True)
        stride = 1 + len(self.item_factors) // SOFT_NEGATIVES
        items = torch.arange(0, len(self.item_factors), stride, device=users.device) + users[:, None] % stride
        drawn = users[:, None].expand_as(items).flatten(), items.flatten() % len(self.item_factors)
        losses = self(Batch(*drawn, fakes.weights.new_zeros(items.numel()))).view_as(items)
        unrated = ~torch.isin(
            drawn[0] * len(self.item_factors) + drawn[1],
            (fakes.users * len(self.item_factors) + fakes.items)[fakes.weights > 0.5],
        ).view_as(items)
        of_negatives = self.negatives * (losses * unrated).sum(1) / unrated.sum(1).clamp(min=1)
        of_ratings = self(Batch(fakes.users, fakes.items, torch.ones_like(fakes.values)))
        return (fakes.weights * (of_ratings + of_negatives.index_select(0, rows))).sum()

    def _climb(self, hidden: Tensor) -> Tensor:
        for layer in self.tower:
            hidden = layer(hidden.relu_())
        return hidden[..., 0]
