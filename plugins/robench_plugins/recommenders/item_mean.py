"""The trivial rating predictor."""

from typing import ClassVar

from robench import Model, Recommender, TrainingData


class ItemMean(Recommender):
    """Predicts each item's mean training rating for everyone, and the overall mean for an item without ratings."""

    predicts_ratings: ClassVar[bool] = True
    needs_ratings: ClassVar[bool] = True

    def fit(self, data: TrainingData) -> Model:
        means = data.tensor(data.train.item_means).float()
        return Model(lambda users: means.expand(len(users), -1))
