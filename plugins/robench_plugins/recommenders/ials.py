"""Weighted matrix factorisation of interactions."""

from typing import Any, cast

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from robench import (
    ALL,
    Batch,
    Hypergradient,
    Items,
    Model,
    Ratings,
    Recommender,
    Schedule,
    SoftRatings,
    TrainingData,
    WhiteBox,
    edge_dot,
    edge_sum,
    require_memory,
    seeded,
)
from robench_plugins.recommenders.density import audience_share


class Ials(Recommender):
    """Hu, Koren and Volinsky, "Collaborative Filtering for Implicit Feedback Datasets", ICDM 2008.

    Minimises Eq. 3: the sum over all pairs of (1 + alpha * x) * (x - p . q)^2, plus ridge * (|P|^2 + |Q|^2), where x is
    1 for a rated pair and 0 otherwise. Eqs. 4 and 5 are solved by a few steps of conjugate gradients from the last
    solution, as in Takacs, Pilaszy and Tikk, RecSys 2011. Here they are preconditioned, so fewer steps are needed.
    """

    dim: PositiveInt = 64
    """The number of factors."""
    alpha: NonNegativeFloat | None = None
    """The extra confidence in a rated pair. Null suits it to the log."""
    ridge: PositiveFloat = 30.0
    """The penalty on each vector of factors."""
    sweeps: PositiveInt | None = None
    """How often the users and then the items are solved for. Null stops on validation data, or else makes 15."""
    solver_steps: PositiveInt = 1
    """Steps of conjugate gradients in each solve. At most `dim` make it exact."""

    def step_elements(self, ratings: Ratings) -> int:
        return self.dim * len(ratings)

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        return {"sweeps": 15, "alpha": 1.4 / audience_share(ratings) ** 0.5}

    def fit(self, data: TrainingData) -> Model:
        train, alpha = data.train, cast(float, self.suited_to(data.train).alpha)
        require_memory(36 * self.dim * (sum(train.shape) + self.dim), f"ials with dim {self.dim}", data.device)
        users, items, _ = Batch.of(train, data)
        with seeded(data.seed, data.device):
            item_factors = 0.01 * torch.rand(train.n_items, self.dim, device=data.device)  # positive ones settle sooner
        user_factors = item_factors.new_zeros(train.n_users, self.dim)
        weights = {"users": user_factors, "items": item_factors}

        def scores(users: Tensor) -> Tensor:
            return user_factors[users] @ item_factors.T

        schedule = Schedule.of(self, "sweeps", data, scores, weights, cools=False)
        predictions = edge_dot(user_factors, item_factors, users, items)
        while not schedule.done:
            self._improve(user_factors, item_factors, users, items, predictions, alpha)
            self._improve(item_factors, user_factors, items, users, predictions, alpha)
            schedule.advance()
        return Model(scores, weights=weights)

    def white_box(self, data: TrainingData, model: Model, n_real: int, method: Hypergradient) -> WhiteBox:
        return UnrolledSweeps(self.suited_to(data.train), data, model, n_real, method.steps)

    def _improve(
        self, own: Tensor, other: Tensor, rows: Tensor, columns: Tensor, predictions: Tensor, alpha: float
    ) -> None:
        """Move all of `own` towards Eq. 4, in place, and keep `predictions` equal to the rated pairs' scores."""
        # Every row's system is this matrix plus a term for the row's ratings, so its inverse preconditions them all.
        shared = other.T @ other + self.ridge * torch.eye(self.dim, device=own.device)
        inverse = torch.linalg.inv_ex(shared).inverse
        pull = edge_sum(1 + alpha - alpha * predictions, other, rows, columns, len(own))
        direction = torch.addmm(own, pull, inverse, beta=-1)
        residual = image = torch.mm(direction, shared, out=pull)
        size = plain_curvature = _row_dots(direction, image)
        for remaining in reversed(range(self.solver_steps)):
            change = edge_dot(direction, other, rows, columns)
            curvature = plain_curvature.index_add(0, rows, change.square(), alpha=alpha)
            step = size / curvature.clamp_(min=1e-30)
            own.addcmul_(step[:, None], direction)
            predictions.addcmul_(step.index_select(0, rows), change)
            if remaining:
                residual = residual - step[:, None] * (image + alpha * edge_sum(change, other, rows, columns, len(own)))
                preconditioned = residual @ inverse
                previous, size = size, _row_dots(residual, preconditioned)
                direction = preconditioned + (size / previous.clamp_(min=1e-30))[:, None] * direction
                image = direction @ shared
                plain_curvature = _row_dots(direction, image)


class UnrolledSweeps(WhiteBox):
    """Sweeps of one preconditioned step each. A rating's confidence is differentiated too."""

    def __init__(self, recipe: Ials, data: TrainingData, model: Model, n_real: int, sweeps: int) -> None:
        weights = model.weights or recipe.fit(data).weights
        assert weights and recipe.alpha is not None
        self.alpha, self.ridge, self.sweeps = recipe.alpha, recipe.ridge, sweeps
        self.users, self.items = weights["users"], weights["items"]
        self.real = Batch.of(data.train.select(data.train.users < n_real), data)

    def scores(self, fakes: SoftRatings, users: Tensor, items: Items = ALL) -> Tensor:
        raters, rated = torch.cat([self.real.users, fakes.users]), torch.cat([self.real.items, fakes.items])
        counts = torch.cat([torch.ones_like(self.real.values), fakes.weights])
        require_memory(32 * self.sweeps * len(counts), "the gradient of ials", counts.device)

        def moved(table: Tensor, other: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
            pull = counts * (1 + self.alpha - self.alpha * edge_dot(table, other, rows, columns))
            inverse = torch.linalg.inv(other.T @ other + self.ridge * torch.eye(other.shape[1], device=other.device))
            with torch.no_grad():  # a row's curvature is 1 to 1 + alpha * its ratings' leverage times the shared one
                leverage = edge_sum(counts, _row_dots(other @ inverse, other)[:, None], rows, columns, len(table))
            solution = edge_sum(pull, other, rows, columns, len(table)) @ inverse
            return table.lerp(solution, 2 / (2 + self.alpha * leverage.clamp(max=1)))

        of_users, of_items = self.users, self.items
        for _ in range(self.sweeps):
            of_users = moved(of_users, of_items, raters, rated)
            of_items = moved(of_items, of_users, rated, raters)
        self.users, self.items = of_users.detach(), of_items.detach()
        return of_users[users] @ of_items[items].T


def _row_dots(left: Tensor, right: Tensor) -> Tensor:
    each = torch.arange(len(left), device=left.device)
    return edge_dot(left, right, each, each)
