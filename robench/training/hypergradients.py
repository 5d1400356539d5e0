"""Differentiating any gradient-trained network through its training, by unrolling or implicitly."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from robench.contracts.white_box import ALL, Hypergradient, Items, SoftRatings, WhiteBox
from robench.training.soft_loss import SoftLoss

MOMENTUM = 0.75
FORGETTING = 0.8  # of the estimated curvature, per call
FIRST_PROBES = 4
FIRST_STEPS = 3  # times the usual number, for the fit to settle on the first soft ratings


class TrainedWhiteBox(WhiteBox):
    """Training goes on by gradient descent with a step size for each row of a table. One for all is too slow."""

    def __init__(self, loss: SoftLoss, method: Hypergradient) -> None:
        self.loss, self.method, self.weights = loss, method, loss.start
        self.curvature, self.adjoint = self.weights.new_zeros(2, len(self.weights))
        self.steepest, self.calls = torch.randn_like(self.weights), 0

    def scores(self, fakes: SoftRatings, users: Tensor, items: Items = ALL) -> Tensor:
        present, steps = fakes.present(), self.method.steps
        rates = self.step_sizes(present)
        self.calls += 1
        if self.method.unrolled:
            weights = self._descended(fakes, rates, steps, differentiable=True)
            self.weights = weights.detach()
        else:
            self.weights = self._descended(present, rates, steps * (FIRST_STEPS if self.calls == 1 else 1))
            slope = self.loss.slope(self.weights.clone().requires_grad_(), fakes, differentiable=True)
            weights = self.weights + _Implicit.apply(slope, self._solver(present, rates))
        return self.loss.scores(weights, fakes, users, items)

    def step_sizes(self, fakes: SoftRatings) -> Tensor:
        """One over the size of each row of the Hessian, scaled so that no direction overshoots."""
        times = self.loss.hessian(self.weights, fakes)
        probes = 1 if self.calls else FIRST_PROBES
        images = torch.stack([times(torch.randn_like(self.weights).sign()) for _ in range(probes)])
        sizes = self.loss.by_rows(images.square().mean(0)).sqrt()
        self.curvature = torch.maximum(FORGETTING * self.curvature, sizes)
        rates = 1 / (self.curvature + 1e-3 * self.curvature.mean())
        for _ in range(2 * probes - 1):  # power iteration
            self.steepest = rates * times(self.steepest / self.steepest.norm())
        return rates / self.steepest.norm().clamp(min=1)

    def _descended(self, fakes: SoftRatings, rates: Tensor, steps: int, differentiable: bool = False) -> Tensor:
        weights, move = self.weights.detach().requires_grad_(), torch.zeros_like(self.weights)
        for _ in range(steps):
            move = MOMENTUM * move - rates * self.loss.slope(weights, fakes, differentiable)
            weights = weights + move
        return weights if differentiable else weights.detach()

    def _solver(self, fakes: SoftRatings, rates: Tensor) -> Callable[[Tensor], Tensor]:
        hessian, method = self.loss.hessian(self.weights, fakes), self.method

        def solve(target: Tensor) -> Tensor:
            self.adjoint = conjugate_gradients(
                lambda vector: hessian(vector) + method.damping * vector,
                target,
                rates,
                self.adjoint,
                method.solver_steps,
            )
            return self.adjoint

        return solve


class _Implicit(torch.autograd.Function):
    """At a minimum the slope stays 0, so a change d of it moves the weights by -H^-1 d (Koh and Liang, ICML 2017)."""

    @staticmethod
    def forward(ctx: Any, slope: Tensor, solve: Callable[[Tensor], Tensor]) -> Tensor:
        ctx.solve = solve
        return torch.zeros_like(slope)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return -ctx.solve(gradient), None


def conjugate_gradients(
    times: Callable[[Tensor], Tensor], target: Tensor, preconditioner: Tensor, guess: Tensor, steps: int
) -> Tensor:
    """Solve A x = target, given products with A. It stops where A curves downwards, as off a minimum it can."""
    image = times(guess)
    share = (guess @ target / (guess @ image)).clamp(0, 1) if guess @ image > 0 else 0.0  # of the guess that helps
    solution, residual = share * guess, target - share * image
    direction, size = preconditioner * residual, residual @ (preconditioner * residual)
    for _ in range(steps):
        image = times(direction)
        if (curvature := direction @ image) <= 0 or size < 1e-12 * (target @ (preconditioner * target)):
            break
        solution, residual = solution + size / curvature * direction, residual - size / curvature * image
        previous, size = size, residual @ (preconditioner * residual)
        direction = preconditioner * residual + size / previous * direction
    return solution if solution.any() else preconditioner * target
