"""How long an iterative model trains."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Self

import numpy as np
import torch
from torch import Tensor

from robench.contracts.recommender import Recommender, TrainingData
from robench.evaluation.metrics import accuracy_curves, root_mean_squared_error
from robench.evaluation.ranking import rank
from robench.seeds import rng_for

Scores = Callable[[Tensor], Tensor]
Weights = Mapping[str, Tensor]
LIST_LENGTH = 20
FEWEST_RATINGS = 100  # fewer would stop training by chance
JUDGED_SCORES, FEWEST_JUDGES = 2**27, 1000  # a larger log is judged on a sample of its users
# Smaller changes of the accuracy are taken for noise.
NDCG_TOLERANCE, RMSE_TOLERANCE = 0.01, 0.001
OWN_SHARE = 0.5  # of a fall under a defense, that the recommender must show alone for it to count as overfitting
SURE_RATINGS = 3000  # with fewer, chance would often send a model back, and leave it undertrained
GROWTH = 4 / 3  # of the epochs, from one check to the next
PATIENCE = 2  # checks without a gain
# The first phase stops growing at so many times its plan, or once it has passed over so many ratings.
MOST_STRETCH, MOST_RATINGS_PASSED = 16, 140_000_000
WARM_EPOCHS, WARM_RATE = 0.15, 0.3  # shares; a fresh optimiser at the full step size would throw the weights off


class Validation:
    """A model's accuracy on validation data: NDCG, or minus the RMSE for a model of ratings."""

    def __init__(self, data: TrainingData, predicts_ratings: bool) -> None:
        validation, self.device, self.predicts_ratings = data.validation, data.device, predicts_ratings
        users = np.flatnonzero(validation.user_counts)
        size = max(FEWEST_JUDGES, JUDGED_SCORES // validation.n_items)
        users = np.sort(rng_for(data.seed, "judges").permutation(users)[:size])
        held_out = validation.select(validation.rows_of(users))
        self.held_out = replace(held_out, users=np.searchsorted(users, held_out.users), n_users=len(users))
        self.users, self.seen = data.tensor(users), data.train.interactions()[users]
        self.most_epochs = MOST_RATINGS_PASSED // max(len(data.train), 1)
        self.tolerance = RMSE_TOLERANCE if predicts_ratings else NDCG_TOLERANCE
        self.clear_fall = max(1.0, SURE_RATINGS / len(validation)) ** 2  # in tolerances

    def __call__(self, scores: Scores) -> float:
        depth, queries = 1 if self.predicts_ratings else LIST_LENGTH, [self.held_out.interactions()]
        (places,) = rank(lambda at: scores(self.users[at]), self.seen, queries, depth, self.device)
        if self.predicts_ratings:
            return -root_mean_squared_error(places.scores, self.held_out)
        return float(accuracy_curves(places, self.held_out, np.array([depth]))["ndcg"][0])


class Schedule:
    """Epochs in two phases. ``progress`` runs from 0 to 1/2 in the first, and on to 1 while the step size falls.

    With validation data the first phase lasts at least half of the planned epochs, and for as long as the accuracy
    rises. Large steps are noisy, so a model counts as overfitted only if both phases end clearly below an earlier
    epoch. It then goes back to the check before that one, since the second phase trains on, and repeats that phase.
    So a defense that starts at 1/2 always acts.

    A defense may also cost accuracy as it takes hold, and going back would undo it. So its trainer sets ``own_fall``,
    which gives the ``fall`` of the recommender alone.
    """

    def __init__(
        self,
        planned: int,
        validation: Validation | None,
        scores: Scores,
        weights: Weights,
        rate: float = 1.0,
        cools: bool = True,
    ) -> None:
        self.validation, self.scores, self.weights, self.rate = validation, scores, weights, rate
        self.epoch, self._first_phase = 0, planned // 2 if cools else planned
        self._second_phase = planned - self._first_phase
        self._progress, self._step = Fraction(0), Fraction(1, planned)
        self._searching = validation is not None and self._first_phase > 0
        self._checks = {max(1, round(self._first_phase * share)) for share in (1 / 8, 1 / 4, 1 / 2, 1 / GROWTH, 1)}
        self._best, self._idle_checks = -np.inf, 0
        self.fall = 0.0  # from the best accuracy to the end of both phases, in tolerances
        self.own_fall: Callable[[], float] | None = None
        self._kept: list[tuple[int, list[Tensor]]] = []  # the last two epochs that were as good as the best so far

    @classmethod
    def of(
        cls,
        recommender: Recommender,
        count: str,
        data: TrainingData,
        scores: Scores,
        weights: Weights,
        cools: bool = True,
    ) -> Self:
        """``count`` names the recommender's parameter for the epochs. ``weights`` are what training changes in place.

        A warm start is loaded into them, and ``rate`` is then the share of the step size to use. A model that has no
        step size needs no second phase, and says ``cools=False``.
        """
        planned = getattr(recommender.suited_to(data.train), count)
        if recommender.resumes(weights):
            return cls(
                recommender._warm_epochs or max(1, round(WARM_EPOCHS * planned)), None, scores, weights, WARM_RATE
            )
        validated = getattr(recommender, count) is None and len(data.validation) >= FEWEST_RATINGS
        validation = Validation(data, recommender.predicts_ratings) if validated else None
        return cls(planned, validation, scores, weights, cools=cools)

    @property
    def progress(self) -> float:
        return float(self._progress)

    @property
    def done(self) -> bool:
        return self._progress >= 1

    @torch.no_grad()
    def advance(self) -> None:
        """Call it after each epoch, with the model ready to give scores."""
        self.epoch += 1
        if self._searching and self.epoch in self._checks:
            self._check()
        if not self._searching or self.epoch < self._first_phase:
            self._progress = min(Fraction(1), self._progress + self._step)
        if self.done and self._kept:
            (epochs, weights), self._kept = self._kept[0 if self._second_phase else -1], []
            assert self.validation
            self.fall = -self._lead()
            is_clear = self.fall > self.validation.clear_fall
            if is_clear and (self.own_fall is None or self.own_fall() >= OWN_SHARE * self.fall):
                for tensor, earlier in zip(self.weights.values(), weights, strict=True):
                    tensor.copy_(earlier)
                if self._second_phase:
                    self._progress, self._step = Fraction(1, 2), Fraction(1, 2 * min(self._second_phase, epochs))

    def _check(self) -> None:
        lead = self._lead()
        self._idle_checks = 0 if lead > 1 else self._idle_checks + 1
        if lead >= -1:
            self._kept = [*self._kept[-1:], (self.epoch, [tensor.clone() for tensor in self.weights.values()])]
        if self.epoch < self._first_phase:
            return
        extended = self.epoch > self._first_phase
        assert self.validation
        most = min(MOST_STRETCH * self._first_phase, self.validation.most_epochs)
        if self._idle_checks < (PATIENCE if extended else 1) and self.epoch < most:
            self._checks.add(max(self.epoch + 1, round(self.epoch * GROWTH)))
            return
        self._searching, self._kept = False, self._kept if lead < -1 else []
        if extended and self._second_phase:
            self._step = Fraction(1, 2 * max(self._second_phase, self.epoch // 3))
            self._progress = Fraction(1, 2) - self._step

    def _lead(self) -> float:
        """Over the best accuracy so far, in units of its noise. A clear lead makes this the best."""
        assert self.validation
        accuracy = self.validation(self.scores)
        if (lead := (accuracy - self._best) / (self.validation.tolerance * abs(accuracy) + 1e-12)) > 1:
            self._best = accuracy
        return lead
