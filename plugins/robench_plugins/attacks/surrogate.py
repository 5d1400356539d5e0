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
    Ratings,
    TrainingData,
    derive_seed,
    train,
)

RESUMED_RATE = 0.3  # a fresh optimiser at the full step size would throw the weights off


class Surrogate:
    """Fake users follow the real ones, and are all labelled genuine: the attacker cannot know who gets caught."""

    def __init__(self, recipe: GradientRecommender, context: AttackContext, profiles: Profiles) -> None:
        self.recipe, self.context, self.resumed = recipe, context, 0
        self.model = train(recipe, with_fakes(context.data, profiles))

    @property
    def network(self) -> Network:
        return self.model.network

    def resume(self, profiles: Profiles, epochs: int, extra_loss: Callable[[Network], Tensor | float]) -> None:
        """Train on from the present weights with other profiles. ``extra_loss`` is called once in each step."""
        weights, own_weights = self.network.state_dict(), self.model.objective.state_dict()

        def make_objective(network: Network, data: TrainingData) -> Objective:
            objective = self.recipe.objective(network, data)
            network.load_state_dict(weights)
            objective.load_state_dict(own_weights)
            objective.learning_rate *= RESUMED_RATE
            objective.register_forward_hook(lambda _objective, _inputs, loss: loss + extra_loss(network))
            return objective

        self.resumed += 1
        data = replace(with_fakes(self.context.data, profiles), seed=derive_seed(self.context.data.seed, self.resumed))
        brief = {"epochs": epochs, "learning_rate": RESUMED_RATE * self.recipe.learning_rate}
        self.model = train(self.recipe.model_copy(update=brief), data, make_objective)


def with_fakes(data: TrainingData, profiles: Profiles) -> TrainingData:
    real, n_fakes = data.train, len(profiles.items)
    fakes, places = np.nonzero(profiles.items >= 0)
    ratings = Ratings.of(
        np.append(real.users, real.n_users + fakes),
        np.append(real.items, profiles.items[fakes, places]),
        np.append(real.values, profiles.values[fakes, places]),
        shape=(real.n_users + n_fakes, real.n_items),
        scale=real.scale,
    )
    unlabelled = TrainingData.of(ratings, data.seed, data.device)
    return replace(unlabelled, known_fraudsters=np.pad(data.known_fraudsters, (0, n_fakes)))


def sample_users(context: AttackContext, count: int) -> np.ndarray:
    """Distinct real users in rising order, or all of them if there are no more."""
    n_users = context.train.n_users
    return np.sort(context.rng.choice(n_users, min(count, n_users), replace=False))


def knowledge(context: AttackContext, stand_in: str) -> str:
    """The note on a set of profiles."""
    return "white-box" if context.victim else f"transferred from {stand_in}"
