"""Matrix factorisation of explicit ratings."""

from contextlib import AbstractContextManager
from typing import Any, ClassVar

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from robench import Batch, GradientRecommender, Network, Ratings, SoftRatings, TrainingData, edge_dot, require_memory


class MatrixFactorization(GradientRecommender):
    """Koren, Bell and Volinsky, "Matrix Factorization Techniques for Recommender Systems", Computer 2009.

    Minimises the squared errors plus, for each user and item, (ridge + ridge_per_rating * its ratings) * |factors|^2
    + bias_ridge * bias^2. Errors are measured in quarters of the rating range, so the defaults suit any scale.

    Eq. 1 of Lai et al. is `bias: false, dim: 128, ridge: 0, ridge_per_rating: 0, weight_decay: 1e-5`. That form
    predicts worse than the item means on sparse data, so it is not the default.
    """

    predicts_ratings: ClassVar[bool] = True
    needs_ratings: ClassVar[bool] = True

    dim: PositiveInt = 16
    """The number of factors."""
    bias: bool = True
    """Add the overall mean and a bias per user and per item."""
    ridge: NonNegativeFloat = 5.0
    """The penalty on each vector of factors."""
    ridge_per_rating: NonNegativeFloat = 0.1
    """What each of its ratings adds to that penalty."""
    bias_ridge: NonNegativeFloat = 5.0
    """The penalty on each bias."""
    weight_decay: NonNegativeFloat = 0.0
    """A further penalty on the factors, relative to the mean squared error and not the sum."""
    learning_rate: PositiveFloat = 0.1

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        return {"epochs": 60}

    def build(self, data: TrainingData) -> Factors:
        require_memory(20 * self.dim * sum(data.train.shape), f"mf with dim {self.dim}", data.device)
        return Factors(self, data)

    def optimizer(self, network: Network) -> torch.optim.Optimizer:
        # Short memories let full-batch Adam settle in few steps.
        return torch.optim.Adam(network.parameters(), self.learning_rate, betas=(0.8, 0.95), fused=True)

    def factor_ridge(self, counts: Tensor, n_ratings: int) -> Tensor:
        """The weight of |factors|^2 for users or items with so many ratings, against the sum of squared errors."""
        return self.ridge + self.ridge_per_rating * counts + self.weight_decay * n_ratings


class Factors(Network):
    def __init__(self, recipe: MatrixFactorization, data: TrainingData) -> None:
        super().__init__(data)
        train = data.train
        self.recipe, self.star, self.n_ratings = recipe, train.scale.star, max(len(train), 1)
        self.offset = train.mean if recipe.bias else 0.0
        # Items first, so that they start alike with and without fake users.
        self.item_factors = nn.Parameter(0.1 * torch.randn(train.n_items, recipe.dim))
        self.user_factors = nn.Parameter(0.01 * torch.randn(train.n_users, recipe.dim))
        self.user_bias = nn.Parameter(torch.zeros(train.n_users)) if recipe.bias else None
        self.item_bias = nn.Parameter(torch.zeros(train.n_items)) if recipe.bias else None
        self.user_ridge = recipe.factor_ridge(data.tensor(train.user_counts), len(train))
        self.item_ridge = recipe.factor_ridge(data.tensor(train.item_counts), len(train))

    def forward(self, batch: Batch) -> Tensor:
        stars = edge_dot(self.user_factors, self.item_factors, batch.users, batch.items)
        if self.user_bias is not None and self.item_bias is not None:
            stars = stars + self.user_bias.gather(0, batch.users) + self.item_bias.gather(0, batch.items)
        return (stars - (batch.values - self.offset) / self.star).square()

    def penalty(self) -> Tensor:
        total = _weighted_norms(self.user_ridge, self.user_factors) + _weighted_norms(
            self.item_ridge, self.item_factors
        )
        if self.user_bias is not None and self.item_bias is not None:
            total = total + self.recipe.bias_ridge * (self.user_bias.square().sum() + self.item_bias.square().sum())
        return total / self.n_ratings

    def reading(self, fakes: SoftRatings) -> AbstractContextManager[None]:
        """A rating also adds to the ridges of its user and its item, and moves the overall mean."""
        users, items, values, change = self.changes(fakes)
        more = (self.recipe.ridge_per_rating * change).to(self.user_ridge.dtype)
        shift = (change * (values - self.offset)).sum() / (self.n_ratings + change.sum()) if self.recipe.bias else 0.0
        return self.replacing(
            user_ridge=self.user_ridge.index_add(0, users, more),
            item_ridge=self.item_ridge.index_add(0, items, more),
            offset=self.offset + shift,
        )

    def embeddings(self) -> tuple[Tensor, Tensor]:
        return self.user_factors, self.item_factors

    def scores(self, users: Tensor) -> Tensor:
        factors = self.star * self.user_factors[users]
        if self.user_bias is None or self.item_bias is None:
            return factors @ self.item_factors.T
        # The biases ride along as two more factors, so that one product is the only pass over the result.
        base = self.offset + self.star * self.user_bias[users, None]
        item_bias = self.star * self.item_bias[:, None]
        left = torch.cat([factors, base, torch.ones_like(base)], 1)
        return left @ torch.cat([self.item_factors, torch.ones_like(item_bias), item_bias], 1).T


def _weighted_norms(weights: Tensor, factors: Tensor) -> Tensor:
    return (weights[:, None] * factors * factors).sum()
