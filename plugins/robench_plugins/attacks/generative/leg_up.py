"""The Leg-UP attack."""

from typing import ClassVar

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveFloat
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, softplus

from robench import (
    Attack,
    AttackContext,
    Hypergradient,
    Profiles,
    Recommender,
    Scale,
    SoftRatings,
    edge_dot,
    method,
    seeded,
    with_fakes,
)
from robench_plugins.attacks.generative.profile_networks import ProfileMlp, Rows, descend
from robench_plugins.attacks.surrogate import sample_users

AUDIENCE = 1024  # real users in the attack's loss
BATCH = 64  # real profiles
CRITIC_STEPS = 5


class LegUp(Attack):
    """Lin, Chen, Zeng, Zhang, Gao and Li, "Shilling Black-box Recommender Systems by Learning to Generate Fake User
    Profiles", TNNLS 2022.

    Each fake keeps the items of a template, which is a sample of one real user's ratings. A generator rates them, with
    learned thresholds between the levels. It is trained to fool a discriminator, and to lift the targets through the
    training of a factorisation, which is always `mf`.

    Departures from the authors' code:
    - The surrogate is trained on from step to step, and not from scratch.
    - It sees the fakes with their targets. The code adds them only at the end.
    - Items that score below a target are left out of its softmax. The code gives them a score of 0.
    - The best step is kept. Each epoch of pre-training or of the discriminator is one step on 64 profiles.
    """

    needs_ratings: ClassVar[bool] = True

    pretraining: NonNegativeInt = 15
    """Steps in which the generator learns to reproduce real ratings."""
    rounds: NonNegativeInt = 3
    """Each trains the discriminator, takes one step to fool it, and then attacks."""
    steps: NonNegativeInt = 50
    """Steps on the attack's loss in each round."""
    learning_rate: PositiveFloat = 0.01
    """Adam's step size for both networks."""

    def stand_in(self, victim: Recommender | None, shape: tuple[int, int], scale: Scale) -> Recommender:
        return method("recommender", "mf")

    def craft(self, context: AttackContext) -> Profiles:
        assert context.system
        data, n_real, levels = context.data, context.train.n_users, np.array(context.train.scale.levels)
        real = real_profiles(context)
        with seeded(data.seed, data.device), torch.device(data.device):
            generator = Generator(context.train.n_items, len(levels))
            critic = ProfileMlp(context.train.n_items, (512, 128, 1), torch.relu)
        for_generator, for_critic = (
            torch.optim.Adam(each.parameters(), self.learning_rate) for each in (generator, critic)
        )
        templates = real.sample(context.n_fakes)
        used, stars = templates.values > 0, data.tensor(levels, torch.float32)

        def profiles(chosen: Tensor) -> Profiles:
            fillers, ratings = templates.items.where(used, -1), chosen.detach() @ stars
            return context.profiles(fillers.cpu().numpy(), ratings.cpu().numpy(), context.knowledge)

        for _ in range(self.pretraining if used.any() else 0):
            rows = real.sample(BATCH)
            given = rows.values > 0
            descend(
                for_generator,
                cross_entropy(generator(rows)[given], rows.values[given].long() - 1, reduction="sum") / BATCH,
            )
        tried = [(torch.inf, first := profiles(generator(templates)))]
        box = context.system.white_box(with_fakes(data, first), n_real, Hypergradient(2))
        items, audience = data.tensor(first.items), data.tensor(sample_users(context, AUDIENCE))
        (fakes, _), of_targets = (items >= 0).nonzero().T, data.tensor(first.values[:, : len(context.targets)])
        for _ in range(self.rounds if used.any() else 0):
            for _ in range(CRITIC_STEPS):
                loss = softplus(-critic(real.sample(BATCH))).mean() + softplus(critic(generator.rows(templates))).mean()
                descend(for_critic, loss)
            descend(for_generator, softplus(-critic(generator.rows(templates))).mean())
            for _ in range(self.steps):
                values = torch.cat([of_targets, (chosen := generator(templates)) @ stars], 1)[items >= 0]
                soft = SoftRatings(n_real, n_real + fakes, items[items >= 0], values, torch.ones_like(values))
                loss = attack_loss(box.scores(soft, audience) / context.train.scale.star, data.tensor(context.targets))
                tried.append((loss.item(), profiles(chosen)))
                descend(for_generator, loss)
        return min(tried, key=lambda pair: pair[0])[1]


class Generator(nn.Module):
    def __init__(self, n_items: int, n_levels: int) -> None:
        super().__init__()
        self.encoder = ProfileMlp(n_items, (125,), torch.relu)
        self.decoder = nn.Parameter(nn.init.xavier_normal_(torch.empty(n_items, 125)))
        self.bias, self.gaps = nn.Parameter(torch.zeros(n_items)), nn.Parameter(torch.ones(n_items, n_levels - 1))

    def forward(self, templates: Rows) -> Tensor:
        """For each place, 1 at the level that is chosen and 0 at the others."""
        items, n_levels = templates.items, self.gaps.shape[1] + 1
        hidden = self.encoder(Rows(items, normalize(templates.values))).relu()
        logits = edge_dot(hidden, self.decoder, templates.owners(), items.flatten()).view_as(items) + self.bias[items]
        gaps = self.gaps[items]
        thresholds = torch.cat([gaps[..., :1], gaps[..., 1:].relu() + 1e-4], -1).cumsum(-1)
        excess = (n_levels / 2 * (logits.tanh() + 1))[..., None] - thresholds
        above = (excess > 0) + (excess.tanh() - excess.tanh().detach())  # a step, with the slope of tanh
        is_past = torch.ones(n_levels, n_levels - 1, dtype=torch.bool, device=items.device).tril(-1)
        return torch.where(is_past, above[..., None, :], 1 - above[..., None, :]).prod(-1)

    def rows(self, templates: Rows) -> Rows:
        chosen = self(templates)
        numbers = torch.arange(1, 1 + chosen.shape[-1], device=chosen.device, dtype=chosen.dtype)
        return Rows(templates.items, chosen @ numbers * (templates.values > 0))


def real_profiles(context: AttackContext) -> Rows:
    """Each real user cut to the budget, with levels counted from 1."""
    others = context.train.select(~np.isin(context.train.items, context.targets))
    positions = others.sample_per_user(context.n_fillers, context.rng)[context.train.user_counts > 0]
    items, levels = (np.append(each, 0)[positions] for each in (others.items, 1 + others.scale.level_of(others.values)))
    return Rows(context.data.tensor(items, torch.int64), context.data.tensor(levels, torch.float32))


def attack_loss(scores: Tensor, targets: Tensor) -> Tensor:
    """-log softmax of each target among the items that are ahead of it."""
    losses = [scores.masked_fill(scores < own[:, None], -torch.inf).logsumexp(1) - own for own in scores[:, targets].T]
    return torch.stack(losses).mean()
