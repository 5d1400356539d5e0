"""The contract of a defense."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from robench.contracts.method import Method
from robench.contracts.recommender import Model, Recommender, TrainingData
from robench.data.ratings import Ratings


class Defense(Method):
    needs_gradients: ClassVar[bool] = False
    """If true, the defense is skipped unless the recommender is a ``GradientRecommender``."""
    ranks_only: ClassVar[bool] = False
    """If true, the defended model's scores are not ratings, even where the recommender's are."""

    def step_elements(self, recommender: Recommender, ratings: Ratings) -> int:
        """As ``Recommender.step_elements``, for the defended model."""
        return recommender.step_elements(ratings)

    def rating_weights(self, data: TrainingData, ranking: bool) -> np.ndarray | None:
        """How much each training rating counts, from 0 to 1, if the defense can say so before it trains.

        ``ranking`` says that the recommender ignores the values. An attack may call this a few hundred times to adapt
        to the defense. It needs no gradient, so hard thresholds hide nothing from it.
        """
        return None

    @property
    def weighs_ratings(self) -> bool:
        return self.overrides(Defense, "rating_weights")

    @abstractmethod
    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        """Fit the recommender on data that may be poisoned. The model must score every user, removed ones too."""
