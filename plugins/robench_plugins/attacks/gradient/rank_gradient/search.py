"""The search over whole profiles. Every plan that it visits is within the budget."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from robench_plugins.attacks.gradient.rank_gradient.problem import Problem

STEP, MOST_PULL = 0.15, 3.0  # of a preference; a pull of 1 is that of the last rating that fits in the profile
TARGET_PREFERENCE = 0.6  # at the opening
SETTLING = 1.5  # the power with which the step size falls to 0
CROWDING = 2.5  # the most by which an item may be more popular among the fakes than among real users


class Pace(NamedTuple):
    """How closely the search can trust a white box."""

    steps: int
    refits: int  # of the real system
    temperatures: tuple[float, float] = (0.4, 0.12)  # of the first step and the last
    loyalty: float = 0.1  # the preference for each filler of the opening
    spreads_out: bool = False


def opening(problem: Problem) -> Tensor:
    """The love-hate attack on the candidates."""
    context, top = problem.context, len(problem.levels)
    n_targets, demoting = len(context.targets), context.goal == "demote"
    draws = torch.rand(context.n_fakes, len(problem.candidates) - n_targets, device=context.data.device)
    plan = torch.zeros(context.n_fakes, len(problem.candidates), dtype=torch.int64, device=draws.device)
    plan.scatter_(1, n_targets + draws.topk(context.n_fillers).indices, top if demoting else 1)
    plan[:, :n_targets] = int(not problem.ranking) if demoting else top
    return plan


def climb(problem: Problem, plan: Tensor, pace: Pace) -> Tensor:
    """Each fake sums up the gradient into a preference for every rating, and gives those that it prefers.

    The result is the best of the plans that the real system was fitted to.
    """
    size = min(problem.context.profile_size, len(problem.candidates))
    levels = torch.arange(1, 1 + len(problem.levels), device=plan.device)
    trust, preference = torch.ones_like(plan, dtype=torch.float32), pace.loyalty * (plan[..., None] == levels)
    preference[:, : len(problem.context.targets)] *= TARGET_PREFERENCE / pace.loyalty
    quotas, fitted = _quotas(problem, size) if pace.spreads_out else None, []
    for step, temperature in enumerate(np.geomspace(*pace.temperatures, pace.steps).tolist()):
        if step % -(-pace.steps // pace.refits) == 0:
            fitted.append((problem.refit(plan), step, plan))
        problem.watch_others()
        gradient = problem.assess(plan, trust, temperature).gradient[..., 1:]
        unit = gradient.abs().amax(2).topk(size).values[:, -1, None, None] + 1e-30
        # With noise, so that the fakes do not all make the same move.
        rates = STEP * (1 - step / pace.steps) ** SETTLING * torch.rand_like(gradient)
        preference += rates * (gradient / unit).clamp(-MOST_PULL, MOST_PULL)
        plan = _preferred(preference, size, quotas)
    return max([*fitted, (problem.refit(plan, differentiable=False), pace.steps, plan)], key=lambda each: each[:2])[2]


def _preferred(preference: Tensor, size: int, quotas: Tensor | None) -> Tensor:
    offers, levels = preference.max(2)
    if quotas is not None:
        offers = offers.masked_fill(offers < offers.sort(0, descending=True).values.gather(0, quotas[None] - 1), 0)
    liking, chosen = offers.topk(size)
    return torch.zeros_like(levels).scatter(1, chosen, (1 + levels.gather(1, chosen)) * (liking > 0))


def _quotas(problem: Problem, size: int) -> Tensor:
    """How many fakes may rate each candidate.

    A factorisation gives fakes who share unusual items a direction of their own, where the targets reach nobody else.
    No gradient sees that coming.
    """
    context = problem.context
    shares = CROWDING * context.train.item_counts[problem.candidates] / context.train.n_users
    quotas = np.ceil(context.n_fakes * (shares + size / len(problem.candidates))).clip(1, context.n_fakes)
    quotas[: len(context.targets)] = context.n_fakes
    return context.data.tensor(quotas, torch.int64)
