"""The contract of a recommender."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from pydantic import PrivateAttr

from robench.contracts.method import Method
from robench.contracts.white_box import Hypergradient, WhiteBox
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
    weights: Mapping[str, torch.Tensor] | None = None
    """What a warm start goes on from."""


class Recommender(Method):
    predicts_ratings: ClassVar[bool] = False
    """If true, the scores are ratings on the data's scale, and their RMSE is measured."""

    closed_form: ClassVar[bool] = False
    """If true, its ``white_box`` gives the scores of a real fit for any fake ratings, and so needs no refits."""

    _start: Mapping[str, torch.Tensor] | None = PrivateAttr(None)
    _warm_epochs: int | None = PrivateAttr(None)

    @abstractmethod
    def fit(self, data: TrainingData) -> Model: ...

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        """Values for the parameters that are null by default because they depend on the log."""
        return {}

    def suited_to(self, ratings: Ratings) -> Self:
        """A copy with those values filled in."""
        defaults = self.defaults_for(ratings)
        return self.model_copy(update={name: value for name, value in defaults.items() if getattr(self, name) is None})

    def warm_started(self, model: Model, epochs: int | None = None) -> Self:
        """A copy whose ``fit`` goes on from one of its own models, if that has ``weights``: briefly, or for so long."""
        warm = self.model_copy()
        warm._start, warm._warm_epochs = model.weights, epochs
        return warm

    def resumes(self, weights: Mapping[str, torch.Tensor]) -> bool:
        """For ``fit``: overwrite these new weights with the warm start's, if there is one. It can then be brief.

        Tables of users may have grown or shrunk at their end.
        """
        for name, start in (self._start or {}).items():
            if name in weights and weights[name].shape[1:] == start.shape[1:]:
                rows = slice(min(len(weights[name]), len(start))) if start.ndim else ...
                weights[name][rows] = start[rows].to(weights[name].device)
        return bool(self._start)

    def white_box(self, data: TrainingData, model: Model, n_real: int, method: Hypergradient) -> WhiteBox | None:
        """Optional: scores that are differentiable in the ratings of the users from ``n_real`` on.

        ``model`` has been fitted to ``data``, which holds their first profiles.
        """
        return None

    @property
    def offers_gradients(self) -> bool:
        return self.overrides(Recommender, "white_box")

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
