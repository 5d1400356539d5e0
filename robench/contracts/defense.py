"""The contract of a defense."""

from abc import abstractmethod
from typing import ClassVar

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

    @abstractmethod
    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        """Fit the recommender on data that may be poisoned. The model must score every user, removed ones too."""
