"""What the defenses that delete suspects share."""

from abc import abstractmethod
from typing import Annotated

import numpy as np
from pydantic import Field

from robench import Defense, Model, Recommender, TrainingData


class Filter(Defense):
    share: Annotated[float, Field(ge=0, lt=1)] = 0.05
    """The most users to delete, as a share of all. The defender does not know how many are fake."""

    @abstractmethod
    def suspicion(self, data: TrainingData) -> np.ndarray:
        """One number per user, higher for a likelier fake, and 0 for a user against whom nothing speaks."""

    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        suspicion = self.suspicion(data)
        return Model(recommender.fit(data.without_users(self._removed(suspicion))).scores, suspicion)

    def rating_weights(self, data: TrainingData, ranking: bool) -> np.ndarray:
        """This makes a filter a ``Screen``, which attacks can adapt to."""
        return ~self._removed(self.suspicion(data))[data.train.users]

    def _removed(self, suspicion: np.ndarray) -> np.ndarray:
        suspects = np.argsort(-suspicion, kind="stable")[: int(self.share * len(suspicion))]
        removed = np.zeros(len(suspicion), dtype=bool)
        removed[suspects] = suspicion[suspects] > 0
        return removed
