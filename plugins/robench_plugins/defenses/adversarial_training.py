"""Training against worst-case noise on the parameters."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, cast

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn
from torch.func import functional_call

from robench import Defense, Examples, GradientRecommender, Model, Network, Objective, Recommender, TrainingData, train

RANKING_EPSILON, RATING_EPSILON = 0.5, 0.1
NEGLIGIBLE = 1e-10
"""A shorter gradient is rounding error, and is not stretched to full length."""


class AdversarialTraining(Defense):
    """He, He, Du and Chua, "Adversarial Personalized Ranking for Recommendation", SIGIR 2018, on any network's loss.

    Each step also minimises the loss with the parameters moved by `epsilon` along their gradient. Each row of an
    embedding table moves that far, as in APR's code. So does each dense layer and each vector of biases as a whole, as
    in Yuan, Yao and Benatallah, "Adversarial Collaborative Neural Network for Robust Recommendation", SIGIR 2019.

    The papers add the two losses. Here they are averaged, so that the recommender's penalty keeps its strength.
    The method was made for the BPR loss. On squared errors its authors' `epsilon` costs much accuracy.
    """

    needs_gradients: ClassVar[bool] = True

    epsilon: PositiveFloat | None = None
    """The length of the noise. Null is the authors' 0.5 on a model that ranks, and 0.1 on one that predicts ratings."""
    weight: NonNegativeFloat = 1.0
    """The weight of the loss under noise, against 1 for the plain loss."""
    start: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """The progress of training at which the noise starts. At 0.5 the recommender has stopped improving."""

    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        assert isinstance(recommender, GradientRecommender)
        usual = RATING_EPSILON if recommender.predicts_ratings else RANKING_EPSILON
        recipe, suited = self.model_copy(update={"epsilon": self.epsilon or usual}), recommender.suited_to(data.train)
        return train(recommender, data, lambda network, data: UnderNoise(recipe, suited.objective(network, data)))

    def directions(self, network: Network, batch: Examples, loss: Tensor) -> list[Tensor]:
        """The noise on each trained parameter, in units of `epsilon`."""
        gradients = gradients_of(loss, network)
        return [gradient / length for gradient, length in zip(gradients, lengths(gradients, network), strict=True)]


class UnderNoise(Objective):
    """The recommender's own objective, detector included, with and without noise on the network."""

    def __init__(self, recipe: AdversarialTraining, plain: Objective) -> None:
        super().__init__()
        self.recipe, self.plain, self.learning_rate = recipe, plain, plain.learning_rate
        self.noisy = recipe.start == 0

    @property
    def is_idle(self) -> bool:
        return not self.noisy and self.plain.is_idle

    def forward(self, network: Network, batch: Examples) -> Tensor:
        if not self.noisy:
            return self.plain(network, batch)
        # Near an optimum the penalty's gradient cancels that of the errors, so it must not steer the noise.
        errors = _Unpenalised(network, self.plain)
        loss = errors(batch)
        directions = self.recipe.directions(network, batch, loss)
        moved = {
            f"network.{name}": weights.add(direction, alpha=cast(float, self.recipe.epsilon))
            for (name, weights), direction in zip(_trained(network).items(), directions, strict=True)
        }
        noisy_loss = functional_call(errors, moved, (batch,))
        return (loss + self.recipe.weight * noisy_loss) / (1 + self.recipe.weight) + network.penalty()

    def end_epoch(self, network: Network, progress: float) -> None:
        self.plain.end_epoch(network, progress)
        self.noisy = progress >= self.recipe.start

    def suspicion(self, network: Network) -> Tensor | None:
        return self.plain.suspicion(network)


class _Unpenalised(nn.Module):
    def __init__(self, network: Network, objective: Objective) -> None:
        super().__init__()
        self.network, self.objective = network, objective

    def forward(self, batch: Examples) -> Tensor:
        if self.objective.is_idle:
            return self.network(batch).mean()
        return self.objective(self.network, batch) - self.network.penalty()


def gradients_of(loss: Tensor, network: Network) -> Sequence[Tensor]:
    return torch.autograd.grad(loss, list(_trained(network).values()), retain_graph=True, materialize_grads=True)


def lengths(gradients: Sequence[Tensor], network: Network) -> list[Tensor]:
    """The norm of each row of an embedding table, and of the whole of any other parameter. None is 0."""
    dense = {layer.weight for layer in network.modules() if isinstance(layer, nn.Linear)}
    return [
        gradient.norm(dim=1 if weights.ndim == 2 and weights not in dense else None, keepdim=True).clamp_(
            min=NEGLIGIBLE
        )
        for weights, gradient in zip(_trained(network).values(), gradients, strict=True)
    ]


def _trained(network: Network) -> dict[str, nn.Parameter]:
    return {name: weights for name, weights in network.named_parameters() if weights.requires_grad}
