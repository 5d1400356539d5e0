"""The contract of a recommender."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import torch
from numpy.typing import ArrayLike

from robench.contracts.method import Method
from robench.data.ratings import Ratings
from robench.devices import CPU


@dataclass(frozen=True, eq=False)
class TrainingData:
    """All that a defender knows. It may hold fake users, which nothing but their ratings gives away."""

    train: Ratings
    validation: Ratings  # may be empty
    known_fraudsters: np.ndarray  # a mask over users: the data set's own labels
    reported: np.ndarray  # a mask over users: the share tau of the injected ones
    seed: int = 0
    device: torch.device = CPU

    @classmethod
    def of(cls, train: Ratings, seed: int = 0, device: torch.device = CPU) -> Self:
        """Ratings alone, with no validation data and no labels."""
        nobody = np.zeros(train.n_users, dtype=bool)
        return cls(train, train.select(np.arange(0)), nobody, nobody, seed, device)

    @property
    def labels(self) -> np.ndarray:
        """The users labelled fake. The labels are noisy: most injected users are not among them."""
        return self.known_fraudsters | self.reported

    def tensor(self, values: ArrayLike, dtype: torch.dtype | None = None) -> torch.Tensor:
        """A copy of an array on the device."""
        return torch.tensor(np.asarray(values), dtype=dtype, device=self.device)

    def without_users(self, removed: np.ndarray) -> Self:
        """Forget the ratings and the labels of the users in a mask. Everyone keeps their index."""
        return replace(
            self,
            train=self.train.without_users(removed),
            validation=self.validation.without_users(removed),
            known_fraudsters=self.known_fraudsters & ~removed,
            reported=self.reported & ~removed,
        )


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted recommender."""

    scores: Callable[[torch.Tensor], torch.Tensor | np.ndarray]
    """From int64 user indices on the device to finite scores of shape (users, items). Higher is better."""
    suspicion: np.ndarray | None = None
    """One number per user, higher for a likelier fake."""
    suspicion_history: Sequence[np.ndarray] = ()
    """The same after each epoch."""


class Recommender(Method):
    predicts_ratings: ClassVar[bool] = False
    """If true, the scores are ratings on the data's scale, and their RMSE is measured."""

    @abstractmethod
    def fit(self, data: TrainingData) -> Model: ...

    def step_elements(self, ratings: Ratings) -> int:
        """About how many numbers torch handles in one step of fitting. Large steps get a card under ``auto``."""
        return 0

    def vote(self, data: TrainingData, samples: np.ndarray, seeds: np.ndarray, top: int) -> np.ndarray | None:
        """An optional fast path for ensembles: train many small models at once.

        Model ``k`` is trained with ``seeds[k]`` on the ratings of the users ``samples[k]`` and on nothing else.
        Return, with shape (models, users per sample, top), the best items of each of these users among those that
        occur in the sample and that the user has not rated, best first, padded with -1.
        Return None to have ``fit`` called for one sample at a time.
        """
        return None
