"""The attacker's own copy of a recommender, trained on the log and the fake users so far."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from torch import Tensor

from robench import (
    AttackContext,
    GradientRecommender,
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

    def resume(self, profiles: Profiles, epochs: int, extra_loss: Callable[[Network], Tensor | float]) -> None:
        """Train on from the present weights with other profiles. ``extra_loss`` is called once in each step."""

        def with_extra_loss(network: Network, data: TrainingData) -> Objective:
            objective = self.recipe.objective(network, data)
            objective.register_forward_hook(lambda _objective, _inputs, loss: loss + extra_loss(network))
            return objective

        self.resumed += 1
        data = replace(with_fakes(self.context.data, profiles), seed=derive_seed(self.context.data.seed, self.resumed))
        self.model = train(self.recipe.warm_started(self.model, epochs), data, with_extra_loss)


def sample_users(context: AttackContext, count: int) -> np.ndarray:
    """Distinct real users in rising order, or all of them if there are no more."""
    n_users = context.train.n_users
    return np.sort(context.rng.choice(n_users, min(count, n_users), replace=False))
