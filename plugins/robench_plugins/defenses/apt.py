"""Adversarial poisoning training."""

from dataclasses import replace
from typing import ClassVar, cast

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveInt

from robench import (
    Batch,
    Defense,
    GradientRecommender,
    Hypergradient,
    Model,
    Profiles,
    Recommender,
    Skip,
    SoftRatings,
    TrainingData,
    seeded,
    train,
    with_fakes,
)
from robench_plugins.stars import item_normals

PROBES = 10  # helpers at whom the influences are taken
AUDIENCE = 2048  # users whose training error counts
LENGTH = 4  # a helper's profile, in mean profiles; the authors' settings are about this on three of their four logs
RETRAINING = 0.1  # the share of the recommender's epochs for each set of helpers


class Apt(Defense):
    """Wu, Lian, Ge, Zhu, Chen and Yuan, "Fight Fire with Fire: Towards Robust Recommender Systems via Adversarial
    Poisoning Training", SIGIR 2021.

    The defender adds helper users, and replaces them several times. They rate generously the items on which a rating
    would lower the training error most. It needs a model of ratings.

    Departures:
    - The model is trained to the end first, and then trained on with each set of helpers. The authors add the first
      set after 15 of 25 epochs.
    - An influence is that of the very rating that a helper would give, by conjugate gradients. The authors take it at
      the ten real users with the shortest profiles, by LiSSA.
    - If too few items lower the error, the helpers rate just those.
    """

    needs_gradients: ClassVar[bool] = True
    needs_ratings: ClassVar[bool] = True

    helpers: PositiveInt = 50
    """The number of helper users."""
    rounds: PositiveInt = 5
    """How many sets of them are drawn."""
    length: PositiveInt | None = None
    """Ratings per helper. Null is four times a real user's."""
    beta: NonNegativeFloat = 20.0
    """How strongly the most helpful items are preferred. 0 draws evenly among those that help."""
    shift: float = 1.0
    """What is added to a rating drawn like the item's others, in quarters of the scale."""

    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        assert isinstance(recommender, GradientRecommender)
        if not recommender.predicts_ratings:
            raise Skip("apt lowers the error of predicted ratings, and this recommender only ranks")
        rng, n_users = np.random.default_rng(data.seed), data.train.n_users
        epochs = max(1, round(RETRAINING * cast(int, recommender.suited_to(data.train).epochs)))
        helped = _with_helpers(data, self.draw(data, np.zeros(data.train.n_items), rng))
        model = train(recommender, helped)
        for _ in range(self.rounds):
            helped = _with_helpers(data, self.draw(data, influences(self, recommender, helped, model, rng), rng))
            model = train(recommender.warm_started(model, epochs), helped)
        suspicion = None if model.suspicion is None else model.suspicion[:n_users]
        return Model(model.scores, suspicion, weights=model.weights)

    def draw(self, data: TrainingData, influence: np.ndarray, rng: np.random.Generator) -> Profiles:
        ratings, scale, helpful = data.train, data.train.scale, np.flatnonzero(influence < 0)
        odds = self.beta * influence[helpful] / influence.min(initial=-1e-30)
        length = self.length or round(LENGTH * len(ratings) / ratings.n_users)
        items = helpful[np.argsort(-odds - rng.gumbel(size=(self.helpers, len(helpful))))[:, :length]]
        means, spreads = item_normals(ratings)
        return Profiles(
            items, scale.snap(scale.snap(rng.normal(means[items], spreads[items])) + self.shift * scale.star)
        )


def influences(
    recipe: Apt, recommender: Recommender, helped: TrainingData, model: Model, rng: np.random.Generator
) -> np.ndarray:
    """For each item, how the training error would change with a helper's rating of it."""
    log, n_real = helped.train, helped.train.n_users - recipe.helpers
    present = Batch.of(log.select(log.users >= n_real), helped)
    probes, items = np.divmod(np.arange(min(PROBES, recipe.helpers) * log.n_items), log.n_items)
    values = log.scale.snap(log.item_means + recipe.shift * log.scale.star)[items]
    possible = helped.tensor(n_real + probes), helped.tensor(items), helped.tensor(values, torch.float32)
    weights = torch.zeros_like(possible[2]).requires_grad_()
    columns = map(torch.cat, zip((*present, torch.ones_like(present.values)), (*possible, weights), strict=True))
    audience = np.sort(rng.permutation(n_real)[:AUDIENCE])
    rated = Batch.of(log.select(log.rows_of(audience)), helped)
    with seeded(helped.seed, helped.device):
        box = recommender.white_box(helped, model, n_real, Hypergradient(1, solver_steps=20))
        assert box
        scores = box.scores(SoftRatings(n_real, *columns), helped.tensor(audience))
        errors = scores[torch.searchsorted(helped.tensor(audience), rated.users), rated.items] - rated.values
        return torch.autograd.grad(errors.square().sum(), weights)[0].view(-1, log.n_items).sum(0).cpu().numpy()


def _with_helpers(data: TrainingData, helpers: Profiles) -> TrainingData:
    return replace(with_fakes(data, helpers), reported=np.append(data.reported, np.zeros(len(helpers.items), bool)))
