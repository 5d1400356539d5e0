"""How a defense lets an attack adapt to it."""

from typing import Protocol, runtime_checkable

import numpy as np

from robench import TrainingData


@runtime_checkable
class Screen(Protocol):
    """A defense that can say what it trusts before it trains. Having this method is enough: nothing is inherited."""

    def rating_weights(self, data: TrainingData, ranking: bool) -> np.ndarray:
        """How much each training rating counts, from 0 to 1. ``ranking`` says that the recommender ignores the values.

        An attack calls this a few hundred times. It needs no gradient, so hard thresholds hide nothing from it.
        """
