"""Linear graph convolution over the interactions."""

from torch import Tensor

from robench import Network, TrainingData
from robench_plugins.recommenders.graph.base import GraphNetwork, GraphRecommender


class LightGcn(GraphRecommender):
    """He, Deng, Wang, Li, Zhang and Wang, "LightGCN: Simplifying and Powering Graph Convolution Network for
    Recommendation", SIGIR 2020.

    Every step convolves the whole graph, whatever its batch. So by default each step is a large one on all the ratings,
    where the paper takes many small ones: `batch_size: 1024, learning_rate: 0.001`.
    """

    def build(self, data: TrainingData) -> Network:
        return Convolved(self, data)


class Convolved(GraphNetwork):
    spread = 0.1

    def propagate(self, table: Tensor) -> Tensor:
        return self.graph.mean(table, self.layers)  # Eqs. 3 and 4
