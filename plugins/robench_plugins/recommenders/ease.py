"""The embarrassingly shallow autoencoder."""

from typing import Any, ClassVar, cast

import numpy as np
import torch
from pydantic import PositiveFloat
from scipy import sparse
from torch import Tensor

from robench import (
    ALL,
    Batch,
    Hypergradient,
    Items,
    Model,
    Ratings,
    Recommender,
    SoftRatings,
    TrainingData,
    WhiteBox,
    edge_sum,
    require_memory,
    rows_per_chunk,
)
from robench_plugins.recommenders.closed_forms import Remembered, columns_of
from robench_plugins.recommenders.density import audience, per_user
from robench_plugins.recommenders.histories import Histories

MOST_IN_DOUBLES = 8192  # a larger matrix is inverted in single precision, in half the time and memory


class Ease(Recommender):
    """Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", WWW 2019.

    With X the interactions and P = (X'X + ridge * I)^-1, the scores are X (I - P / diag P). Where there are fewer users
    than items, the same scores come from a users x users inverse, so memory grows with the square of the smaller side.
    """

    closed_form: ClassVar[bool] = True

    ridge: PositiveFloat | None = None
    """The penalty on the item-to-item weights. Null suits it to the log."""

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        return {"ridge": 3 * (per_user(ratings) * audience(ratings)) ** 0.5}

    def step_elements(self, ratings: Ratings) -> int:
        return min(ratings.shape) ** 2

    def fit(self, data: TrainingData) -> Model:
        inverse = Inverse(data, cast(float, self.suited_to(data.train).ridge))

        def scores(users: Tensor) -> Tensor:
            result = inverse.of_users(users) / -inverse.diagonal
            result[inverse.histories.of(users)] += 1
            return result

        return Model(scores)

    def white_box(self, data: TrainingData, model: Model, n_real: int, method: Hypergradient) -> WhiteBox:
        real = data.without_users(np.arange(data.train.n_users) >= n_real)
        return LowRankUpdate(Inverse(real, cast(float, self.suited_to(data.train).ridge)))


class Inverse:
    """P, or if there are fewer users (X X' + ridge * I)^-1. X P is that times X, and ridge * P = I - X'X P."""

    def __init__(self, data: TrainingData, ridge: float) -> None:
        train, self.ridge, self.histories = data.train, ridge, Histories(data)
        self.n_users, self.n_items = train.shape
        self.by_items, self.ratings = self.n_items <= self.n_users, Batch.of(train, data)
        self.matrix = _inverse_gram(train.interactions().T if self.by_items else train.interactions(), ridge, data)
        self.ones = self.matrix.new_ones(len(train))
        self.diagonal = self.matrix.diagonal() if self.by_items else self._diagonal_through_users()

    def of_users(self, users: Tensor) -> Tensor:
        """Rows of X P."""
        if not self.by_items:
            return self._times_interactions(self.matrix[users])
        owners, items = self.histories.of(users)
        return edge_sum(self.ones[: len(items)], self.matrix, owners, items, len(users))

    def of_items(self, items: Tensor) -> Tensor:
        """Rows of P."""
        if self.by_items:
            return self.matrix[items]
        raters = self.histories.table(torch.arange(self.n_users, device=items.device), items).T.to(self.matrix)
        rows = -self._times_interactions(raters @ self.matrix)
        rows[torch.arange(len(items), device=items.device), items] += 1
        return rows / self.ridge

    def _times_interactions(self, rows: Tensor) -> Tensor:
        return edge_sum(self.ones, rows.T, self.ratings.items, self.ratings.users, self.n_items).T

    def _diagonal_through_users(self) -> Tensor:
        leverage, device = self.matrix.new_zeros(self.n_items), self.matrix.device
        for users in torch.arange(self.n_users, device=device).split(rows_per_chunk(self.n_items, device)):
            owners, items = self.histories.of(users)
            leverage.index_add_(0, items, self.of_users(users)[owners, items])
        return (1 - leverage) / self.ridge


class LowRankUpdate(WhiteBox):
    """Fakes F turn P into P - A'M, with A = F P and M = (I + A F')^-1 A (Woodbury). So nothing is refitted."""

    def __init__(self, clean: Inverse) -> None:
        self.clean, self.blocks = clean, Remembered(self._blocks)

    def scores(self, fakes: SoftRatings, users: Tensor, items: Items = ALL) -> Tensor:
        columns, asked = columns_of(fakes, items, self.clean.n_items)
        inverse, products = self.blocks(columns)
        dense, product = fakes.dense(self.clean.n_users, columns), products[users]
        moved = dense @ inverse
        overlaps = torch.eye(len(dense), device=dense.device) + moved @ dense.T
        update = torch.linalg.solve(overlaps, moved := moved.index_select(1, asked))
        diagonal = inverse.diagonal()[asked] - (moved * update).sum(0)
        rated = self.clean.histories.table(users, columns[asked])
        return rated + (product @ dense.T @ update - product.index_select(1, asked)) / diagonal

    def _blocks(self, columns: Tensor) -> tuple[Tensor, Tensor]:
        """Of P and of X P."""
        clean = self.clean
        require_memory(8 * len(columns) * (len(columns) + clean.n_users), "the gradient of ease", columns.device)
        inverse, products = [], []
        for part in columns.split(rows_per_chunk(clean.n_items + clean.n_users, columns.device)):
            inverse.append((rows := clean.of_items(part))[:, columns].float())
            products.append(edge_sum(clean.ones, rows.T, *clean.ratings[:2], clean.n_users).float())
        return torch.cat(inverse), torch.cat(products, 1)


def _inverse_gram(rows: sparse.sparray, ridge: float, data: TrainingData) -> Tensor:
    size, rows = rows.shape[0], sparse.csr_array(rows)
    dtype = torch.float64 if size <= MOST_IN_DOUBLES else torch.float32
    require_memory(2.2 * dtype.itemsize * size**2, f"ease, which inverts a {size:,} x {size:,} matrix,", data.device)
    matrix, columns, chunk = torch.empty(size, size, dtype=dtype, device=data.device), rows.T.tocsr(), 1024
    for first in range(0, size, chunk):
        matrix[first : first + chunk] = data.tensor((rows[first : first + chunk] @ columns).toarray())
    matrix.diagonal().add_(ridge)
    matrix = torch.linalg.cholesky(matrix)
    return torch.cholesky_inverse(matrix).T.contiguous()  # symmetric, and stored by columns
