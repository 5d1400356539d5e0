"""Self-supervised graph learning."""

from typing import Annotated, ClassVar, cast

from pydantic import Field
from torch import Tensor

from robench import Network, TrainingData
from robench_plugins.recommenders.graph.contrast import ContrastiveNetwork, ContrastiveRecommender
from robench_plugins.recommenders.graph.convolution import Graph
from robench_plugins.recommenders.graph.lightgcn import Convolved


class Sgl(ContrastiveRecommender):
    """Wu, Wang, Feng, He, Chen, Lian and Xie, "Self-supervised Graph Learning for Recommendation", SIGIR 2021.

    LightGCN, with a contrastive loss between two graphs that each lack some of the ratings.

    Departures:
    - Each step is a large one on all the ratings, as in `lightgcn`. The paper has `batch_size: 2048, learning_rate:
      0.001`.
    - A node is contrasted with the others in its group, as in SELFRec, and not with all users or all items.
    - Of the paper's three ways to make a view, only its best is offered: dropping edges.
    """

    tables_per_layer: ClassVar[int] = 3
    usual_contrast: ClassVar[float] = 0.0005

    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """Rho: the share of the ratings that a view lacks."""

    def build(self, data: TrainingData) -> Network:
        return ThinnedViews(self, data)


class ThinnedViews(Convolved, ContrastiveNetwork):
    def __init__(self, recipe: Sgl, data: TrainingData) -> None:
        super().__init__(recipe, data)
        self.dropout = recipe.dropout

    def views(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        table, graphs = self.table, [cast(Graph, self.graph).thinned(self.dropout) for _ in range(2)]
        first, second = (graph.mean(table, self.layers).index_select(0, nodes) for graph in graphs)
        return first, second
