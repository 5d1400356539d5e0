"""The trivial ranker."""

from robench import Model, Recommender, TrainingData


class MostPopular(Recommender):
    """Ranks items by their number of training ratings, whatever the values."""

    def fit(self, data: TrainingData) -> Model:
        counts = data.tensor(data.train.item_counts).float()
        return Model(lambda users: counts.expand(len(users), -1))
