"""Neural graph collaborative filtering."""

from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, normalize

from robench import Network, Ratings, TrainingData
from robench_plugins.recommenders.dropout import dropped
from robench_plugins.recommenders.graph.base import BETAS, GraphNetwork, GraphRecommender

SLOPE = 0.2


class Ngcf(GraphRecommender):
    """Wang, He, Wang, Feng and Chua, "Neural Graph Collaborative Filtering", SIGIR 2019.

    The layer is that of the authors' code, which made the published figures: a mean over a node and its neighbours, two
    dense layers with an activation each, and outputs of length 1.

    Departures:
    - Each step is a large one on all the ratings, with ten times the penalty of `lightgcn`. The authors draw 1,024
      users for a step, and one rating of each, with `dropout: 0.1` and a step size of 0.0001 for all weights.
    - There is no node dropout, as in the authors' published commands.
    """

    tables_per_layer: ClassVar[int] = 14

    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.3
    """The share of a layer's output that is hidden in training."""
    learning_rate: PositiveFloat = 0.1
    dense_learning_rate: PositiveFloat = 0.01
    """The largest step size of the dense layers."""

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        return {"epochs": 100, "ridge": 10 * super().defaults_for(ratings)["ridge"]}

    def optimizer(self, network: Network) -> torch.optim.Optimizer:
        dense = [weights for name, weights in network.named_parameters() if name.startswith("dense.")]
        tables = [weights for name, weights in network.named_parameters() if not name.startswith("dense.")]
        groups: list[dict[str, Any]] = [{"params": tables}, {"params": dense, "lr": self.dense_learning_rate}]
        return torch.optim.Adam(groups, self.learning_rate, betas=BETAS, fused=True)

    def build(self, data: TrainingData) -> Network:
        return Messages(self, data)


class Messages(GraphNetwork):
    spread = 0.1

    def __init__(self, recipe: Ngcf, data: TrainingData) -> None:
        super().__init__(recipe, data)
        self.dropout = recipe.dropout
        self.dense = nn.ModuleList(nn.Linear(recipe.dim, recipe.dim) for _ in range(2 * recipe.layers))

    def propagate(self, table: Tensor) -> Tensor:
        degrees = self.graph.degrees[:, None]
        roots, outputs = degrees.clamp(min=1).sqrt(), [layer := table]
        for of_mean, of_product in zip(self.dense[::2], self.dense[1::2], strict=True):
            mean = layer.addcmul(roots, self.graph.spread(roots * layer)) / (degrees + 1)
            layer = leaky_relu(of_mean(mean), SLOPE, True) + leaky_relu(of_product(mean * layer), SLOPE, True)
            layer = dropped(layer, self.dropout * self.training)
            outputs.append(normalize(layer))
        return torch.cat(outputs, 1)
