"""A factorisation that stays fitted while its ratings change, and knows what each rating is worth to an attacker."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from robench import Batch, edge_dot, edge_sum

MOMENTUM = 0.5


@dataclass(frozen=True)
class Recipe:
    """The loss: weighted squared errors + unrated * (every score)^2 + the ridges. ``mf`` is the case unrated = 0."""

    dim: int
    ridge: float
    ridge_per_rating: float
    bias_ridge: float | None = None  # None for a model without the overall mean and the biases
    unrated: float = 0.0


@dataclass(frozen=True, eq=False)
class Side:
    """The users or the items. Two more columns carry the biases: (bias, 1) for users and (1, bias) for items."""

    table: Tensor
    adjoint: Tensor  # H^-1 g, for the Hessian H of half the loss and the gradient g of the attacker's gain
    free: Tensor  # 0 for the column that is constant
    stiffness: Tensor  # the fixed ridge, and the curvature of the ratings that are frozen
    pull: Tensor  # with the stiffness, the frozen ratings exert the force ``pull - stiffness * table``
    gram: Tensor  # of the rows that are left out, which still count as unrated

    @classmethod
    def of(cls, factors: Tensor, recipe: Recipe, constant: int) -> Self:
        table = torch.nn.functional.pad(factors, (0, 0 if recipe.bias_ridge is None else 2))
        free, stiffness = torch.ones_like(table[0]), torch.full_like(table, recipe.ridge)
        if recipe.bias_ridge is not None:
            table[:, constant], free[constant], stiffness[:, recipe.dim :] = 1, 0, recipe.bias_ridge
        zeros = torch.zeros_like(table)
        return cls(table, zeros, free, stiffness, zeros, table.new_zeros(len(free), len(free)))

    def keep(self, rows: Tensor) -> Self:
        table = self.table[rows]
        gram = self.gram + self.table.T @ self.table - table.T @ table
        return type(self)(table, self.adjoint[rows], self.free, self.stiffness[rows], self.pull[rows], gram)


@dataclass(frozen=True, eq=False)
class Surrogate:
    """An immutable fit. Ratings are in stars, and all 1 for a model that ranks."""

    recipe: Recipe
    users: Side
    items: Side
    ratings: Batch
    weights: Tensor
    frozen_sum: Tensor | float = 0.0
    frozen_count: int = 0

    @classmethod
    def untrained(cls, recipe: Recipe, ratings: Batch, shape: tuple[int, int]) -> Self:
        users, items = (0.1 * ratings.values.new_empty(size, recipe.dim).normal_() for size in shape)
        users[ratings.users.bincount(minlength=shape[0]) == 0] = 0
        sides = Side.of(users, recipe, constant=-1), Side.of(items, recipe, constant=-2)
        return cls(recipe, *sides, ratings, torch.ones_like(ratings.values))

    @property
    def _mass(self) -> Tensor:
        return (self.frozen_count + self.weights.sum()).clamp(min=1)

    @property
    def offset(self) -> Tensor | float:
        if self.recipe.bias_ridge is None:
            return 0.0
        return (self.frozen_sum + self.weights @ self.ratings.values) / self._mass

    def refit(self, sweeps: int) -> Self:
        """Alternate between the users and the items, by preconditioned steps with momentum."""
        halves, wanted = self._halves(), self.ratings.values - self.offset
        tables = [self.users.table, self.items.table]
        moves = [torch.zeros_like(table) for table in tables]
        for _ in range(sweeps):
            for this, half in enumerate(halves):
                own, other = tables[this], tables[1 - this]
                errors = wanted - half.dot(own, other)
                force = half.sum(errors, other).add_(half.side.pull).addcmul_(half.ridge, own, value=-1)
                if self.recipe.unrated:
                    force -= own @ half.unrated_gram(other)
                moves[this].mul_(MOMENTUM).addcmul_(half.step(other), force)
                tables[this] = own + moves[this]
        return replace(self, users=replace(self.users, table=tables[0]), items=replace(self.items, table=tables[1]))

    def trace(self, gradients: tuple[Tensor, ...], sweeps: int, damping: float) -> Self:
        """Move the adjoints toward H^-1 ``gradients``. Damping keeps that stable where the fit is not yet a minimum."""
        halves, tables = self._halves(), (self.users.table, self.items.table)
        errors = self.ratings.values - self.offset - halves[0].dot(*tables)
        steps = [half.step(other) for half, other in zip(halves, tables[::-1], strict=True)]
        adjoints = [self.users.adjoint, self.items.adjoint]
        moves = [torch.zeros_like(table) for table in tables]
        shifts = [halves[0].dot(adjoints[0], tables[1]), halves[1].dot(adjoints[1], tables[0])]
        for _ in range(sweeps):
            for this, half in enumerate(halves):
                own, other, other_adjoint = adjoints[this], tables[1 - this], adjoints[1 - this]
                force = half.sum(errors, other_adjoint).sub_(half.sum(shifts[0] + shifts[1], other))
                force.add_(gradients[this]).addcmul_(half.ridge, own, value=-1)
                if self.recipe.unrated:
                    cross = self.recipe.unrated * other.T @ other_adjoint
                    force -= own @ half.unrated_gram(other) + tables[this] @ (cross + cross.T)
                moves[this].mul_(MOMENTUM).addcmul_(steps[this], force).sub_(own, alpha=damping)
                adjoints[this] = own + moves[this]
                shifts[this] = half.dot(adjoints[this], other)
        users, items = replace(self.users, adjoint=adjoints[0]), replace(self.items, adjoint=adjoints[1])
        return replace(self, users=users, items=items)

    def worth(self, users: Tensor, items: Tensor, by_offset: Tensor) -> tuple[Tensor, Tensor]:
        """The gain's derivative by the weight of a rating r of each pair, present or not, is ``base + slope * r``.

        ``by_offset`` is the gain's direct derivative by the overall mean.
        """
        slope, dim = self._shift(users, items), self.recipe.dim
        base = -slope * (self.offset + edge_dot(self.users.table, self.items.table, users, items))
        for side, rows in ((self.users, users), (self.items, items)):
            base -= self.recipe.ridge_per_rating * (side.table * side.adjoint)[:, :dim].sum(1)[rows]
        if self.recipe.bias_ridge is None:
            return base, slope
        # Every rating also moves the overall mean.
        shifts = self.weights @ self._shift(self.ratings.users, self.ratings.items)
        by_mean = (by_offset - shifts) / self._mass
        return base - by_mean * self.offset, slope + by_mean

    def narrowed(self, live: Tensor, users: Tensor, items: Tensor) -> Self:
        """Keep the ratings in a mask and these rising rows. The other ratings become springs, at rest in this fit."""
        frozen = replace(self, weights=self.weights * ~live)
        tables = self.users.table, self.items.table
        halves = frozen._halves()
        errors = self.ratings.values - self.offset - halves[0].dot(*tables)
        sides = []
        for half, own, other, rows in zip(halves, tables, tables[::-1], (users, items), strict=True):
            springs = half.sum(torch.ones_like(errors), other.square())
            pull = half.side.pull + half.sum(errors, other) + springs * own
            sides.append(replace(half.side, stiffness=half.ridge + springs, pull=pull).keep(rows))
        kept = Batch(*(column[live] for column in self.ratings))
        kept = Batch(torch.searchsorted(users, kept.users), torch.searchsorted(items, kept.items), kept.values)
        total = frozen.weights @ self.ratings.values
        return type(self)(self.recipe, sides[0], sides[1], kept, self.weights[live], total, len(live) - len(kept.users))

    def _shift(self, users: Tensor, items: Tensor) -> Tensor:
        by_users = edge_dot(self.users.adjoint, self.items.table, users, items)
        return by_users + edge_dot(self.users.table, self.items.adjoint, users, items)

    def _halves(self) -> tuple["_Half", "_Half"]:
        users, items, _ = self.ratings
        return _Half(self, self.users, self.items, users, items), _Half(self, self.items, self.users, items, users)


class _Half:
    """The ratings as one side sees them."""

    def __init__(self, fit: Surrogate, side: Side, opposite: Side, rows: Tensor, columns: Tensor) -> None:
        self.recipe, self.weights = fit.recipe, fit.weights
        self.side, self.opposite, self.rows, self.columns = side, opposite, rows, columns
        self.counts = self._total(self.weights)
        self.is_factor = (torch.arange(len(side.free), device=rows.device) < self.recipe.dim).to(side.free.dtype)
        self.ridge = side.stiffness.addr(self.counts, self.is_factor, alpha=self.recipe.ridge_per_rating)

    def dot(self, own: Tensor, other: Tensor) -> Tensor:
        return edge_dot(own, other, self.rows, self.columns)

    def sum(self, values: Tensor, other: Tensor) -> Tensor:
        return edge_sum(self.weights * values, other, self.rows, self.columns, len(self.counts))

    def unrated_gram(self, other: Tensor) -> Tensor:
        return self.recipe.unrated * (self.opposite.gram + other.T @ other)

    def step(self, other: Tensor) -> Tensor:
        """One over a bound on each row's curvature: the trace for its factors, and the exact value for its bias."""
        trace = self._total(self.weights * (other.square() @ self.is_factor).index_select(0, self.columns))
        if self.recipe.unrated:
            trace += self.unrated_gram(other).norm()
        curvature = self.ridge.addr(trace + 1e-3, self.is_factor).addr_(self.counts + 1e-3, 1 - self.is_factor)
        return self.side.free / curvature

    def _total(self, values: Tensor) -> Tensor:
        return values.new_zeros(len(self.side.table)).scatter_add_(0, self.rows, values)
