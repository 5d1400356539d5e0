"""The compiled loops behind ``edges``."""

import numpy as np

from robench.compiling import compiled

kernel = compiled(fastmath={"reassoc", "contract"})


@kernel
def dot_kernel(left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    if left.shape[1] != right.shape[1] or len(rows) != len(columns):
        raise ValueError("edge_dot got shapes that do not match")
    for edge in range(len(rows)):
        row, column = np.uint64(rows[edge]), np.uint64(columns[edge])
        if row >= len(left) or column >= len(right):
            raise IndexError("an edge points outside its table")
        total = left.dtype.type(0)
        for k in range(left.shape[1]):
            total += left[row, k] * right[column, k]
        out[edge] = total


@kernel
def sum_kernel(weights: np.ndarray, source: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    if not len(weights) == len(rows) == len(columns):
        raise ValueError("edge_sum got shapes that do not match")
    for edge in range(len(rows)):
        row, column, weight = np.uint64(rows[edge]), np.uint64(columns[edge]), weights[edge]
        if row >= len(out) or column >= len(source):
            raise IndexError("an edge points outside its table")
        for k in range(source.shape[1]):
            out[row, k] += weight * source[column, k]
