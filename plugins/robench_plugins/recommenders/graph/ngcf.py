"""Neural graph collaborative filtering."""

from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, normalize

from robench import Network, Ratings, TrainingData
from robench_plugins.recommenders.dropout import dropped
from robench_plugins.recommenders.graph.base import GraphNetwork, GraphRecommender

SLOPE = 0.2


class Ngcf(GraphRecommender):
    """Wang, He, Wang, Feng and Chua, "Neural Graph Collaborative Filtering", SIGIR 2019.

    The layer is that of the authors' code, which made the published figures: a mean over a node and its neighbours, two
    dense layers with an activation each, and outputs of length 1.

    Departures:
    - Each step is a large one on all the ratings, with the penalty of `lightgcn`. The authors draw 1,024 users for a
      step, and one rating of each, with `learning_rate: 0.0001, dropout: 0.1`.
    - There is no node dropout, as in the authors' published commands.
    """

    tables_per_layer: ClassVar[int] = 14

    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.3
    """The share of a layer's output that is hidden in training."""
    learning_rate: PositiveFloat = 0.01

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        return super().defaults_for(ratings) | {"epochs": 150}

    def build(self, data: TrainingData) -> Network:
        return Messages(self, data)


class Messages(GraphNetwork):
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
