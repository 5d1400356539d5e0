"""Two searches over whole profiles. Every plan that they visit is within the budget."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from robench_plugins.attacks.rank_gradient_arena import Arena, Position, Trust
from robench_plugins.attacks.surrogate import with_fakes
from robench_plugins.defenses.screen import Screen

# Pairs hold the values of the first step and the last.
TEMPERATURES = (0.3, 0.1)
SWAPPED_SHARES = (0.12, 0.007)  # of the ratings, in a climb
NOISE = 0.7  # on the log of each worth, so that the fakes do not all make the same move
MOVING_SHARES = (0.5, 0.1)  # of the fakes, in an infiltration
FEW_MOVERS = 4
RETRIALS = 3
DISGUISE_SHARE = 0.3
ASSUMED_TAU = 0.3  # the attacker does not know how many fakes are reported, or which


def opening(arena: Arena) -> Tensor:
    """The love-hate attack on the shortlist."""
    context, top = arena.context, len(arena.levels)
    n_targets, demoting = len(context.targets), context.goal == "demote"
    draws = torch.rand(context.n_fakes, len(arena.shortlist) - n_targets, device=context.data.device)
    plan = torch.zeros(context.n_fakes, len(arena.shortlist), dtype=torch.int64, device=draws.device)
    plan.scatter_(1, n_targets + draws.topk(context.n_fillers).indices, top if demoting else 1)
    plan[:, :n_targets] = int(not arena.ranking) if demoting else top
    return plan


def climb(arena: Arena, steps: int) -> Position:
    """In each step the fakes trade a few of their least useful ratings for the most useful ones, or for none."""
    plan, size = opening(arena), min(arena.context.profile_size, len(arena.shortlist))
    trust = Trust(arena.clean_fit.weights, arena.stars.new_ones(plan.shape))
    fit, best = arena.clean_fit, None
    for temperature, share in _schedule(steps, SWAPPED_SHARES):
        position = arena.assess(plan, trust, fit, temperature)
        best, fit = _better(best, position), position.fit
        held = _jittered(_held(position.worth, plan)).masked_fill(plan == 0, -torch.inf)
        places = held.argsort(1, descending=True).argsort(1)
        swaps = (torch.rand(len(plan), size, device=plan.device) < share).sum(1, keepdim=True)
        kept = (plan > 0) & (places < size - swaps)
        offers, levels = position.worth.max(2)
        chosen = _jittered(offers).masked_fill(kept, torch.inf).topk(size).indices
        plan = torch.zeros_like(plan).scatter(1, chosen, torch.where(kept, plan, levels).gather(1, chosen))
    assert best
    return best


class Infiltration:
    """The fakes start as copies of real users, and keep only the changes that pay once the defense has seen them."""

    def __init__(self, arena: Arena, screen: Screen) -> None:
        context = arena.context
        self.arena, self.screen, self.size = arena, screen, min(context.profile_size, len(arena.shortlist))
        self.reported = np.zeros(context.train.n_users + context.n_fakes, dtype=bool)
        self.reported[context.train.n_users :][: round(ASSUMED_TAU * context.n_fakes)] = True
        real = context.train
        levels = np.ones(len(real)) if arena.ranking else real.scale.level_of(real.values) + 1
        self.real_plans = real.matrix(levels.astype(np.int64))[:, arena.shortlist]

    def run(self, steps: int, blatant: Position) -> Position:
        """The better of the search's best plan and one that was made with no defense in mind."""
        arena, n_fakes = self.arena, self.arena.context.n_fakes
        best = arena.assess(blatant.plan, self._trust(blatant.plan), arena.clean_fit, TEMPERATURES[1])
        best = arena.assess(best.plan, best.trust, best.fit, TEMPERATURES[1])  # once more, for the fit to settle
        plan, fit = self._disguises(), arena.clean_fit
        trust = self._trust(plan)
        for temperature, share in _schedule(steps, MOVING_SHARES):
            # The targets start far from the lists, where a cold sigmoid is flat.
            position = arena.assess(plan, trust, fit, 2 * temperature)
            best, fit = _better(best, position), position.fit
            moving = torch.rand(n_fakes, 1, device=plan.device) < max(share, FEW_MOVERS / n_fakes)
            plan, trust = self._vetted(position, torch.where(moving, self._proposal(position), plan))
        return best

    def _proposal(self, position: Position) -> Tensor:
        """Each fake adds or changes one rating, and may drop its least useful one or take a new disguise."""
        plan, worth = position.plan, position.worth
        n_fakes, device = len(plan), plan.device
        caught = ((position.trust.fake == 0) & (plan > 0)).any(1, keepdim=True)
        fresh = caught | (torch.rand(n_fakes, 1, device=device) < DISGUISE_SHARE)
        plan = torch.where(fresh, self._disguises(), plan)
        weakest = _jittered(_held(worth, plan)).masked_fill(plan == 0, torch.inf).argmin(1, keepdim=True)
        full = (plan > 0).sum(1, keepdim=True) >= self.size
        shed = full | (~fresh & (torch.rand(n_fakes, 1, device=device) < 0.5))
        plan = plan.scatter(1, weakest, plan.gather(1, weakest) * ~shed)
        move = _jittered(worth - _held(worth, plan)[..., None]).flatten(1).argmax(1, keepdim=True)
        return plan.scatter(1, move // worth.shape[2], move % worth.shape[2])

    def _vetted(self, position: Position, plan: Tensor) -> tuple[Tensor, Trust]:
        """Undo the moves that do not pay, and all of them if the rest lose in sum by getting other fakes caught."""

        def values(plan: Tensor, weights: Tensor | float) -> Tensor:
            return (weights * _held(position.worth, plan)).sum(1)

        before, after = values(position.plan, position.trust.fake), values(plan, 1.0)
        for _ in range(RETRIALS):
            plan = torch.where((after > before)[:, None], plan, position.plan)
            if torch.equal(plan, position.plan):
                break
            trust = self._trust(plan)
            after = values(plan, trust.fake)
            if after.sum() > before.sum():
                return plan, trust
        return position.plan, position.trust

    def _disguises(self) -> Tensor:
        """For each fake, the profile of the author of a random rating, cut to the shortlist and the budget."""
        context = self.arena.context
        authors = context.rng.choice(context.train.users, context.n_fakes)
        plan = context.data.tensor(self.real_plans[authors].toarray())
        kept = (torch.rand(plan.shape, device=plan.device) * (plan > 0)).topk(self.size).indices
        return torch.zeros_like(plan).scatter(1, kept, plan.gather(1, kept))

    def _trust(self, plan: Tensor) -> Trust:
        arena, real = self.arena, self.arena.context.train
        data = replace(with_fakes(arena.context.data, arena.profiles(plan)), reported=self.reported)
        weights = np.asarray(self.screen.rating_weights(data, arena.ranking), dtype=np.float32)
        fake = data.train.matrix(weights)[real.n_users :][:, arena.shortlist].toarray()
        return Trust(data.tensor(weights[: len(real)][arena.live]), data.tensor(fake))


def _schedule(steps: int, shares: tuple[float, float]) -> Iterator[tuple[float, float]]:
    return zip(np.geomspace(*TEMPERATURES, steps).tolist(), np.geomspace(*shares, steps).tolist(), strict=True)


def _held(worth: Tensor, plan: Tensor) -> Tensor:
    return worth.gather(2, plan[..., None])[..., 0]


def _jittered(worth: Tensor) -> Tensor:
    return worth * (NOISE * torch.randn_like(worth)).exp()


def _better(best: Position | None, position: Position) -> Position:
    return position if best is None or position.gain >= best.gain else best
