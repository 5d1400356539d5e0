"""The contrastive loss, which draws two views of a node together and pushes other nodes away."""

from abc import abstractmethod
from typing import Any, ClassVar, cast

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from robench import Examples, Network, Objective, Ratings, TrainingData, Triples
from robench_plugins.recommenders.density import density, epochs_for
from robench_plugins.recommenders.graph.base import GraphNetwork, GraphRecommender

RATINGS_PER_CONTRASTED = 64


class ContrastiveRecommender(GraphRecommender):
    usual_contrast: ClassVar[float] = 0.0015
    """Over the root of the log's density. The papers tune the weight for each log, and a sparser one needs more."""

    contrast: NonNegativeFloat | None = None
    """Lambda: the weight of the contrastive loss. Null suits it to the log."""
    temperature: PositiveFloat = 0.2
    """Tau: how sharply it tells nodes apart."""
    contrasted: PositiveInt = 1024
    """The ratings in a group, whose users are contrasted with each other, and whose items are."""
    learning_rate: PositiveFloat = 0.1

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        own = {"epochs": epochs_for(ratings, 4, 60, 120), "contrast": self.usual_contrast / density(ratings) ** 0.5}
        return super().defaults_for(ratings) | own

    def objective(self, network: Network, data: TrainingData) -> Objective:
        return Contrast(self.suited_to(data.train))


class ContrastiveNetwork(GraphNetwork):
    @abstractmethod
    def views(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        """Two vectors for each of these nodes, given the training pass that was just made."""


class Contrast(Objective):
    """The views are random, so outside training, as in a white box, only the pairwise loss is left."""

    def __init__(self, recipe: ContrastiveRecommender) -> None:
        super().__init__()
        self.recipe = recipe

    def forward(self, network: Network, batch: Examples) -> Tensor:
        total = super().forward(network, batch)
        if not self.training:
            return total
        network, (users, items, _), size = (
            cast(ContrastiveNetwork, network),
            cast(Triples, batch),
            self.recipe.contrasted,
        )
        count = max(1, len(users) // (RATINGS_PER_CONTRASTED * size))
        drawn = torch.randint(len(users), (count, min(size, len(users))), device=users.device)
        groups = [group.unique() for group in (*users[drawn], *(len(network.user_factors) + items[drawn]))]
        first, second = (normalize(view).split(list(map(len, groups))) for view in network.views(torch.cat(groups)))
        losses = [info_nce(*views, self.recipe.temperature) for views in zip(first, second, strict=True)]
        return total + cast(float, self.recipe.contrast) * torch.stack(losses).sum() / count


def info_nce(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """The mean loss of picking each row's other view from among all the rows'."""
    return cross_entropy(first / temperature @ second.T, torch.arange(len(first), device=first.device))
