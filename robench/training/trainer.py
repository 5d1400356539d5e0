"""The one training loop."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt

from robench.contracts.recommender import Model, Recommender, TrainingData
from robench.data.ratings import Ratings
from robench.devices import require_memory
from robench.errors import MethodError
from robench.seeds import derive_seed, seeded
from robench.training.network import Network, Objective
from robench.training.objectives import Defended

USUAL_DIM = 64
ObjectiveFactory = Callable[[Network, TrainingData], Objective]


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainedModel(Model):
    network: Network
    objective: Objective


class GradientRecommender(Recommender):
    """A recommender that only builds a ``Network``, and so works with every defense that changes training."""

    epochs: PositiveInt = 30
    """Passes over the training data."""
    learning_rate: PositiveFloat = 0.01
    """The optimiser's largest step size."""
    batch_size: PositiveInt | None = None
    """Examples per step, or null for all of them."""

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

    def step_elements(self, ratings: Ratings) -> int:
        examples = min(self.batch_size or len(ratings), len(ratings))
        return getattr(self, "dim", USUAL_DIM) * (examples + sum(ratings.shape))

    def fit(self, data: TrainingData) -> Model:
        return train(self, data)


def train(
    recommender: GradientRecommender, data: TrainingData, make_objective: ObjectiveFactory | None = None
) -> TrainedModel:
    """Fit a recommender under its own objective, and a defense's if there is one."""
    with seeded(data.seed, data.device):
        with torch.device(data.device):
            network = recommender.build(data)
            objective = _objective(recommender, network, data, make_objective)
        weight_bytes = sum(weights.nbytes for weights in network.parameters())
        require_memory(3 * weight_bytes, "training this model", data.device)  # gradients and Adam's two moments
        history = _descend(recommender, network, objective, data.device)
    suspicion = history[-1] if history else None
    return TrainedModel(network.scores, suspicion, history, network=network, objective=objective)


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
    recommender: GradientRecommender, network: Network, objective: Objective, device: torch.device
) -> list[np.ndarray]:
    optimizers = [recommender.optimizer(network)]
    if groups := objective.parameter_groups():
        optimizers.append(torch.optim.Adam(groups, fused=True))
    peak_rates = [(group, group["lr"]) for optimizer in optimizers for group in optimizer.param_groups]
    history = []
    total_loss = torch.zeros((), device=device)
    for epoch in range(recommender.epochs):
        for group, peak in peak_rates:
            group["lr"] = peak * recommender.schedule(epoch / recommender.epochs)
        network.train()
        objective.train()
        for batch in network.batches(recommender.batch_size):
            loss = objective(network, batch)
            loss.backward()
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()
            total_loss += loss.detach()
        network.eval()
        objective.eval()
        with torch.no_grad():
            objective.end_epoch(network, (epoch + 1) / recommender.epochs)
            if (suspicion := objective.suspicion(network)) is not None:
                history.append(suspicion.clone())
        # Reading the loss waits for a GPU, so it is done now and then.
        if (epoch % 10 == 9 or epoch + 1 == recommender.epochs) and not math.isfinite(total_loss.item()):
            raise MethodError(f"the training loss diverged by epoch {epoch + 1}: try a lower learning_rate")
    return [scores.cpu().numpy() for scores in history]
