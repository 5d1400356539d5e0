"""Two operations over the edges of a bipartite graph that never form an (edges x dim) tensor.

Each is the other's derivative, so both can be differentiated any number of times, as meta-gradients need.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from robench.devices import rows_per_chunk


def edge_dot(left: Tensor, right: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """``(left[rows] * right[columns]).sum(1)``."""
    return _EdgeDot.apply(left, right, rows, columns)


def edge_sum(weights: Tensor, source: Tensor, rows: Tensor, columns: Tensor, n_rows: int) -> Tensor:
    """Row ``r`` is the sum of ``weights[e] * source[columns[e]]`` over the edges with ``rows[e] == r``."""
    return _EdgeSum.apply(weights, source, rows, columns, n_rows)


def _arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def _in_chunks(table: Tensor, *per_edge: Tensor) -> Iterator[tuple[Tensor, ...]]:
    size = rows_per_chunk(table.shape[1], table.device)
    return zip(*(column.split(size) for column in per_edge), strict=True)


class _EdgeDot(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        ctx.save_for_backward(left, right, rows, columns)
        if left.device.type != "cpu":
            return torch.cat([(left[row] * right[column]).sum(1) for row, column in _in_chunks(left, rows, columns)])
        from robench.training.edge_kernels import dot_kernel  # numba is slow to import

        result = left.new_empty(len(rows))
        dot_kernel(*_arrays(left, right, rows, columns, result))
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        left, right, rows, columns = ctx.saved_tensors
        by_left = edge_sum(gradient, right, rows, columns, len(left)) if ctx.needs_input_grad[0] else None
        by_right = edge_sum(gradient, left, columns, rows, len(right)) if ctx.needs_input_grad[1] else None
        return by_left, by_right, None, None


class _EdgeSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, source: Tensor, rows: Tensor, columns: Tensor, n_rows: int) -> Tensor:
        ctx.save_for_backward(weights, source, rows, columns)
        result = source.new_zeros(n_rows, source.shape[1])
        if source.device.type != "cpu":
            for weight, row, column in _in_chunks(source, weights, rows, columns):
                result.index_add_(0, row, source[column].mul_(weight[:, None]))
            return result
        from robench.training.edge_kernels import sum_kernel

        sum_kernel(*_arrays(weights, source, rows, columns, result))
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weights, source, rows, columns = ctx.saved_tensors
        by_weights = edge_dot(gradient, source, rows, columns) if ctx.needs_input_grad[0] else None
        by_source = edge_sum(weights, gradient, columns, rows, len(source)) if ctx.needs_input_grad[1] else None
        return by_weights, by_source, None, None, None
