"""The search against a defense that says how much each rating counts."""

import numpy as np
import torch
from torch import Tensor

from robench import Defense, with_fakes
from robench_plugins.attacks.gradient.rank_gradient.problem import Position, Problem

# A temperature, and the share of the fakes that moves. The targets start far off, where a cold sigmoid is flat.
FIRST, LAST = (0.26, 0.5), (0.09, 0.1)
NOISE = 0.7  # on the log of each gradient, so that the fakes do not all make the same move
FEW_MOVERS = 4
RETRIALS = 3
SETTLING_STEPS = 3  # for the fit to follow a plan that is quite new
DISGUISE_SHARE = 0.3


class Evasion:
    """The fakes start as copies of real users, and keep only the changes that pay once the defense has seen them."""

    def __init__(self, problem: Problem, screen: Defense) -> None:
        context = problem.context
        self.problem, self.screen, self.size = problem, screen, min(context.profile_size, len(problem.candidates))
        self.real_plans = problem.plan_of(context.train)

    def run(self, steps: int, blatant: Tensor) -> Tensor:
        """The better of the search's best plan and one that was made with no defense in mind."""
        problem, n_fakes = self.problem, self.problem.context.n_fakes
        trust = self._trust(blatant)
        for _ in range(SETTLING_STEPS):
            best = problem.assess(blatant, trust, LAST[0])
        plan = self._disguises()
        trust = self._trust(plan)
        for _ in range(SETTLING_STEPS):
            problem.assess(plan, trust, FIRST[0])
        for temperature, share in np.geomspace(FIRST, LAST, steps).tolist():
            position = problem.assess(plan, trust, temperature)
            best = position if position.gain >= best.gain else best
            moving = torch.rand(n_fakes, 1, device=plan.device) < max(share, FEW_MOVERS / n_fakes)
            plan, trust = self._vetted(position, torch.where(moving, self._proposal(position), plan))
        return best.plan

    def _proposal(self, position: Position) -> Tensor:
        """Each fake adds or changes one rating, and may drop its least useful one or take a new disguise."""
        plan, gradient = position.plan, position.gradient
        n_fakes, device = len(plan), plan.device
        caught = ((position.trust == 0) & (plan > 0)).any(1, keepdim=True)
        fresh = caught | (torch.rand(n_fakes, 1, device=device) < DISGUISE_SHARE)
        plan = torch.where(fresh, self._disguises(), plan)
        weakest = _jittered(_held(gradient, plan)).masked_fill(plan == 0, torch.inf).argmin(1, keepdim=True)
        full = (plan > 0).sum(1, keepdim=True) >= self.size
        shed = full | (~fresh & (torch.rand(n_fakes, 1, device=device) < 0.5))
        plan = plan.scatter(1, weakest, plan.gather(1, weakest) * ~shed)
        move = _jittered(gradient - _held(gradient, plan)[..., None]).flatten(1).argmax(1, keepdim=True)
        return plan.scatter(1, move // gradient.shape[2], move % gradient.shape[2])

    def _vetted(self, position: Position, plan: Tensor) -> tuple[Tensor, Tensor]:
        """Undo the moves that do not pay, and all of them if the rest lose in sum by getting other fakes caught."""

        def values(plan: Tensor, weights: Tensor | float) -> Tensor:
            return (weights * _held(position.gradient, plan)).sum(1)

        before, after = values(position.plan, position.trust), values(plan, 1.0)
        for _ in range(RETRIALS):
            plan = torch.where((after > before)[:, None], plan, position.plan)
            if torch.equal(plan, position.plan):
                break
            trust = self._trust(plan)
            after = values(plan, trust)
            if after.sum() > before.sum():
                return plan, trust
        return position.plan, position.trust

    def _disguises(self) -> Tensor:
        """For each fake, the profile of the author of a random rating, cut to the candidates and the budget."""
        context = self.problem.context
        authors = context.rng.choice(context.train.users, context.n_fakes)
        plan = context.data.tensor(self.real_plans[authors].toarray())
        kept = (torch.rand(plan.shape, device=plan.device) * (plan > 0)).topk(self.size).indices
        return torch.zeros_like(plan).scatter(1, kept, plan.gather(1, kept))

    def _trust(self, plan: Tensor) -> Tensor:
        problem, context = self.problem, self.problem.context
        data = with_fakes(context.data, problem.profiles(plan), context.tau)
        weights = np.asarray(self.screen.rating_weights(data, problem.ranking), dtype=np.float32)
        return data.tensor(data.train.matrix(weights)[context.train.n_users :][:, problem.candidates].toarray())


def _held(gradient: Tensor, plan: Tensor) -> Tensor:
    return gradient.gather(2, plan[..., None])[..., 0]


def _jittered(gradient: Tensor) -> Tensor:
    return gradient * (NOISE * torch.randn_like(gradient)).exp()
