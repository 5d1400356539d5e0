"""Convolution over the graph of users and items."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from robench import TrainingData, edge_sum


class Graph:
    """The adjacency matrix A over the users and then the items, with entries 1 / sqrt(both degrees)."""

    def __init__(self, data: TrainingData) -> None:
        train = data.train
        weights = train.matrix((train.user_counts[train.users] * train.item_counts[train.items]) ** -0.5)
        matrix = sparse.block_array([[None, weights], [weights.T, None]], format="csr")
        self.neighbours, self.starts = data.tensor(matrix.indices), data.tensor(matrix.indptr[:-1])
        self.weights, self.degrees = (
            data.tensor(each, torch.float32) for each in (matrix.data, np.diff(matrix.indptr))
        )

    def spread(self, layer: Tensor) -> Tensor:
        """A times the layer."""
        return _Symmetric.apply(layer, self._times)

    def mean(self, table: Tensor, layers: int, *, with_table: bool = True) -> Tensor:
        """Of the table spread once, twice and so on."""
        return _Symmetric.apply(table, lambda each: _mean_of_layers(self._times, each, layers, with_table))

    def thinned(self, dropout: float) -> Self:
        """Without a random share of the ratings, and normalised by the degrees that are left."""
        rows, by_item = self._entries
        kept = torch.rand(len(by_item), device=rows.device) >= dropout
        kept, view = torch.cat([kept, kept[by_item]]).to(self.weights), copy(self)
        view.degrees = torch.zeros_like(self.degrees).index_add_(0, rows, kept)
        scales = view.degrees.clamp(min=1).rsqrt()
        view.weights = kept * scales.index_select(0, rows) * scales.index_select(0, self.neighbours)
        return view

    @cached_property
    def _entries(self) -> tuple[Tensor, Tensor]:
        """Each entry's row. The users' rows hold the ratings in the log's order, and the items' in this other one."""
        of_users = self.neighbours[: len(self.neighbours) // 2]
        return torch.repeat_interleave(self.degrees.long()), of_users.argsort(stable=True)

    def _times(self, layer: Tensor) -> Tensor:
        return embedding_bag(self.neighbours, layer, self.starts, mode="sum", per_sample_weights=self.weights)


class SoftGraph:
    """A graph in which some edges have changed their weights, differentiable in that change."""

    def __init__(self, graph: Graph, users: Tensor, items: Tensor, change: Tensor) -> None:
        self.graph, self.rows, self.columns = graph, torch.cat([users, items]), torch.cat([items, users])
        self.degrees = graph.degrees.index_add(0, self.rows, change.repeat(2))
        scales = self.degrees.clamp(min=1).rsqrt()
        self.rescaling = (scales * graph.degrees.sqrt())[:, None]
        self.weights = (change * scales.index_select(0, users) * scales.index_select(0, items)).repeat(2)

    def spread(self, layer: Tensor) -> Tensor:
        changed = edge_sum(self.weights, layer, self.rows, self.columns, len(layer))
        return changed.addcmul(self.rescaling, self.graph.spread(self.rescaling * layer))

    def mean(self, table: Tensor, layers: int, *, with_table: bool = True) -> Tensor:
        return _mean_of_layers(self.spread, table, layers, with_table)


def _mean_of_layers(spread: Callable[[Tensor], Tensor], layer: Tensor, layers: int, with_table: bool) -> Tensor:
    total = layer.clone() if with_table else torch.zeros_like(layer)
    for _ in range(layers):
        layer = spread(layer)
        total += layer
    return total.div_(layers + with_table)


class _Symmetric(torch.autograd.Function):
    """A linear map that is symmetric is its own derivative, so nothing has to be kept."""

    @staticmethod
    def forward(ctx: Any, nodes: Tensor, times: Callable[[Tensor], Tensor]) -> Tensor:
        ctx.times = times
        return times(nodes.detach().contiguous())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _Symmetric.apply(gradient, ctx.times), None
