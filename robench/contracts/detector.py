"""The contract of a detector."""

from abc import abstractmethod

import numpy as np

from robench.contracts.method import Method
from robench.contracts.recommender import TrainingData


class Detector(Method):
    """It looks for fake users in a log, with no recommender. The defense ``filter`` deletes those that it finds."""

    @abstractmethod
    def suspicion(self, data: TrainingData) -> np.ndarray:
        """One number per user, higher for a likelier fake. A filter never deletes a user with the lowest number."""
