"""Bayesian personalised ranking."""

import math
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from robench import (
    GradientRecommender,
    MethodError,
    Model,
    Network,
    Ratings,
    Schedule,
    TrainingData,
    Triples,
    require_memory,
)
from robench_plugins.recommenders.density import audience_share, epochs_for
from robench_plugins.recommenders.pairwise import PairwiseNetwork

DIVERGED = "bpr diverged: try a lower learning_rate or l2"
VISITS_PER_BATCH = 32  # of the busiest user or item; up to here a batch moves it much as single steps would


class Bpr(GradientRecommender):
    """Rendle, Freudenthaler, Gantner and Schmidt-Thieme, "BPR: Bayesian Personalized Ranking from Implicit Feedback",
    UAI 2009, with an item bias.

    Every rating is an interaction. An epoch draws a random rating (u, i) and a random item j once per rating. Unless u
    has rated j, it takes one SGD step on -ln sigmoid(x_ui - x_uj) + l2 / 2 * |the triple's parameters|^2.
    The base model of the PORE paper is `dim: 200, epochs: 15, learning_rate: 0.075, l2: 0.001, decay: false`.

    Single steps cannot keep a card busy, so they are compiled for the CPU whatever the device. While a defense or a
    subclass changes training, the same steps from the same start are summed in batches.
    """

    dim: PositiveInt = 64
    """The number of factors."""
    learning_rate: PositiveFloat = 0.15
    """The largest step size for one triple."""
    l2: NonNegativeFloat | None = None
    """The penalty on the parameters of each triple. Null suits it to the log."""
    decay: bool = True
    """Lower the step size to 0 at the end of training."""
    batch_size: PositiveInt | None = None
    """Draws per step, where steps are summed. Null takes as many as keeps the model close to that of single steps."""

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        return {"epochs": epochs_for(ratings, 12, 20, 300), "l2": 0.04 * audience_share(ratings) ** 0.5}

    @property
    def is_plain(self) -> bool:
        """Whether the compiled loops train this very model."""
        return not self.overrides(Bpr, "build", "objective", "optimizer")

    def step_elements(self, ratings: Ratings) -> int:
        return 0

    def fit(self, data: TrainingData) -> Model:
        if not self.is_plain:
            return super().fit(data)
        from robench_plugins.recommenders.bpr.kernels import (
            in_large_pages,
            initial_factors,
            log_of,
            rated_filter,
            train_epoch,
        )

        train, l2 = data.train, self.suited_to(data.train).l2
        require_memory(8 * self.dim * sum(train.shape), f"bpr with dim {self.dim}")
        arrays = (
            in_large_pages(initial_factors(sum(train.shape), self.dim, data.seed)),
            np.zeros(train.n_items, dtype=np.float32),
        )
        (factors, bias), log = map(torch.from_numpy, arrays), log_of(train)
        item_factors, user_factors = factors[:, : self.dim].split(train.shape[::-1])
        weights = {
            "network.item_factors": item_factors,
            "network.user_factors": user_factors,
            "network.item_bias": bias,
        }

        def scores(users: Tensor) -> Tensor:
            return torch.addmm(bias, user_factors[users.cpu()], item_factors.T)

        schedule, rated = Schedule.of(self, "epochs", data, scores, weights), in_large_pages(rated_filter(log))
        while not schedule.done:
            rate = schedule.rate * self.learning_rate * self.schedule(schedule.progress)
            train_epoch(log, rated, data.seed, schedule.epoch, *arrays, rate, l2)
            if not bias.sum().isfinite():  # whatever overflows reaches a bias in the next step
                raise MethodError(DIVERGED)
            schedule.advance()
        return Model(scores, weights=weights)

    def vote(self, data: TrainingData, samples: np.ndarray, seeds: np.ndarray, top: int) -> np.ndarray | None:
        if not self.is_plain or self.overrides(Bpr, "fit"):
            return None
        from robench_plugins.recommenders.bpr.kernels import fill_votes, log_of

        train = data.train
        require_memory(4 * self.dim * (train.n_items + samples.shape[1]), f"bpr with dim {self.dim}")
        # A certificate needs each model to depend on its own sample alone, its defaults too.
        stated = self.epochs and self.l2 is not None
        recipes: list[Any] = [self if stated else self.suited_to(train.select(train.rows_of(each))) for each in samples]
        rates = np.zeros((len(samples), max(recipe.epochs for recipe in recipes)))
        for row, count in zip(rates, (recipe.epochs for recipe in recipes), strict=True):
            row[:count] = [self.learning_rate * self.schedule(epoch / count) for epoch in range(count)]
        votes, l2 = np.empty((*samples.shape, top), dtype=np.int32), np.array([recipe.l2 for recipe in recipes])
        if fill_votes(log_of(train), samples, self.dim, rates, l2, seeds, votes):
            raise MethodError(DIVERGED)
        return votes

    def build(self, data: TrainingData) -> SummedSteps:
        require_memory(20 * self.dim * sum(data.train.shape), f"bpr with dim {self.dim}", data.device)
        return SummedSteps(self.suited_to(data.train), data)

    def optimizer(self, network: Network) -> torch.optim.Optimizer:
        assert isinstance(network, SummedSteps)
        # The trainer takes the mean over a batch, and single steps add up.
        return torch.optim.SGD(network.parameters(), self.learning_rate * network.triples_per_step, fused=True)

    def plain_epoch(self, network: Network, rate: float) -> bool:
        if usable := self.is_plain and not self.batch_size:
            cast(SummedSteps, network).single_steps(rate * self.learning_rate, cast(float, self.l2))
        return usable

    def schedule(self, progress: float) -> float:
        return super().schedule(progress) if self.decay else 1.0


class SummedSteps(PairwiseNetwork):
    """It starts where the compiled SGD starts and draws the same triples, so that a defense alone moves the model."""

    def __init__(self, recipe: Bpr, data: TrainingData) -> None:
        from robench_plugins.recommenders.bpr.kernels import initial_factors, log_of, rated_filter

        super().__init__(data, recipe.dim, cast(float, recipe.l2), bias=True)
        train = data.train
        self.data, self.draws_made = data, 0
        self.log = log_of(train)
        self.rated = rated_filter(self.log)
        self.table = initial_factors(sum(train.shape), recipe.dim, data.seed)
        start = data.tensor(self.table[:, : recipe.dim])
        self.item_factors.data[:], self.user_factors.data[:] = start.split(train.shape[::-1])
        busiest = max(train.user_counts.max(), train.item_counts.max() + len(train) / train.n_items)
        steps = len(train) / recipe.batch_size if recipe.batch_size else busiest / VISITS_PER_BATCH
        self.steps = max(1, math.ceil(steps))
        self.triples_per_step = float(train.user_counts @ (1 - train.user_counts / train.n_items)) / self.steps

    @torch.no_grad()
    def single_steps(self, rate: float, l2: float) -> None:
        """One epoch by the compiled loop."""
        from robench_plugins.recommenders.bpr.kernels import train_epoch

        train, item_bias = self.data.train, cast(Tensor, self.item_bias)
        parts = torch.from_numpy(self.table)[:, : self.item_factors.shape[1]].split(train.shape[::-1])
        pairs = [*zip((self.item_factors, self.user_factors), parts, strict=True), (item_bias, bias := item_bias.cpu())]
        for own, stepped in pairs:
            stepped.copy_(own)
        epoch, self.draws_made = self.draws_made // len(train), self.draws_made + len(train)
        train_epoch(self.log, self.rated, self.data.seed, epoch, self.table, bias.detach().numpy(), rate, l2)
        if not bias.sum().isfinite():
            raise MethodError(DIVERGED)
        for own, stepped in pairs:
            own.copy_(stepped)

    def batches(self, size: int | None) -> Iterator[Triples]:
        from robench_plugins.recommenders.bpr.kernels import draw_triples

        train, first = self.data.train, self.draws_made
        self.draws_made += len(train)
        triples = np.empty((len(train), 3), dtype=np.uint32)
        if count := draw_triples(self.log, self.rated, self.data.seed, first, self.draws_made, triples):
            columns = self.data.tensor(np.subtract(triples[:count].T, [[train.n_items], [0], [0]], order="C"))
            yield from map(Triples._make, columns.tensor_split(min(self.steps, count), dim=1))
