"""Extremely simple graph contrastive learning."""

from typing import Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator
from torch import Tensor

from robench import Network, TrainingData
from robench_plugins.recommenders.graph.simgcl import NoisyViews, SimGcl


class XSimGcl(SimGcl):
    """Yu, Xia, Chen, Cui, Nguyen and Yin, "XSimGCL: Towards Extremely Simple Graph Contrastive Learning for
    Recommendation", TKDE 2023.

    `simgcl` with one noisy pass, which serves the pairwise loss too. Its final vectors are contrasted with one of its
    own layers. The departures are those of `simgcl`.
    """

    temperature: PositiveFloat = 0.15
    epsilon: NonNegativeFloat = 0.2
    contrasted_layer: PositiveInt = 1
    """The layer that is the second view."""

    @model_validator(mode="after")
    def _has_that_layer(self) -> Self:
        if self.contrasted_layer > self.layers:
            raise ValueError(f"contrasted_layer must be one of the {self.layers} layer(s)")
        return self

    def build(self, data: TrainingData) -> Network:
        return LayerViews(self, data)


class LayerViews(NoisyViews):
    def __init__(self, recipe: XSimGcl, data: TrainingData) -> None:
        super().__init__(recipe, data)
        self.contrasted_layer = recipe.contrasted_layer

    def propagate(self, table: Tensor) -> Tensor:
        if not self.training:
            return super().propagate(table)
        layers = list(self.noisy_layers(self.graph.spread(table)))
        self.latest, self.layer = sum(layers[1:], layers[0]) / self.layers, layers[self.contrasted_layer - 1]
        return self.latest

    def views(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        return self.latest.index_select(0, nodes), self.layer.index_select(0, nodes)
