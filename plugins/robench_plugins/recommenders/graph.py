"""Convolution over the graph of users and items."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from robench import TrainingData, edge_sum


class Graph:
    """The normalised adjacency matrix over the users and then the items."""

    def __init__(self, data: TrainingData, layers: int) -> None:
        train, self.layers = data.train, layers
        weights = train.matrix((train.user_counts[train.users] * train.item_counts[train.items]) ** -0.5)
        matrix = sparse.block_array([[None, weights], [weights.T, None]], format="csr")
        self.neighbours, self.starts = data.tensor(matrix.indices), data.tensor(matrix.indptr[:-1])
        self.weights, self.degrees = (
            data.tensor(each, torch.float32) for each in (matrix.data, np.diff(matrix.indptr))
        )

    def spread(self, layer: Tensor) -> Tensor:
        return embedding_bag(self.neighbours, layer, self.starts, mode="sum", per_sample_weights=self.weights)

    def convolve(self, layer: Tensor) -> Tensor:
        total = layer.clone()
        for _ in range(self.layers):
            layer = self.spread(layer)
            total += layer  # Eqs. 3 and 4 of LightGCN
        return total.div_(self.layers + 1)


class SoftGraph:
    """A graph in which some edges have changed their weights, differentiable in that change."""

    def __init__(self, graph: Graph, users: Tensor, items: Tensor, change: Tensor) -> None:
        self.graph, self.rows, self.columns = graph, torch.cat([users, items]), torch.cat([items, users])
        scales = graph.degrees.index_add(0, self.rows, change.repeat(2)).clamp(min=1).rsqrt()
        self.rescaling = (scales * graph.degrees.sqrt())[:, None]
        self.weights = (change * scales.index_select(0, users) * scales.index_select(0, items)).repeat(2)
        self.last: tuple[Tensor, Tensor, Tensor] | None = None

    def convolve(self, users: Tensor, items: Tensor) -> Tensor:
        """The real examples and the fakes' ask about the same factors, so the last result is kept."""
        if not self.last or self.last[0] is not users or self.last[1] is not items:
            total = layer = torch.cat([users, items])
            for _ in range(self.graph.layers):
                changed = edge_sum(self.weights, layer, self.rows, self.columns, len(layer))
                layer = changed.addcmul(self.rescaling, Symmetric.apply(self.rescaling * layer, self.graph.spread))
                total = total + layer
            self.last = users, items, total / (self.graph.layers + 1)
        return self.last[2]


class Symmetric(torch.autograd.Function):
    """A linear map that is symmetric is its own derivative, so nothing has to be kept."""

    @staticmethod
    def forward(ctx: Any, nodes: Tensor, times: Callable[[Tensor], Tensor]) -> Tensor:
        ctx.times = times
        return times(nodes.detach().contiguous())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return Symmetric.apply(gradient, ctx.times), None
