"""Deleting the fake users that were caught."""

from typing import ClassVar

from robench import Defense, Model, Recommender, TrainingData


class RemoveAnomaly(Defense):
    """The baseline of Lai et al., "Towards Adversarially Robust Recommendation from Adaptive Fraudster Detection".

    It deletes the share tau of the injected users that the defender has labelled. As in the paper, the fraudsters that
    the data set itself labels stay.
    """

    needs_labels: ClassVar[bool] = True

    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        return recommender.fit(data.without_users(data.reported))
