"""Weighted matrix factorisation of interactions."""

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from robench import Batch, Model, Ratings, Recommender, TrainingData, edge_dot, edge_sum, require_memory, seeded


class Ials(Recommender):
    """Hu, Koren and Volinsky, "Collaborative Filtering for Implicit Feedback Datasets", ICDM 2008.

    Minimises Eq. 3: the sum over all pairs of (1 + alpha * x) * (x - p . q)^2, plus ridge * (|P|^2 + |Q|^2), where x is
    1 for a rated pair and 0 otherwise. Eqs. 4 and 5 are solved by a few steps of conjugate gradients from the last
    solution, as in Takacs, Pilaszy and Tikk, RecSys 2011. Here they are preconditioned, so fewer steps are needed.
    """

    dim: PositiveInt = 32
    """The number of factors."""
    alpha: NonNegativeFloat = 1.5
    """The extra confidence in a rated pair."""
    ridge: PositiveFloat = 30.0
    """The penalty on each vector of factors."""
    sweeps: PositiveInt = 15
    """How often the users and then the items are solved for."""
    solver_steps: PositiveInt = 1
    """Steps of conjugate gradients in each solve. At most `dim` make it exact."""

    def step_elements(self, ratings: Ratings) -> int:
        return self.dim * len(ratings)

    def fit(self, data: TrainingData) -> Model:
        user_factors, item_factors = self.factors(data)
        return Model(lambda users: user_factors[users] @ item_factors.T)

    def factors(self, data: TrainingData) -> tuple[Tensor, Tensor]:
        train = data.train
        require_memory(32 * self.dim * (sum(train.shape) + self.dim), f"ials with dim {self.dim}", data.device)
        users, items, _ = Batch.of(train, data)
        with seeded(data.seed, data.device):
            item_factors = 0.1 * torch.randn(train.n_items, self.dim, device=data.device)
        user_factors, predictions = item_factors.new_zeros(train.n_users, self.dim), item_factors.new_zeros(len(train))
        for _ in range(self.sweeps):
            self._improve(user_factors, item_factors, users, items, predictions)
            self._improve(item_factors, user_factors, items, users, predictions)
        return user_factors, item_factors

    def _improve(self, own: Tensor, other: Tensor, rows: Tensor, columns: Tensor, predictions: Tensor) -> None:
        """Move all of `own` towards Eq. 4, in place, and keep `predictions` equal to the rated pairs' scores."""
        # Every row's system is this matrix plus a term for the row's ratings, so its inverse preconditions them all.
        shared = other.T @ other + self.ridge * torch.eye(self.dim, device=own.device)
        inverse = torch.linalg.inv_ex(shared).inverse
        residual = edge_sum(1 + self.alpha - self.alpha * predictions, other, rows, columns, len(own)) - own @ shared
        direction = residual @ inverse
        size = _row_dots(residual, direction)
        for remaining in reversed(range(self.solver_steps)):
            change, image = edge_dot(direction, other, rows, columns), direction @ shared
            curvature = _row_dots(direction, image).index_add_(0, rows, change.square(), alpha=self.alpha)
            step = size / curvature.clamp_(min=1e-30)
            own.addcmul_(step[:, None], direction)
            predictions.addcmul_(step.index_select(0, rows), change)
            if remaining:
                residual -= step[:, None] * (image + self.alpha * edge_sum(change, other, rows, columns, len(own)))
                preconditioned = residual @ inverse
                previous, size = size, _row_dots(residual, preconditioned)
                direction = preconditioned + (size / previous.clamp_(min=1e-30))[:, None] * direction


def _row_dots(left: Tensor, right: Tensor) -> Tensor:
    return (left * right).sum(1)
