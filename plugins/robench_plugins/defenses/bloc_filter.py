"""robench's own defense: deleting the blocs of similar users that move an item."""

from dataclasses import replace

import numpy as np

from robench import Defense, Model, Recommender, TrainingData
from robench_plugins.detectors.bloc.model import Bloc


class BlocFilter(Bloc, Defense):
    """robench's own defense, described in docs/own-methods.md. It reads no labels and deletes no fixed share.

    A rating is deleted if the detector `bloc` scores its blocs above a limit, and its author too if far above it.
    """

    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        kept, suspicion = self.examine(data.train, ranking=not recommender.predicts_ratings)
        cleaned = replace(data.without_users(suspicion > self.limit), train=data.train.select(kept))
        return replace(recommender.fit(cleaned), suspicion=suspicion, suspicion_history=())

    def rating_weights(self, data: TrainingData, ranking: bool) -> np.ndarray:
        return self.examine(data.train, ranking)[0]
