"""A majority vote of base models."""

import math
from typing import ClassVar

from pydantic import PositiveInt

from robench import Defense, Model, Ratings, Recommender, TrainingData
from robench_plugins.certifiers.sampling import Sampling

DEFAULT_APPEARANCES = 30


class Ensemble(Sampling, Defense):
    """The recommender of Jia, Liu, Hu and Gong, "PORE: Provably Robust Recommender Systems against Data Poisoning
    Attacks", USENIX Security 2023.

    Base models are trained on samples of users, and an item's score is its number of votes. With the same
    `sample_users` and `base_top`, it tends to the ensemble that `pore` and `bagging` certify as `models` grows.
    """

    ranks_only: ClassVar[bool] = True

    base_top: PositiveInt = 10
    """N', the items that each sampled user votes for."""
    models: PositiveInt | None = None
    """T, the number of base models. Null means enough to sample each user 30 times on average."""

    def step_elements(self, recommender: Recommender, ratings: Ratings) -> int:
        return 0  # base models are small

    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        n_users = data.train.n_users
        models = self.models or math.ceil(DEFAULT_APPEARANCES * n_users / self.sample_size(n_users))
        counts = self.ballot().cast(recommender, data, range(models)).counts
        return Model(lambda users: counts[users.cpu().numpy()].toarray())
