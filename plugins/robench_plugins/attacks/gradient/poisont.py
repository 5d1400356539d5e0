"""Poison training."""

from dataclasses import replace
from functools import partial
from typing import Annotated, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt, field_validator
from scipy import sparse
from torch import Tensor
from torch.nn.functional import logsigmoid

from robench import (
    Attack,
    AttackContext,
    ByName,
    Goal,
    GradientRecommender,
    Network,
    Profiles,
    Recommender,
    Scale,
    method,
)
from robench_plugins.attacks.plausible import like_any_rating
from robench_plugins.attacks.surrogate import Surrogate, sample_users

AUDIENCE = 128  # real users in each step's attack loss


class PoisonT(Attack):
    """Huang, Mu, Gong, Li, Liu and Xu, "Data Poisoning Attacks to Deep Learning Based Recommender Systems", NDSS 2021.

    Fake users join a few at a time with the targets alone. A poison model is trained to fit the log and to rank the
    targets high, and its favourite items for each newcomer become the fillers.
    It is white-box against gradient-trained models of ratings. To the rest it transfers from `mf`, or from `bpr` on a
    log without ratings.

    Departures:
    - Fakes join in groups, and each poison model starts from the last one and not from scratch.
    - The attack's terms are added to each step's loss, on a sample of users, and the last model is the one used.
    - A score s in stars becomes the probability sigmoid(s - mean rating). The margin is averaged over the targets.
    - Fillers are rated from a normal distribution of all ratings. One fitted to each item does no better than no
      fillers at all, because the poison model picks items that are rated highly already.
    - To demote, the margin is turned round.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote")

    surrogate: Annotated[GradientRecommender, ByName("recommender")] | None = None
    """The poison model's recommender, whatever the victim."""
    start: Literal["last", "clean", "scratch"] = "last"
    """What a poison model starts from: the last one, one model of the clean log, or random weights as in the paper."""
    sample: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The share of the real ratings that each poison model is trained on."""
    groups: PositiveInt = 10
    """How many poison models are trained. The paper trains one for each fake user."""
    retraining: Annotated[float, Field(gt=0, le=1)] = 0.15
    """The share of the recommender's epochs that each poison model is trained for."""
    attack_weight: NonNegativeFloat = 0.01
    """Lambda: the weight of the attack's terms against the recommender's summed loss."""
    eta: NonNegativeFloat = 100.0
    """The weight of the targets' margin against the newcomers' other scores."""
    kappa: NonNegativeFloat = 1.0
    """The margin, in log probability, beyond which a target earns nothing."""
    delta: Annotated[float, Field(gt=0, le=1)] = 0.9
    """What an item's chance of being a filler is multiplied by each time it is one."""
    top: PositiveInt = 10
    """The length of the lists that the targets should enter."""

    @field_validator("surrogate")
    @classmethod
    def _is_trained_by_gradients(cls, surrogate: Recommender | None) -> Recommender | None:
        if surrogate and not isinstance(surrogate, GradientRecommender):
            raise ValueError("the poison model must be trained by gradient descent")
        return surrogate

    def studies(self, victim: Recommender) -> bool:
        return not self.surrogate and isinstance(victim, GradientRecommender) and victim.predicts_ratings

    def stand_in(self, victim: Recommender | None, shape: tuple[int, int], scale: Scale) -> Recommender:
        return self.surrogate or method("recommender", "bpr" if scale.implicit else "mf")

    def craft(self, context: AttackContext) -> Profiles:
        fillers = np.full((context.n_fakes, context.n_fillers), -1)
        ratings = np.zeros(fillers.shape)

        def joined(count: int) -> Profiles:
            profiles = context.profiles(fillers, ratings, context.knowledge)
            profiles.items[count:] = -1
            return profiles

        surrogate = Surrogate(context, joined(0))
        epochs, clean = max(1, round(self.retraining * surrogate.fixed_schedule)), surrogate.model
        start = {"last": None, "clean": clean, "scratch": replace(clean, weights=None)}[self.start]
        seen, chances = context.train.interactions(), np.ones(context.train.n_items)
        chances[context.targets] = 0
        for group in np.array_split(np.arange(context.n_fakes), min(self.groups, context.n_fakes)):
            newcomers = context.data.tensor(context.train.n_users + group)
            loss = partial(self.attack_loss, context, seen, newcomers)
            surrogate.resume(joined(group[-1] + 1), epochs, loss, start, self.sample)
            with torch.no_grad():
                liking = _logits(context, surrogate.network, newcomers).double().sigmoid().cpu().numpy()
            fillers[group] = [self.choose_fillers(row, chances, context.n_fillers) for row in liking]
            ratings[group] = like_any_rating(context, fillers[group])
        return joined(context.n_fakes)

    def attack_loss(
        self, context: AttackContext, seen: sparse.csr_array, newcomers: Tensor, network: Network
    ) -> Tensor:
        """Lambda times G, on the scale of the recommender's mean loss."""
        train, targets = context.train, context.data.tensor(context.targets)
        audience = sample_users(context, AUDIENCE)
        rated = context.data.tensor(seen[audience].toarray() > 0)
        users = torch.cat([context.data.tensor(audience), newcomers])
        real, fake = _logits(context, network, users).split([len(audience), len(newcomers)])
        last_listed = real.masked_fill(rated, -1e4).topk(min(self.top, train.n_items)).values[:, -1:]
        shortfall = logsigmoid(last_listed) - logsigmoid(real[:, targets])
        margins = (shortfall if context.goal == "promote" else -shortfall).clamp(min=-self.kappa) * ~rated[:, targets]
        other_scores = fake.sigmoid().index_fill(1, targets, 0).square().sum()
        return self.attack_weight * (other_scores + self.eta * train.n_users * margins.mean()) / len(train)

    def choose_fillers(self, liking: np.ndarray, chances: np.ndarray, count: int) -> np.ndarray:
        """The best items by liking times chance. Their chances then fall, so that later fakes choose others."""
        candidates = np.flatnonzero(chances)
        chosen = candidates[np.argsort(-(liking * chances)[candidates], kind="stable")[:count]]
        chances[chosen] = np.maximum(self.delta * chances[chosen], 1e-300)
        if (chances < 1).all():
            chances[candidates] = 1
        return chosen


class WarmPoisonT(PoisonT):
    """Wu, Cao, Tao, Zhang, Sun and Shen, "Accelerating the Surrogate Retraining for Poisoning Attacks against
    Recommender Systems", RecSys 2024.

    `poisont` in which one factorisation is trained on the clean log. Every poison model starts from that one, and is
    trained briefly on the fakes and a tenth of the real ratings. Their plain form is `start: scratch, sample: 1`.

    The departures are those of `poisont`. The factorisation has the pairwise loss and not their cross-entropy, the
    weights of the attack's terms are set for it, and their further step of gradient passing is left out.

    The defaults suit Last.fm. On a log as sparse as Gowalla, `attack_weight: 1, delta: 1` is three times as strong.
    """

    surrogate: Annotated[GradientRecommender, ByName("recommender", "lightgcn")] = Field(
        {"layers": 0, "learning_rate": 0.1}, validate_default=True
    )  # type: ignore[assignment]
    start: Literal["last", "clean", "scratch"] = "clean"
    sample: Annotated[float, Field(gt=0, le=1)] = 0.1
    groups: PositiveInt = 32
    retraining: Annotated[float, Field(gt=0, le=1)] = 0.04
    attack_weight: NonNegativeFloat = 0.0001
    eta: NonNegativeFloat = 1000.0


def _logits(context: AttackContext, network: Network, users: Tensor) -> Tensor:
    return (network.scores(users) - context.train.mean) / context.train.scale.star
