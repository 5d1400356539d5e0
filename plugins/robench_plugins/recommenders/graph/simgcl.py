"""Simple graph contrastive learning."""

from collections.abc import Iterator
from typing import ClassVar

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import normalize

from robench import Network, TrainingData
from robench_plugins.recommenders.graph.contrast import ContrastiveNetwork, ContrastiveRecommender

NOISE_VECTORS = 1024


class SimGcl(ContrastiveRecommender):
    """Yu, Yin, Xia, Chen, Cui and Nguyen, "Are Graph Augmentations Necessary? Simple Graph Contrastive Learning for
    Recommendation", SIGIR 2022.

    LightGCN without the trained embeddings in its mean, and a contrastive loss between two noisy passes. A user or an
    item with no rating gets the zero vector.

    Departures:
    - Each step is a large one on all the ratings, and the penalty is that of `lightgcn`. The authors have
      `batch_size: 2048, learning_rate: 0.001` and almost no penalty.
    - Each layer draws 1,024 noise vectors, and a node takes one of them at random.
    """

    tables_per_layer: ClassVar[int] = 3

    layers: PositiveInt = 3
    epsilon: NonNegativeFloat = 0.1
    """The length of the noise."""

    def build(self, data: TrainingData) -> Network:
        return NoisyViews(self, data)


class NoisyViews(ContrastiveNetwork):
    def __init__(self, recipe: SimGcl, data: TrainingData) -> None:
        super().__init__(recipe, data)
        self.epsilon = recipe.epsilon

    def propagate(self, table: Tensor) -> Tensor:
        self.latest = self.graph.mean(table, self.layers, with_table=False)
        return self.latest

    def views(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        """The noise has no gradient, so a noisy pass has the clean one's, and one backward pass serves all three."""
        with torch.no_grad():
            start = self.graph.spread(self.table)
            passes = [torch.stack([layer[nodes] for layer in self.noisy_layers(start)]).mean(0) for _ in range(2)]
        clean = self.latest.index_select(0, nodes)
        first, second = (clean + (noisy - clean.detach()) for noisy in passes)
        return first, second

    def noisy_layers(self, layer: Tensor) -> Iterator[Tensor]:
        """From the first one without its noise."""
        for depth in range(self.layers):
            layer = self.graph.spread(layer) if depth else layer
            noise = self.epsilon * normalize(torch.rand(NOISE_VECTORS, layer.shape[1], device=layer.device))
            noise = noise.index_select(0, torch.randint(NOISE_VECTORS, (len(layer),), device=layer.device))
            yield (layer := layer + noise.mul_(layer.detach().sign()))
