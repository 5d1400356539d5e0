"""Bayesian personalised ranking."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from robench import Batch, GradientRecommender, MethodError, Model, Network, Ratings, TrainingData, require_memory
from robench_plugins.recommenders.pairwise import PairwiseNetwork

DIVERGED = "bpr diverged: try a lower learning_rate or l2"
VISITS_PER_BATCH = 32  # of the busiest user or item; up to here a batch moves it much as single steps would


class Bpr(GradientRecommender):
    """Rendle, Freudenthaler, Gantner and Schmidt-Thieme, "BPR: Bayesian Personalized Ranking from Implicit Feedback",
    UAI 2009, with an item bias.

    Every rating is an interaction. An epoch draws a random rating (u, i) and a random item j once per rating. Unless u
    has rated j, it takes one SGD step on -ln sigmoid(x_ui - x_uj) + l2 / 2 * |the triple's parameters|^2.
    `dim: 200, epochs: 15` is the base model of the PORE paper.

    Single steps cannot keep a card busy, so they are compiled for the CPU whatever the device. Under a defense or a
    subclass that changes training, the same steps from the same start are summed in batches.
    """

    dim: PositiveInt = 64
    """The number of factors."""
    epochs: PositiveInt = 20
    learning_rate: PositiveFloat = 0.075
    """The step size for one triple."""
    l2: NonNegativeFloat = 0.001
    """The penalty on the parameters of each triple."""
    batch_size: PositiveInt | None = None
    """Draws per step, where steps are summed. Null takes as many as keeps the model close to that of single steps."""

    @property
    def settings(self) -> tuple[int, int, float, float]:
        return self.dim, self.epochs, self.learning_rate, self.l2

    @property
    def is_plain(self) -> bool:
        """Whether the compiled loops train this very model."""
        return not self.overrides(Bpr, "build", "objective", "optimizer", "schedule")

    def step_elements(self, ratings: Ratings) -> int:
        return 0

    def fit(self, data: TrainingData) -> Model:
        if not self.is_plain:
            return super().fit(data)
        from robench_plugins.recommenders.bpr_kernels import learn, log_of

        train = data.train
        require_memory(4 * self.dim * sum(train.shape), f"bpr with dim {self.dim}")
        factors, bias = (
            torch.from_numpy(table).to(data.device) for table in learn(log_of(train), self.settings, data.seed)
        )
        if not (factors.sum() + bias.sum()).isfinite():
            raise MethodError(DIVERGED)
        item_factors, user_factors = factors.split(train.shape[::-1])
        return Model(lambda users: torch.addmm(bias, user_factors[users], item_factors.T))

    def vote(self, data: TrainingData, samples: np.ndarray, seeds: np.ndarray, top: int) -> np.ndarray | None:
        if not self.is_plain or self.overrides(Bpr, "fit"):
            return None
        from robench_plugins.recommenders.bpr_kernels import fill_votes

        train = data.train
        require_memory(4 * self.dim * (train.n_items + samples.shape[1]), f"bpr with dim {self.dim}")
        votes = np.empty((*samples.shape, top), dtype=np.int32)
        if fill_votes(train.indptr, train.items.view(np.uint32), train.n_items, samples, self.settings, seeds, votes):
            raise MethodError(DIVERGED)
        return votes

    def build(self, data: TrainingData) -> "SummedSteps":
        require_memory(20 * self.dim * sum(data.train.shape), f"bpr with dim {self.dim}", data.device)
        return SummedSteps(self, data)

    def optimizer(self, network: Network) -> torch.optim.Optimizer:
        assert isinstance(network, SummedSteps)
        # The trainer takes the mean over a batch, and single steps add up.
        return torch.optim.SGD(network.parameters(), self.learning_rate * network.triples_per_step, fused=True)

    def schedule(self, progress: float) -> float:
        return 1.0


class SummedSteps(PairwiseNetwork):
    """It starts where the compiled SGD starts and draws the same triples, so that a defense alone moves the model."""

    def __init__(self, recipe: Bpr, data: TrainingData) -> None:
        from robench_plugins.recommenders.bpr_kernels import initial_factors, log_of, rated_filter

        super().__init__(data, recipe.dim, recipe.l2, bias=True)
        train = data.train
        self.data, self.draws_made = data, 0
        self.log = log_of(train)
        self.rated = rated_filter(self.log)
        start = data.tensor(initial_factors(sum(train.shape), recipe.dim, data.seed)[:, : recipe.dim])
        self.item_factors.data[:], self.user_factors.data[:] = start.split(train.shape[::-1])
        busiest = max(train.user_counts.max(), train.item_counts.max() + len(train) / train.n_items)
        steps = len(train) / recipe.batch_size if recipe.batch_size else busiest / VISITS_PER_BATCH
        self.steps = max(1, math.ceil(steps))
        self.triples_per_step = float(train.user_counts @ (1 - train.user_counts / train.n_items)) / self.steps

    def batches(self, size: int | None) -> Iterator[Batch]:
        from robench_plugins.recommenders.bpr_kernels import draw_triples

        train, first = self.data.train, self.draws_made
        self.draws_made += len(train)
        triples = np.empty((len(train), 3), dtype=np.uint32)
        if count := draw_triples(self.log, self.rated, self.data.seed, first, self.draws_made, triples):
            columns = self.data.tensor(np.subtract(triples[:count].T, [[train.n_items], [0], [0]], order="C"))
            yield from map(Batch._make, columns.tensor_split(min(self.steps, count), dim=1))
