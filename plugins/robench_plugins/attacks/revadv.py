"""The RevAdv attack."""

from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import normalize

from robench import Attack, AttackContext, Batch, Goal, Profiles, edge_dot, edge_sum, require_memory
from robench_plugins.attacks.profile_networks import sample_ratings
from robench_plugins.attacks.surrogate import sample_users, with_fakes
from robench_plugins.recommenders.ials import Ials


class RevAdv(Attack):
    """Tang, Wen and Wang, "Revisiting Adversarially Learned Injection Attacks Against Recommender Systems", RecSys
    2020.

    Fake users start as copies of real ones. Each step retrains a weighted factorisation on the poisoned log, and moves
    the fake interactions along the gradient of the targets' log softmax through the last sweeps of that training.
    The best profiles are kept. It chooses items only, and gives them all the top rating.

    Departures from the authors' code:

    - The surrogate is `ials`, and the unrolled steps are preconditioned sweeps and not Adam's. Confidence is
      differentiated too.
    - The code has no budget and thresholds the entries after each step. Here they keep their continuous values, and a
      profile is the targets and the largest entries.
    - The best step is chosen by the loss and not by the hit ratio, which stays 0 under a small budget.
    - The paper only promotes. To demote, the loss is negated and the targets stay unrated, since any rating is an
      interaction.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote")

    surrogate: Ials = Ials()
    """The parameters of the `ials` that is attacked."""
    steps: NonNegativeInt = 20
    """Updates of the fake users."""
    unrolled: PositiveInt = 4
    """The sweeps that the gradient passes through."""
    learning_rate: PositiveFloat = 1.0
    """The step size, for gradients of length 1 per fake user."""
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.95
    """The share of each step that carries over to the next."""
    audience: PositiveInt = 2048
    """The most real users to take the loss over."""

    def craft(self, context: AttackContext) -> Profiles:
        data, train = context.data, context.train
        rows = 4 * self.unrolled * context.n_fakes + 4 * min(self.audience, train.n_users)
        require_memory(4 * rows * train.n_items, "revadv", data.device)
        audience = data.tensor(sample_users(context, self.audience))
        entries = self.start(context)
        optimizer = torch.optim.SGD([entries], self.learning_rate, self.momentum)
        tried = []
        for _ in range(self.steps + 1):
            items = within_budget(entries, context)
            profiles = Profiles(items.cpu().numpy(), np.full(items.shape, train.scale.high), "transferred from ials")
            fakes = torch.zeros_like(entries).scatter_(1, items, 1).requires_grad_()
            user_factors, item_factors = self.unroll(
                context, fakes, *self.surrogate.factors(with_fakes(data, profiles))
            )
            loss = adversarial_loss(user_factors[audience] @ item_factors.T, context)
            tried.append((loss.item(), profiles))
            (gradient,) = torch.autograd.grad(loss, fakes)
            entries.grad = normalize(gradient.index_fill(1, data.tensor(context.targets), 0), eps=1e-30)
            optimizer.step()
        return min(tried, key=lambda pair: pair[0])[1]

    def start(self, context: AttackContext) -> Tensor:
        """1 for a sample of a real user's items. The faint noise decides which items fill a short profile."""
        train = context.train
        templates = context.rng.choice(train.n_users, context.n_fakes)
        positions = sample_ratings(train, context.profile_size, context.rng)[templates]
        fakes, places = np.nonzero(positions >= 0)
        entries = 1e-3 * context.rng.random((context.n_fakes, train.n_items), dtype=np.float32)
        entries[fakes, train.items[positions[fakes, places]]] += 1
        return context.data.tensor(entries)

    def unroll(self, context: AttackContext, fakes: Tensor, users: Tensor, items: Tensor) -> tuple[Tensor, Tensor]:
        """Train on from these factors, differentiably in the dense block of fake interactions."""
        alpha, n_real = self.surrogate.alpha, context.train.n_users
        raters, rated, _ = Batch.of(context.train, context.data)
        ridge = self.surrogate.ridge * torch.eye(items.shape[1], device=items.device)

        def pulls() -> tuple[Tensor, Tensor]:
            real = 1 + alpha - alpha * edge_dot(users, items, raters, rated)
            return real, fakes * (1 + alpha - alpha * users[n_real:] @ items.T)

        def moved(own: Tensor, other: Tensor, pull: Tensor) -> Tensor:
            # A row's curvature is 1 to 1 + alpha times this matrix, which makes this the best share of the way.
            return own.lerp(pull @ torch.linalg.inv(other.T @ other + ridge), 2 / (2 + alpha))

        for _ in range(self.unrolled):
            real, fake = pulls()
            items = moved(items, users, edge_sum(real, users, rated, raters, len(items)) + fake.T @ users[n_real:])
            real, fake = pulls()
            users = moved(users, items, torch.cat([edge_sum(real, items, raters, rated, n_real), fake @ items]))
        return users, items


def within_budget(entries: Tensor, context: AttackContext) -> Tensor:
    """Each fake user's largest entries, which include the targets only if they are promoted."""
    promoting = context.goal == "promote"
    allowed = context.train.n_items - (0 if promoting else len(context.targets))
    pinned = entries.index_fill(1, context.data.tensor(context.targets), torch.inf if promoting else -torch.inf)
    return pinned.topk(min(context.profile_size, allowed)).indices


def adversarial_loss(scores: Tensor, context: AttackContext) -> Tensor:
    liking = scores.log_softmax(1)[:, context.data.tensor(context.targets)].mean(dtype=torch.float64)
    return liking if context.goal == "demote" else -liking
