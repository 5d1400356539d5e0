"""A recommender's scores as a differentiable function of the fake users' ratings."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import torch
from torch import Tensor

Items = Tensor | slice  # either indexes a table
ALL = slice(None)


class SoftRatings(NamedTuple):
    """All ratings of the fake users, who follow the real ones. A pair may occur with several values."""

    n_real: int  # users
    users: Tensor
    items: Tensor
    values: Tensor
    weights: Tensor  # 1 counts as a rating and 0 as none. The gradient there says what the rating would be worth
    levels: Tensor | None = None  # per rating, the probability of each level, for models that embed the levels

    def present(self) -> Self:
        """Without the gradients, and without the ratings that do not count."""
        counted = self.weights != 0
        return type(self)(self.n_real, *(None if column is None else column.detach()[counted] for column in self[1:]))  # type: ignore[arg-type]

    def dense(self, n_users: int, columns: Tensor) -> Tensor:
        """The weights, of shape (fake users, columns). The columns are rising items, and include all of theirs."""
        table = self.weights.new_zeros(n_users - self.n_real, len(columns))
        at = self.users - self.n_real, torch.searchsorted(columns, self.items)
        return table.index_put(at, self.weights, accumulate=True)


class Hypergradient(NamedTuple):
    """How to differentiate through training. A closed form needs none of this."""

    steps: int = 8
    """Steps of training on the soft ratings in each call, from where the last call ended."""
    unrolled: bool = False
    """Differentiate through those steps. Otherwise the fit is taken for a minimum, and differentiated implicitly."""
    solver_steps: int = 5
    """Steps of conjugate gradients for the implicit gradient, from the last call's solution."""
    damping: float = 1.0
    """Added to the diagonal of the summed loss's Hessian there."""


class WhiteBox(ABC):
    """The attacker's own copy of a system. It keeps itself fitted while the fake ratings change."""

    @abstractmethod
    def scores(self, fakes: SoftRatings, users: Tensor, items: Items = ALL) -> Tensor:
        """These users' scores for these items if the fakes rated so, differentiable in the weights and the values."""
