"""The slope of a trained network's summed loss, given all its weights as one vector and soft fake ratings."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call

from robench.contracts.recommender import TrainingData
from robench.contracts.white_box import Items, SoftRatings
from robench.training.network import Batch, Network, Objective
from robench.training.objectives import reweighted, weights_given

MOST_EXAMPLES = 32_000  # that are trained on
STIFFNESS_PROBES = 8


class SoftLoss:
    """The real users' examples are drawn once, and only those of little-rated users and items go on counting.

    The others are replaced by their curvature at the trained weights. A linear term then makes those weights a minimum,
    which also stands in for the training that early stopping left undone.
    """

    def __init__(
        self, network: Network, objective: Objective, data: TrainingData, n_real: int, reads_log: bool
    ) -> None:
        self.network, self.objective = network.eval(), objective.eval()
        self.tables = {f"network.{name}": table for name, table in network.named_parameters() if table.requires_grad}
        self.start = torch.cat([table.detach().flatten() for table in self.tables.values()])
        self.tilt, self.stiffness = self.start.new_zeros(2, len(self.start))
        epochs = [list(network.batches(None))]
        self.n_examples = sum(len(batch.users) for batch in epochs[0])
        whole_epoch = len(epochs[0]) == 1 or not reads_log
        if whole_epoch and type(network).batches is not Network.batches:  # more draws, as far as they are cheap
            epochs += [
                list(network.batches(None))
                for _ in range(1, MOST_EXAMPLES // max(self.n_examples, len(data.train), 1) // 2)
            ]
        batches = [batch for epoch in epochs for batch in epoch]
        self.batches = _joined(batches) if whole_epoch else batches
        self.drawn = len(epochs) * self.n_examples
        self.trust = self._trust(data.train.n_users)
        rated = Batch.of(data.train.select(data.train.users >= n_real), data)
        fitted = SoftRatings(n_real, *rated, torch.ones_like(rated.values).to(self.start))
        if whole_epoch and self.n_examples > 2 * MOST_EXAMPLES and isinstance(self.batches[0], tuple):
            whole = self.hessian(self.start, fitted)
            self.batches = [_most_movable(self.batches[0], data)]
            part, probes = (
                self.hessian(self.start, fitted),
                [torch.randn_like(self.start).sign() for _ in range(STIFFNESS_PROBES)],
            )
            diagonal = torch.stack([probe * (whole(probe) - part(probe)) for probe in probes]).mean(0)  # Hutchinson's
            self.stiffness = self.by_rows(diagonal).clamp(min=0)
        self.tilt = self.slope(self.start.clone().requires_grad_(), fitted)

    def slope(self, weights: Tensor, fakes: SoftRatings, differentiable: bool = False) -> Tensor:
        def total() -> Tensor:
            loss = self.network.soft_loss(fakes._replace(weights=fakes.weights * self.trust[fakes.users]))
            for batch in self.batches:
                real = (batch.users < fakes.n_real) * (len(batch.users) * len(self.batches) / self.drawn)
                loss = loss + reweighted(self.objective, self.network, batch, real)[0] * self.n_examples / len(
                    self.batches
                )
            return loss

        (slope,) = torch.autograd.grad(self._with(weights, fakes, total), weights, create_graph=differentiable)
        return slope + self.stiffness * ((weights if differentiable else weights.detach()) - self.start) - self.tilt

    def hessian(self, at: Tensor, fakes: SoftRatings) -> Callable[[Tensor], Tensor]:
        """Its product with a vector."""
        weights = at.detach().requires_grad_()
        slope = self.slope(weights, fakes, differentiable=True)
        return lambda vector: torch.autograd.grad(slope, weights, vector, retain_graph=True)[0]

    def scores(self, weights: Tensor, fakes: SoftRatings, users: Tensor, items: Items) -> Tensor:
        return self._with(weights, fakes, lambda: self.network.scores_of(users, items))

    def by_rows(self, values: Tensor) -> Tensor:
        """A vector like the weights, with each row of a table replaced by its mean."""
        parts = self._split(values).values()
        return torch.cat([(part.mean(-1, True).expand_as(part) if part.ndim > 1 else part).flatten() for part in parts])

    def _trust(self, n_users: int) -> Tensor:
        """The weight that the objective gives to each user's loss, as a defense's detector may lower it."""
        sums, counts = self.start.new_zeros(2, n_users)
        for batch in self.batches if type(self.objective) is not Objective else ():
            if (weights := weights_given(*reweighted(self.objective, self.network, batch, 1.0))) is not None:
                sums.index_add_(0, batch.users, weights.to(sums))
                counts.index_add_(0, batch.users, torch.ones_like(weights).to(sums))
        return torch.where(counts > 0, sums / counts, sums.sum() / counts.sum() if counts.any() else 1.0)

    def _split(self, weights: Tensor) -> dict[str, Tensor]:
        parts = weights.split([table.numel() for table in self.tables.values()])
        return {name: part.view_as(table) for (name, table), part in zip(self.tables.items(), parts, strict=True)}

    def _with(self, weights: Tensor, fakes: SoftRatings, compute: Callable[[], Tensor]) -> Tensor:
        with self.network.reading(fakes):
            return functional_call(_Call(self.network), self._split(weights), compute)


class _Call(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, compute: Callable[[], Tensor]) -> Tensor:
        return compute()


def _joined(batches: list[Any]) -> list[Any]:
    if len(batches) < 2 or not isinstance(batches[0], tuple):
        return batches
    return [type(batches[0])(*map(torch.cat, zip(*batches, strict=True)))]


def _most_movable(batch: Any, data: TrainingData) -> Any:
    """The examples that pass an attack on: those between the least rated users and items."""
    inertia = data.tensor(data.train.user_counts)[batch.users]
    if isinstance(items := getattr(batch, "items", None), Tensor):
        inertia = inertia * data.tensor(data.train.item_counts)[items]
    kept = inertia.argsort(stable=True)[:MOST_EXAMPLES].sort().values
    return type(batch)(*(column[kept] for column in batch))
