"""Training under a defense's objective without losing the recommender's own."""

import torch
from torch import Tensor, nn

from robench.training.network import Examples, Network, Objective


class Defended(Objective):
    """A defense's objective is written for the plain loss. This adds whatever the recommender's has beyond that.

    The defense gives each example a weight, which is the derivative of its total by that example's loss. The
    recommender's objective then sees the losses so weighted. So its further terms stay whole, and if it weights
    examples too, the two weights multiply.
    """

    def __init__(self, defense: Objective, own: Objective) -> None:
        super().__init__()
        self.defense, self.own = defense, own

    def forward(self, network: Network, batch: Examples) -> Tensor:
        total, losses = reweighted(self.defense, network, batch, 1.0)
        weights = 1.0 if (given := weights_given(total, losses)) is None else given
        own_total, weighted = reweighted(self.own, network, batch, weights)
        plain = (weights * network(batch) if weighted is None else weighted).mean() + network.penalty()
        return total + own_total - plain

    def parameter_groups(self) -> list[dict[str, object]]:
        return self.defense.parameter_groups() + self.own.parameter_groups()

    def end_epoch(self, network: Network, progress: float) -> None:
        self.own.end_epoch(network, progress)
        self.defense.end_epoch(network, progress)

    def suspicion(self, network: Network) -> Tensor | None:
        found = self.defense.suspicion(network)
        return self.own.suspicion(network) if found is None else found


def weights_given(total: Tensor, losses: Tensor | None) -> Tensor | None:
    """How much each loss counts in an objective's total, where 1 is as in their mean."""
    if losses is None:
        return None
    return len(losses) * torch.autograd.grad(total, losses, retain_graph=True, materialize_grads=True)[0]


def reweighted(
    objective: Objective, network: Network, batch: Examples, weights: Tensor | float
) -> tuple[Tensor, Tensor | None]:
    """The objective's total with the network's losses on this batch weighted, the first such losses that it took."""
    taken: list[Tensor] = []

    def watch(_network: nn.Module, inputs: tuple[Examples], losses: Tensor) -> Tensor:
        if inputs[0] is not batch or not losses.requires_grad:
            return losses
        taken.append(weights * losses)
        return taken[-1]

    with network.register_forward_hook(watch):
        return objective(network, batch), next(iter(taken), None)
