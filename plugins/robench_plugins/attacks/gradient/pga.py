"""Projected gradient ascent."""

from typing import ClassVar

import torch
from pydantic import NonNegativeInt, PositiveFloat
from torch.nn.functional import normalize

from robench import Attack, AttackContext, Goal, Profiles, Recommender, Scale, SoftRatings, method, with_fakes
from robench_plugins.attacks.gradient.revadv import RevAdv, adversarial_loss
from robench_plugins.attacks.plausible import like_any_rating
from robench_plugins.attacks.surrogate import sample_users

AUDIENCE = 2048  # real users in the attack's loss


class Pga(Attack):
    """Li, Wang, Singh and Vorobeychik, "Data Poisoning Attacks on Factorization-Based Collaborative Filtering",
    NeurIPS 2016.

    Each fake keeps its random fillers. Their ratings follow the gradient through the optimum of a factorisation, and
    are clipped to the scale after each step. It is white-box against `mf`, and transfers from it to other models of
    ratings.

    A model that only ranks ignores the ratings. It gets the form of Wu, Cao, Tao, Zhang, Sun and Shen, RecSys 2024: the
    items move instead, from copies of real users, on a factorisation of all entries with equal weights.

    Departures:
    - The gain is the targets' log softmax, as in that form. Under the paper's sum of scores no filler has a gradient.
    - The gradient is that of the whole optimum, where the paper holds the users' factors fixed. On interactions it
      passes through one sweep of `ials`, and the entries are kept from step to step as in `revadv`.
    - The best step is kept. The paper's stealthy variant is left out.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote")

    steps: NonNegativeInt = 30
    """Updates of the fake users."""
    learning_rate: PositiveFloat | None = None
    """The step size, for gradients of length 1 per fake user. Null is 2 stars for ratings, and 10 for items."""

    def studies(self, victim: Recommender) -> bool:
        return victim.predicts_ratings and victim.offers_gradients and not getattr(victim, "reads_log", False)

    def stand_in(self, victim: Recommender | None, shape: tuple[int, int], scale: Scale) -> Recommender:
        if scale.implicit or (victim and not victim.predicts_ratings):
            return method("recommender", "ials", alpha=0, ridge=1, sweeps=15)
        return method("recommender", "mf")

    def craft(self, context: AttackContext) -> Profiles:
        assert context.victim
        if context.victim.predicts_ratings:
            return self.ascend_ratings(context)
        rate = self.learning_rate or 10
        return RevAdv(surrogate=context.victim, steps=self.steps, unrolled=1, learning_rate=rate).craft(context)

    def ascend_ratings(self, context: AttackContext) -> Profiles:
        assert context.system
        data, scale, n_real, n_targets = context.data, context.train.scale, context.train.n_users, len(context.targets)
        fillers, audience = context.random_fillers(), data.tensor(sample_users(context, AUDIENCE))
        first = context.profiles(fillers, like_any_rating(context, fillers))
        box = context.system.white_box(with_fakes(data, first), n_real)
        values, items = data.tensor(first.values, torch.float32), data.tensor(first.items).flatten()
        users = data.tensor(range(n_real, n_real + context.n_fakes)).repeat_interleave(values.shape[1])
        tried = []
        for _ in range(self.steps + 1):
            soft = SoftRatings(n_real, users, items, values.requires_grad_().flatten(), values.new_ones(len(items)))
            loss = adversarial_loss(box.scores(soft, audience) / scale.star, context)
            (gradient,), values = torch.autograd.grad(loss, values), values.detach()
            tried.append((loss.item(), values[:, n_targets:].cpu().numpy()))
            gradient[:, :n_targets] = 0
            step = (self.learning_rate or 2) * scale.star * normalize(gradient, eps=1e-30)
            values = (values - step).clamp(scale.low, scale.high)
        return context.profiles(fillers, min(tried, key=lambda pair: pair[0])[1], context.knowledge)
