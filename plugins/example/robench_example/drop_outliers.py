"""A filtering defense, which works with any recommender."""

from dataclasses import replace

import numpy as np
from pydantic import PositiveFloat

from robench import Defense, Model, Recommender, TrainingData


class DropOutliers(Defense):
    """Deletes the users whose ratings lie far from the items' means."""

    needs_ratings = True

    limit: PositiveFloat = 1.5
    """The mean distance that is tolerated, in quarters of the rating range."""

    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        train = data.train
        distances = np.abs(train.values - train.item_means[train.items]) / train.scale.star
        suspicion = np.bincount(train.users, distances, train.n_users) / np.maximum(train.user_counts, 1)
        model = recommender.fit(data.without_users(suspicion > self.limit))
        return replace(model, suspicion=suspicion)
