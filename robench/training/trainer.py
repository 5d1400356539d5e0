"""The one training loop."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt

from robench.contracts.recommender import Model, Recommender, TrainingData
from robench.contracts.white_box import Hypergradient, WhiteBox
from robench.data.ratings import Ratings
from robench.devices import require_memory
from robench.errors import MethodError
from robench.seeds import derive_seed, seeded
from robench.training.hypergradients import TrainedWhiteBox
from robench.training.network import Network, Objective
from robench.training.objectives import Defended
from robench.training.soft_loss import SoftLoss
from robench.training.stopping import Schedule

USUAL_DIM = 64
ObjectiveFactory = Callable[[Network, TrainingData], Objective]


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainedModel(Model):
    network: Network
    objective: Objective
    fall: float = 0.0  # as ``Schedule`` has it


class GradientRecommender(Recommender):
    """A recommender that only builds a ``Network``, and so works with every defense that changes training."""

    reads_log: ClassVar[bool] = False
    """True if its scores read other users' ratings directly, as in a graph, and not only through trained weights."""

    epochs: PositiveInt | None = None
    """Passes over the training data. Null stops on validation data, or follows a fixed schedule if there is none."""
    learning_rate: PositiveFloat = 0.01
    """The optimiser's largest step size."""
    batch_size: PositiveInt | None = None
    """Examples per step, or null for all of them."""

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        """``epochs`` here is the fixed schedule."""
        return {"epochs": 30}

    @abstractmethod
    def build(self, data: TrainingData) -> Network:
        """An untrained network. Tensors made here land on the device, and torch's generator is seeded."""

    def objective(self, network: Network, data: TrainingData) -> Objective:
        """What is minimised. A defense can weight the examples in it and add to it, but cannot drop it."""
        return Objective()

    def optimizer(self, network: Network) -> torch.optim.Optimizer:
        return torch.optim.Adam(network.parameters(), self.learning_rate, fused=True)

    def schedule(self, progress: float) -> float:
        """The share of the step size used at this point of training. Ending near 0 removes the noise of the end."""
        return min(1.0, 2 * (1 - progress))

    def plain_epoch(self, network: Network, rate: float) -> bool:
        """Train an epoch on the plain loss at this share of the step size, if there is a quicker way than batches."""
        return False

    def step_elements(self, ratings: Ratings) -> int:
        examples = min(self.suited_to(ratings).batch_size or len(ratings), len(ratings))
        return getattr(self, "dim", USUAL_DIM) * (examples + sum(ratings.shape))

    def fit(self, data: TrainingData) -> Model:
        return train(self, data)

    def white_box(self, data: TrainingData, model: Model, n_real: int, method: Hypergradient) -> WhiteBox:
        if not isinstance(model, TrainedModel):
            model = train(self.warm_started(model), data)
        return TrainedWhiteBox(SoftLoss(model.network, model.objective, data, n_real, self.reads_log), method)


def train(
    recommender: GradientRecommender, data: TrainingData, make_objective: ObjectiveFactory | None = None
) -> TrainedModel:
    """Fit a recommender under its own objective, and a defense's if there is one."""
    recipe = recommender.suited_to(data.train)
    with seeded(data.seed, data.device):
        with torch.device(data.device):
            network = recipe.build(data)
            objective = _objective(recipe, network, data, make_objective)
        weight_bytes = sum(weights.nbytes for weights in network.parameters())
        require_memory(4 * weight_bytes, "training this model", data.device)  # gradients, two moments and the best
        weights = network.state_dict(prefix="network.") | objective.state_dict(prefix="objective.")
        schedule = Schedule.of(recommender, "epochs", data, network.scores, weights)
        if make_objective:
            schedule.own_fall = torch.enable_grad()(lambda: train(recommender, data).fall)
        history = _descend(recipe, network, objective, schedule)
        network.end_training()
    suspicion = history[-1] if history else None
    return TrainedModel(
        network.scores, suspicion, history, weights, network=network, objective=objective, fall=schedule.fall
    )


def _objective(
    recommender: GradientRecommender, network: Network, data: TrainingData, make_objective: ObjectiveFactory | None
) -> Objective:
    if make_objective is None:
        return recommender.objective(network, data)
    defense = make_objective(network, data)
    with seeded(derive_seed(data.seed, "own objective"), data.device):
        own = recommender.objective(network, data)
    return defense if type(own) is Objective or defense.includes(own) else Defended(defense, own)


def _descend(
    recipe: GradientRecommender, network: Network, objective: Objective, schedule: Schedule
) -> list[np.ndarray]:
    optimizers = [recipe.optimizer(network)]
    if groups := objective.parameter_groups():
        optimizers.append(torch.optim.Adam(groups, fused=True))
    peak_rates = [(group, schedule.rate * group["lr"]) for optimizer in optimizers for group in optimizer.param_groups]
    history = []
    while not schedule.done:
        share = recipe.schedule(schedule.progress)
        for group, peak in peak_rates:
            group["lr"] = peak * share
        is_done = objective.is_idle and recipe.plain_epoch(network, schedule.rate * share)
        if not is_done and not math.isfinite(_epoch(network, objective, optimizers, recipe.batch_size)):
            raise MethodError(f"the training loss diverged by epoch {schedule.epoch + 1}: try a lower learning_rate")
        network.eval()
        objective.eval()
        with torch.no_grad():
            schedule.advance()
            network.eval()  # its weights may have gone back, so it must drop what it has cached
            objective.end_epoch(network, schedule.progress)
            if (suspicion := objective.suspicion(network)) is not None:
                history.append(suspicion.clone())
    return [scores.cpu().numpy() for scores in history]


def _epoch(network: Network, objective: Objective, optimizers: list[torch.optim.Optimizer], size: int | None) -> float:
    network.train()
    objective.train()
    total_loss: Any = 0.0
    for batch in network.batches(size):
        loss = objective(network, batch)
        loss.backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        total_loss += loss.detach()
    return float(total_loss)
