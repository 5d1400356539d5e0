"""Linear graph convolution over the interactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self, cast

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from robench import GradientRecommender, Network, Ratings, SoftRatings, TrainingData, require_memory
from robench_plugins.recommenders.density import audience_share, epochs_for, per_user
from robench_plugins.recommenders.graph import Graph, SoftGraph, Symmetric
from robench_plugins.recommenders.pairwise import PairwiseNetwork


class LightGcn(GradientRecommender):
    """He, Deng, Wang, Li, Zhang and Wang, "LightGCN: Simplifying and Powering Graph Convolution Network for
    Recommendation", SIGIR 2020.

    Every step convolves the whole graph, whatever its batch. So by default each step is a large one on all the ratings,
    where the paper takes many small ones: `batch_size: 1024, learning_rate: 0.001`.
    """

    reads_log: ClassVar[bool] = True

    dim: PositiveInt = 64
    """The size of the embeddings."""
    layers: NonNegativeInt = 3
    """The number of convolutions."""
    ridge: NonNegativeFloat | None = None
    """The paper's lambda times the mean number of ratings per user. Null suits it to the log."""
    learning_rate: PositiveFloat = 0.3

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        ridge = 0.19 * audience_share(ratings) ** 0.5 + min(1.2 / per_user(ratings) ** 2, 0.2)  # thin histories overfit
        return {"epochs": epochs_for(ratings, 8, 50, 200), "ridge": ridge}

    def step_elements(self, ratings: Ratings) -> int:
        return self.dim * len(ratings) * (1 + self.layers)

    def build(self, data: TrainingData) -> "Convolved":
        n_bytes = 4 * self.dim * sum(data.train.shape) * (8 + self.layers)
        require_memory(n_bytes, f"lightgcn with dim {self.dim}", data.device)
        return Convolved(self.suited_to(data.train), data)

    def optimizer(self, network: Network) -> torch.optim.Optimizer:
        return torch.optim.Adam(network.parameters(), self.learning_rate, betas=(0.8, 0.95), fused=True)


class Convolved(PairwiseNetwork):
    def __init__(self, recipe: LightGcn, data: TrainingData) -> None:
        super().__init__(data, recipe.dim, cast(float, recipe.ridge) / per_user(data.train))
        self.graph = Graph(data, recipe.layers)
        self.soft: SoftGraph | None = None
        self.settled: Tensor | None = None

    def train(self, mode: bool = True) -> Self:
        self.settled = None
        return super().train(mode)

    def embeddings(self) -> tuple[Tensor, Tensor]:
        # Ranking asks once per chunk of users, and must not convolve the graph each time.
        ranking = not (self.training or torch.is_grad_enabled() or self.soft)
        nodes = self.settled if ranking else None
        if self.soft:
            nodes = self.soft.convolve(self.user_factors, self.item_factors)
        elif nodes is None:
            nodes = Symmetric.apply(torch.cat([self.user_factors, self.item_factors]), self.graph.convolve)
        self.settled = nodes if ranking else None
        users, items = nodes.split([len(self.user_factors), len(self.item_factors)])
        return users, items

    @contextmanager
    def reading(self, fakes: SoftRatings) -> Iterator[None]:
        users, items, _, change = self.changes(fakes)
        soft = SoftGraph(self.graph, users, len(self.user_factors) + items, change)
        with super().reading(fakes), self.replacing(soft=soft):
            yield
