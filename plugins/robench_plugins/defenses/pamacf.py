"""Adversarial training with a personalised magnitude."""

from typing import Annotated, ClassVar

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor
from torch.nn.functional import softplus

from robench import (
    Defense,
    Examples,
    GradientRecommender,
    Model,
    Network,
    Objective,
    Recommender,
    Skip,
    TrainingData,
    Triples,
    edge_dot,
    train,
)

TINY, USUAL_SHARE = 1e-12, 0.12


class PamaCf(Defense):
    """Zhang, Cao, Wu, Sun, Shen and Cheng, "Understanding and Improving Adversarial Collaborative Filtering for Robust
    Recommendation", NeurIPS 2024.

    Each of a triple's three vectors moves by epsilon * c_u in the direction that raises its pairwise loss most, and
    that loss is minimised too. In a graph model the propagated vectors move. As in the authors' code,
    c_u = 2 * sigmoid(|p_u|^2 / mean |p|^2 - 1), so users with long embeddings get more noise. It needs a recommender
    that is trained on `Triples`.

    As in `adversarial-training`, the two losses are averaged and not added, and the noise starts once the recommender
    has stopped improving. The authors start it after 5 of 30 epochs, and choose `epsilon` from 0.3 to 0.9 for each log.
    Our embeddings are penalised more than theirs, and on a dense log such noise would outweigh them.
    """

    needs_gradients: ClassVar[bool] = True

    epsilon: PositiveFloat | None = None
    """The length of the noise for an average user. Null is 0.12 of the length of that user's embedding."""
    weight: NonNegativeFloat = 1.0
    """The weight of the loss under noise, against 1 for the plain loss."""
    start: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """The progress of training at which the noise starts."""

    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        assert isinstance(recommender, GradientRecommender)
        return train(recommender, data, lambda _network, _data: MovedTriples(self))


class MovedTriples(Objective):
    def __init__(self, recipe: PamaCf) -> None:
        super().__init__()
        self.recipe, self.noisy = recipe, recipe.start == 0

    @property
    def is_idle(self) -> bool:
        return not self.noisy

    def forward(self, network: Network, batch: Examples) -> Tensor:
        if not isinstance(batch, Triples):
            raise Skip("pamacf moves the vectors of pairwise triples, and this recommender is not trained on those")
        losses = network(batch)
        if self.noisy:
            positive = losses.clamp(min=TINY)
            lag = positive + torch.log(-torch.expm1(-positive))  # whose softplus is the loss, any biases included
            moved = softplus(lag + self.lost_lead(network, batch))
            losses = (losses + self.recipe.weight * moved) / (1 + self.recipe.weight)
        return losses.mean() + network.penalty()

    def lost_lead(self, network: Network, batch: Triples) -> Tensor:
        """With d = q_i - q_j, p moves against d and d twice against p. So p . d falls by this much."""
        if (tables := network.embeddings()) is None:
            raise Skip("pamacf moves embeddings, and this recommender's network gives none")
        (users, items), (who, rated, unrated) = tables, batch
        of_users, of_items = users.square().sum(1).index_select(0, who), items.square().sum(1)
        apart = of_items.index_select(0, rated) + of_items.index_select(0, unrated)
        p, d = (each.clamp(min=TINY).sqrt() for each in (of_users, apart - 2 * edge_dot(items, items, rated, unrated)))
        with torch.no_grad():
            usual = of_users.mean().clamp(min=TINY)
            radius = 2 * (self.recipe.epsilon or USUAL_SHARE * usual.sqrt()) * torch.sigmoid(of_users / usual - 1)
            cosine = (edge_dot(users, items, who, rated) - edge_dot(users, items, who, unrated)) / (p * d)
        return radius * (2 * p + d) - 2 * radius.square() * cosine.clamp(-1, 1)

    def end_epoch(self, network: Network, progress: float) -> None:
        self.noisy = progress >= self.recipe.start
