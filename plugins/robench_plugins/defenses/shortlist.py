"""A certified ceiling for any recommender."""

from dataclasses import replace
from typing import Annotated, ClassVar

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor

from robench import ByName, Defense, GradientRecommender, Model, Recommender, Skip, System, TrainingData
from robench_plugins.recommenders.user_knn.neighbourhood import Neighbourhood, Neighbours


class Shortlist(Neighbourhood, Defense):
    """robench's own defense, described in docs/certificates.md. It reads no labels, and takes any recommender.

    The recommender orders only the items that a user's neighbours vote for most, as in `user-knn`. The others follow
    by their votes. So however the recommender was poisoned, the certifier `neighbours` bounds an item's promotion.
    """

    ranks_only: ClassVar[bool] = True

    size: PositiveInt = 46
    """M, the unseen items in a user's shortlist. Those that tie with the last are in it too."""
    support: NonNegativeInt = 0
    """Items with fewer raters come last for everyone. It raises the price of little-known items, and costs coverage."""
    defense: Annotated[Defense, ByName("defense")] | None = None
    """Another defense, such as `bloc-filter`, to fit the recommender under. The neighbours still read the whole log."""

    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        if self.defense and self.defense.needs_gradients and not isinstance(recommender, GradientRecommender):
            raise Skip("the inner defense changes gradient training, which this recommender does not use")
        model, neighbours = System(recommender, self.defense).fit(data), Neighbours(self, data.train)
        seen = data.train.interactions() + data.validation.interactions()
        handicaps = (data.train.item_counts < self.support) * (neighbours.total + 1.0)

        def scores(users: Tensor) -> Tensor:
            rows = users.cpu().numpy()
            votes = neighbours.votes(rows) - handicaps
            votes[seen[rows].nonzero()] = -1
            own, ranked = torch.as_tensor(model.scores(users), device=data.device).double(), data.tensor(votes)
            shortfall = ranked.topk(min(self.size, votes.shape[1])).values[:, -1:].clamp(min=0) - ranked
            lowest = own.amin(1, keepdim=True)  # also NaN if any score is
            return torch.where(shortfall <= 0, own, lowest - (1 + lowest.abs()) * shortfall)

        return replace(model, scores=scores)
