"""What the graph models share. Each says only how its embeddings are propagated."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self, cast

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from robench import GradientRecommender, Network, Ratings, SoftRatings, TrainingData, name_of, require_memory
from robench_plugins.recommenders.density import audience_share, epochs_for, per_user
from robench_plugins.recommenders.graph.convolution import Graph, SoftGraph
from robench_plugins.recommenders.pairwise import PairwiseNetwork

BETAS = 0.8, 0.95  # Adam forgets sooner than usual, since there are few steps


class GraphRecommender(GradientRecommender):
    """Every step convolves the whole graph, whatever its batch. So by default it is a large one on all the ratings."""

    reads_log: ClassVar[bool] = True
    tables_per_layer: ClassVar[int] = 1
    """How many tensors of the embeddings' size a step keeps for each layer."""

    dim: PositiveInt = 64
    """The size of the embeddings."""
    layers: NonNegativeInt = 3
    """The number of convolutions."""
    ridge: NonNegativeFloat | None = None
    """The paper's penalty on a triple's embeddings, times the mean number of ratings per user. Null suits the log."""
    learning_rate: PositiveFloat = 0.3

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        ridge = 0.19 * audience_share(ratings) ** 0.5 + min(1.2 / per_user(ratings) ** 2, 0.2)  # thin histories overfit
        return {"epochs": epochs_for(ratings, 8, 50, 200), "ridge": ridge}

    def step_elements(self, ratings: Ratings) -> int:
        return self.dim * len(ratings) * (1 + self.layers)

    def optimizer(self, network: Network) -> torch.optim.Optimizer:
        return torch.optim.Adam(network.parameters(), self.learning_rate, betas=BETAS, fused=True)


class GraphNetwork(PairwiseNetwork):
    spread = 0.02
    """The standard deviation of the starting embeddings."""

    def __init__(self, recipe: GraphRecommender, data: TrainingData) -> None:
        tables = 8 + recipe.tables_per_layer * recipe.layers
        what = f"{name_of(type(recipe))} with dim {recipe.dim}"
        require_memory(4 * recipe.dim * sum(data.train.shape) * tables, what, data.device)
        ridge = cast(float, recipe.suited_to(data.train).ridge) / per_user(data.train)
        super().__init__(data, recipe.dim, ridge, spread=self.spread)
        self.graph: Graph | SoftGraph = Graph(data)
        self.layers = recipe.layers
        self.kept: tuple[object, Tensor] | None = None

    @abstractmethod
    def propagate(self, table: Tensor) -> Tensor:
        """The final vectors of the users and then the items, from their trained embeddings."""

    @property
    def table(self) -> Tensor:
        return torch.cat([self.user_factors, self.item_factors])

    def embeddings(self) -> tuple[Tensor, Tensor]:
        # Ranking asks once per chunk of users, and a white box once for the real examples and once for the fakes'.
        is_fixed = isinstance(self.graph, SoftGraph) or not (self.training or torch.is_grad_enabled())
        if is_fixed and self.kept and self.kept[0] is self.user_factors:
            nodes = self.kept[1]
        else:
            nodes = self.propagate(self.table)
        self.kept = (self.user_factors, nodes) if is_fixed else None
        users, items = nodes.split([len(self.user_factors), len(self.item_factors)])
        return users, items

    def train(self, mode: bool = True) -> Self:
        self.kept = None
        return super().train(mode)

    @contextmanager
    def reading(self, fakes: SoftRatings) -> Iterator[None]:
        users, items, _, change = self.changes(fakes)
        soft = SoftGraph(cast(Graph, self.graph), users, len(self.user_factors) + items, change)
        with super().reading(fakes), self.replacing(graph=soft, kept=None):
            yield
