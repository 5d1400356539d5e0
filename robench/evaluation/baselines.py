"""The trivial methods, which run on every split so that a broken one cannot pass for good."""

from typing import ClassVar

import numpy as np

from robench.contracts.detector import Detector
from robench.contracts.recommender import Model, Recommender, TrainingData


class MostPopular(Recommender):
    """Ranks items by their number of training ratings, whatever the values."""

    def fit(self, data: TrainingData) -> Model:
        counts = data.tensor(data.train.item_counts).float()
        return Model(lambda users: counts.expand(len(users), -1))


class ItemMean(Recommender):
    """Predicts each item's mean training rating for everyone, and the overall mean for an item without ratings."""

    predicts_ratings: ClassVar[bool] = True
    needs_ratings: ClassVar[bool] = True

    def fit(self, data: TrainingData) -> Model:
        means = data.tensor(data.train.item_means).float()
        return Model(lambda users: means.expand(len(users), -1))


class FewRatings(Detector):
    """The fewer ratings a user has, the more suspect they are."""

    def suspicion(self, data: TrainingData) -> np.ndarray:
        return -data.train.user_counts
