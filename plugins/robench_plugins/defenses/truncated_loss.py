"""Adaptive denoising training."""

from typing import Annotated, ClassVar

import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor

from robench import (
    Batch,
    Defense,
    Examples,
    GradientRecommender,
    Model,
    Network,
    Objective,
    Recommender,
    Share,
    TrainingData,
    train,
)


class TruncatedLoss(Defense):
    """Wang, Feng, He, Nie and Chua, "Denoising Implicit Feedback for Recommendation", WSDM 2021: T-CE, and with
    `share: 0, beta: 0.25` R-CE.

    Each step ignores the rated examples with the largest losses, taking them for noise. It was made for accidental
    clicks. Fakes that agree with each other are fitted early, and so may be kept.

    Departures:
    - The paper's loss is a cross-entropy, as in `ncf`. On other losses the same rule is our adaptation: every example
      is a rated one, and R-CE's weight is exp(-beta * loss), which on a cross-entropy is the paper's.
    - `share` counts the rated examples. The paper's rate counts the whole batch, and so is half of it.
    - The share rises with the progress of training, and not over a fixed number of steps.
    """

    needs_gradients: ClassVar[bool] = True

    share: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """The share of the rated examples that is ignored in the end."""
    ramp: Share = 1.0
    """The progress of training at which that share is reached."""
    beta: NonNegativeFloat = 0.0
    """How much less an example counts for a larger loss."""

    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        assert isinstance(recommender, GradientRecommender)
        return train(recommender, data, lambda _network, _data: Truncated(self, recommender.predicts_ratings))


class Truncated(Objective):
    def __init__(self, recipe: TruncatedLoss, of_ratings: bool) -> None:
        super().__init__()
        self.recipe, self.of_ratings, self.share = recipe, of_ratings, 0.0 if recipe.ramp else recipe.share

    def forward(self, network: Network, batch: Examples) -> Tensor:
        losses = network(batch)
        with torch.no_grad():
            has_negatives = isinstance(batch, Batch) and not self.of_ratings
            rated = batch.values > 0 if has_negatives else torch.ones_like(losses, dtype=torch.bool)  # type: ignore[attr-defined]
            worst = losses.masked_fill(~rated, -torch.inf).topk(int(self.share * rated.sum()), sorted=False).indices
            weights = torch.exp(-self.recipe.beta * losses).index_fill(0, worst, 0)
        return (weights * losses).sum() / (len(losses) - len(worst)) + network.penalty()

    def end_epoch(self, network: Network, progress: float) -> None:
        self.share = self.recipe.share * (1 if progress >= self.recipe.ramp else progress / self.recipe.ramp)
