"""The embarrassingly shallow autoencoder."""

from collections.abc import Callable

import torch
from pydantic import PositiveFloat
from scipy import sparse
from torch import Tensor

from robench import Batch, Model, Ratings, Recommender, TrainingData, edge_sum, require_memory, rows_per_chunk
from robench_plugins.recommenders.histories import Histories

RowsOfUsers = Callable[[Tensor], Tensor]


class Ease(Recommender):
    """Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", WWW 2019.

    With X the interactions and P = (X'X + ridge * I)^-1, the scores are X (I - P / diag P). Where there are fewer users
    than items, the same scores come from a users x users inverse, so memory grows with the square of the smaller side.
    """

    ridge: PositiveFloat = 300.0
    """The penalty on the item-to-item weights."""

    def step_elements(self, ratings: Ratings) -> int:
        return min(ratings.shape) ** 2

    def fit(self, data: TrainingData) -> Model:
        histories = Histories(data)
        by_items = data.train.n_items <= data.train.n_users
        product, diagonal = (self._through_items if by_items else self._through_users)(data, histories)

        def scores(users: Tensor) -> Tensor:
            result = product(users) / -diagonal
            result[histories.of(users)] += 1
            return result

        return Model(scores)

    def _through_items(self, data: TrainingData, histories: Histories) -> tuple[RowsOfUsers, Tensor]:
        """Rows of X P, and diag P."""
        inverse = self._inverse_gram(data.train.interactions().T, data)

        def product(users: Tensor) -> Tensor:
            owners, items = histories.of(users)
            return edge_sum(inverse.new_ones(len(items)), inverse, owners, items, len(users))

        return product, inverse.diagonal()

    def _through_users(self, data: TrainingData, histories: Histories) -> tuple[RowsOfUsers, Tensor]:
        """The same, from X P = (X X' + ridge * I)^-1 X and ridge * P = I - X'X P."""
        train = data.train
        inverse, ratings = self._inverse_gram(train.interactions(), data), Batch.of(train, data)
        ones = inverse.new_ones(len(train))

        def product(users: Tensor) -> Tensor:
            return edge_sum(ones, inverse[users].T, ratings.items, ratings.users, train.n_items).T

        leverage = inverse.new_zeros(train.n_items)
        for users in torch.arange(train.n_users, device=data.device).split(rows_per_chunk(train.n_items, data.device)):
            owners, items = histories.of(users)
            leverage.index_add_(0, items, product(users)[owners, items])
        return product, (1 - leverage) / self.ridge

    def _inverse_gram(self, rows: sparse.sparray, data: TrainingData) -> Tensor:
        size = rows.shape[0]
        require_memory(24 * size**2, f"ease, which inverts a {size:,} x {size:,} matrix,", data.device)
        gram = data.tensor((rows @ rows.T).toarray(), torch.float64)
        gram.diagonal().add_(self.ridge)
        return torch.cholesky_inverse(torch.linalg.cholesky(gram)).contiguous()
