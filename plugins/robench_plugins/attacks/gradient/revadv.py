"""The RevAdv attack."""

from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import normalize

from robench import (
    Attack,
    AttackContext,
    ByName,
    Goal,
    Hypergradient,
    Profiles,
    Recommender,
    SoftRatings,
    System,
    name_of,
    require_memory,
    with_fakes,
)
from robench_plugins.attacks.plausible import like_any_rating
from robench_plugins.attacks.surrogate import sample_users


class RevAdv(Attack):
    """Tang, Wen and Wang, "Revisiting Adversarially Learned Injection Attacks Against Recommender Systems", RecSys
    2020.

    Fake users start as copies of real ones. Each step trains a weighted factorisation on the poisoned log, and moves
    the fake interactions along the gradient of the targets' log softmax through that training. The best profiles are
    kept.

    Departures from the authors' code:

    - The surrogate is `ials` with the authors' 128 factors and confidence of 20, but with its own ridge. It is trained
      on from step to step and not from scratch, by preconditioned sweeps and not by Adam.
    - It is an attack on interactions. On a log with ratings, fillers are rated as in the random attack.
    - The code has no budget and thresholds the entries after each step. Here they keep their continuous values, and a
      profile is the targets and the largest entries.
    - The best step is chosen by the loss and not by the hit ratio, which stays 0 under a small budget.
    - The paper only promotes. To demote, the loss is negated and the targets stay unrated, since any rating is an
      interaction.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote")

    surrogate: Annotated[Recommender, ByName("recommender", "ials")] = Field(
        {"dim": 128, "alpha": 19}, validate_default=True
    )  # type: ignore[assignment]
    """The parameters of the `ials` that is attacked, or with `name` another recommender that offers gradients."""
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
        rows = 16 * context.n_fakes + 4 * min(self.audience, train.n_users)
        require_memory(4 * rows * train.n_items, "revadv", data.device)
        audience, entries = data.tensor(sample_users(context, self.audience)), self.start(context)
        first = with_fakes(data, self.profiles(context, within_budget(entries, context)))
        box = System(self.surrogate).white_box(first, train.n_users, Hypergradient(self.unrolled, unrolled=True))
        fakes, items = torch.ones_like(entries).nonzero().T.contiguous()
        values = torch.full_like(entries, train.scale.high).flatten()
        optimizer, tried = torch.optim.SGD([entries], self.learning_rate, self.momentum), []
        for _ in range(self.steps + 1):
            chosen = within_budget(entries, context)
            weights = torch.zeros_like(entries).scatter_(1, chosen, 1).requires_grad_()
            soft = SoftRatings(train.n_users, train.n_users + fakes, items, values, weights.flatten())
            box.scores(soft.present(), audience[:1])  # for the fit to follow the move
            loss = adversarial_loss(box.scores(soft, audience), context)
            tried.append((loss.item(), chosen))
            (gradient,) = torch.autograd.grad(loss, weights)
            entries.grad = normalize(gradient.index_fill(1, data.tensor(context.targets), 0), eps=1e-30)
            optimizer.step()
        return self.profiles(context, min(tried, key=lambda pair: pair[0])[1])

    def profiles(self, context: AttackContext, chosen: Tensor) -> Profiles:
        items, scale = chosen.cpu().numpy(), context.train.scale
        values = np.where(np.isin(items, context.targets), scale.high, scale.snap(like_any_rating(context, items)))
        return Profiles(items, values, f"transferred from {name_of(type(self.surrogate))}")

    def start(self, context: AttackContext) -> Tensor:
        """1 for a sample of a real user's items. The faint noise decides which items fill a short profile."""
        train = context.train
        templates = context.rng.choice(train.n_users, context.n_fakes)
        positions = train.sample_per_user(context.profile_size, context.rng)[templates]
        fakes, places = np.nonzero(positions >= 0)
        entries = 1e-3 * context.rng.random((context.n_fakes, train.n_items), dtype=np.float32)
        entries[fakes, train.items[positions[fakes, places]]] += 1
        return context.data.tensor(entries)


def within_budget(entries: Tensor, context: AttackContext) -> Tensor:
    """Each fake user's largest entries, which include the targets only if they are promoted."""
    promoting = context.goal == "promote"
    allowed = context.train.n_items - (0 if promoting else len(context.targets))
    pinned = entries.index_fill(1, context.data.tensor(context.targets), torch.inf if promoting else -torch.inf)
    return pinned.topk(min(context.profile_size, allowed)).indices


def adversarial_loss(scores: Tensor, context: AttackContext) -> Tensor:
    liking = scores.log_softmax(1)[:, context.data.tensor(context.targets)].mean(dtype=torch.float64)
    return liking if context.goal == "demote" else -liking
