"""The attacker's own copy of a recommender, trained on the log and the fake users so far."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np
from torch import Tensor

from robench import (
    AttackContext,
    GradientRecommender,
    Model,
    Network,
    Objective,
    Profiles,
    TrainingData,
    derive_seed,
    train,
    with_fakes,
)


class Surrogate:
    """For attacks that act during training. No fake is labelled, as the attacker cannot know who is caught."""

    def __init__(self, context: AttackContext, profiles: Profiles) -> None:
        assert isinstance(context.victim, GradientRecommender)
        self.recipe, self.context, self.resumed = context.victim, context, 0
        self.model = train(self.recipe, with_fakes(context.data, profiles))

    @property
    def network(self) -> Network:
        return self.model.network

    def resume(
        self,
        profiles: Profiles,
        epochs: int,
        extra_loss: Callable[[Network], Tensor | float] = lambda _network: 0.0,
        start: Model | None = None,
        sample: float = 1.0,
    ) -> None:
        """Train on with other profiles and a ``sample`` of the real ratings, from the present weights or ``start``.

        ``extra_loss`` is called once in each step. A start without weights is a random one.
        """

        def with_extra_loss(network: Network, data: TrainingData) -> Objective:
            objective = self.recipe.objective(network, data)
            objective.register_forward_hook(lambda _objective, _inputs, loss: loss + extra_loss(network))
            return objective

        self.resumed += 1
        data = replace(with_fakes(self.context.data, profiles), seed=derive_seed(self.context.data.seed, self.resumed))
        recipe = self.recipe.suited_to(data.train).model_copy(update={"epochs": epochs})
        if sample < 1:
            is_fake = data.train.users >= self.context.train.n_users
            data = replace(data, train=data.train.select(is_fake | (self.context.rng.random(len(is_fake)) < sample)))
        self.model = train(recipe.warm_started(start or self.model, epochs), data, with_extra_loss)

    @property
    def fixed_schedule(self) -> int:
        return cast(int, self.recipe.suited_to(self.context.train).epochs)


def sample_users(context: AttackContext, count: int) -> np.ndarray:
    """Distinct real users in rising order, or all of them if there are no more."""
    n_users = context.train.n_users
    return np.sort(context.rng.choice(n_users, min(count, n_users), replace=False))
