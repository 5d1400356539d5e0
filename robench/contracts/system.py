"""What an attack is up against."""

from typing import NamedTuple

from robench.contracts.defense import Defense
from robench.contracts.recommender import Model, Recommender, TrainingData
from robench.contracts.white_box import Hypergradient, WhiteBox
from robench.data.ratings import Ratings
from robench.errors import MethodError, Skip


class System(NamedTuple):
    """A recommender with its defense, if it has one."""

    recommender: Recommender
    defense: Defense | None = None

    @property
    def predicts_ratings(self) -> bool:
        return self.recommender.predicts_ratings and not (self.defense and self.defense.ranks_only)

    def fit(self, data: TrainingData, start: Model | None = None) -> Model:
        """``start`` is an earlier fit of this system to a similar log. Training goes on from it if the model can."""
        recommender = self.recommender.warm_started(start) if start else self.recommender
        model = self.defense.fit(recommender, data) if self.defense else recommender.fit(data)
        if not isinstance(model, Model):
            raise MethodError(f"fit returned {type(model).__name__}, not a Model")
        return model

    def white_box(self, data: TrainingData, n_real: int, method: Hypergradient | None = None) -> WhiteBox:
        """Fit a copy to ``with_fakes(...)``, whose scores are differentiable in the fakes' ratings."""
        box = self.recommender.white_box(data, self.fit(data), n_real, method or Hypergradient())
        if box is None:
            raise Skip(f"{type(self.recommender).__name__} offers no gradients")
        return box

    def step_elements(self, ratings: Ratings) -> int:
        if self.defense:
            return self.defense.step_elements(self.recommender, ratings)
        return self.recommender.step_elements(ratings)
