"""The posterior-detection recommender."""

from typing import Annotated, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor

from robench import Network, Objective, Share, TrainingData, auc
from robench_plugins.defenses.detector_defense import DetectorDefense
from robench_plugins.joint_detection.weighting import UserWeighted

PRIOR_FLOOR = 1e-4
THRESHOLD_STEP, LOWEST_C1 = 0.025, 0.2

ErrorRate = Annotated[float, Field(ge=PRIOR_FLOOR, lt=0.5)]


class Pdr(DetectorDefense):
    """Lai, Zhu, Fan, Zhang and Zhou, "Towards Adversarially Robust Recommendation from Adaptive Fraudster Detection".

    Each user's loss is weighted by a detector's posterior that the user is genuine. The labels are only priors, and
    confident posteriors correct them. The detector reads GraphRfi's embeddings, or a GraphSAGE layer elsewhere.

    Departures, and what the paper leaves open:
    - The implicit-posterior loss is summed over both classes and averaged over users. Lambda is GraphRfi's 5.
    - The detector sees each loss relative to the batch's mean, so that lambda suits every recommender.
    - c1 falls to 0.2 and c2 rises to 1. The paper swaps min and max, which would end all raising at once.
    - Priors are adjusted after each epoch once the AUC has reached a0, and never if only one class is labelled.
    - The prior is clipped, as in the text and not in Algorithm 2, and stays 1e-4 from 0 and 1 to keep its log finite.
    - The GraphSAGE layer reads a sample of 32 ratings from longer profiles.
    """

    p0: ErrorRate = 0.01
    """The prior that a user labelled fake is genuine."""
    p1: ErrorRate = 0.2
    """The prior that a user labelled genuine is fake. It acts as a quota: about this share is suspected at first."""
    a0: Annotated[float, Field(gt=0.5, le=1)] | None = None
    """The AUC on the noisy labels that starts the adjustment. Null is the paper's 0.8 on GraphRfi and 0.7 elsewhere."""
    alpha: Share = 0.05
    """How fast priors are adjusted."""
    c1: Annotated[float, Field(ge=LOWEST_C1, le=1)] = 0.4
    """At first, a posterior below this lowers the prior."""
    c2: Share = 0.85
    """At first, a posterior above this raises the prior."""

    @model_validator(mode="after")
    def _thresholds_are_ordered(self) -> Self:
        if self.c1 > self.c2:
            raise ValueError("c1 must not exceed c2")
        return self

    def objective(self, network: Network, data: TrainingData) -> Objective:
        return PosteriorDetection(self, network, data)

    def adjusted(self, prior: Tensor, posterior: Tensor, adjustments: int) -> Tensor:
        """Section VI-C: the priors of being fake after one more adjustment."""
        c1 = max(self.c1 - THRESHOLD_STEP * adjustments, LOWEST_C1)
        c2 = min(self.c2 + THRESHOLD_STEP * adjustments, 1.0)
        lowered = (1 - self.alpha) * prior - self.alpha * (1 - posterior)
        raised = (1 - self.alpha) * prior + self.alpha * posterior
        prior = torch.where(posterior < c1, lowered, torch.where(posterior > c2, raised, prior))
        return prior.clamp(PRIOR_FLOOR, 1 - PRIOR_FLOOR)


class PosteriorDetection(UserWeighted):
    """Eq. 11 and Algorithm 2."""

    def __init__(self, recipe: Pdr, network: Network, data: TrainingData) -> None:
        super().__init__(network, data, recipe.classifier, recipe.label_weight, recipe.learning_rate, recipe.detach)
        self.recipe, self.labelled = recipe, data.labels
        self.a0 = recipe.a0 or (0.8 if self.sage is None else 0.7)
        self.prior = torch.where(self.labels > 0, 1 - recipe.p0, recipe.p1)
        self.adjustments = 0

    def label_loss(self, logits: Tensor, users: Tensor) -> Tensor:
        return implicit_posterior_loss(logits.sigmoid(), self.prior[users])

    def end_epoch(self, network: Network, progress: float) -> None:
        super().end_epoch(network, progress)
        if self.adjustments or self._detects_well():
            self.prior = self.recipe.adjusted(self.prior, self.fake, self.adjustments)
            self.adjustments += 1

    def _detects_well(self) -> bool:
        if self.labelled.all() or not self.labelled.any():
            return False
        fake = self.fake.cpu().numpy()
        return auc(fake[self.labelled], fake[~self.labelled]) >= self.a0


def implicit_posterior_loss(posterior: Tensor, prior: Tensor) -> Tensor:
    """The QR loss of Rolf et al. (UAI 2022), from each user's two probabilities of being fake."""
    posteriors, priors = torch.stack([posterior, 1 - posterior]), torch.stack([prior, 1 - prior])
    shares = posteriors.mean(1).clamp(min=1e-12)
    return (shares * shares.log()).sum() - (posteriors * priors.log()).sum(0).mean()
