"""What the generative attacks share: networks over short profiles, and real profiles to imitate."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from robench import edge_sum


class Rows(NamedTuple):
    """Profiles as items and values of shape (profiles, places). A value of 0 marks an unused place."""

    items: Tensor
    values: Tensor

    def sample(self, count: int) -> Rows:
        chosen = torch.randint(len(self.items), (count,), device=self.items.device)
        return Rows(self.items[chosen], self.values[chosen])

    def owners(self) -> Tensor:
        """The profile of each place, flattened."""
        return torch.arange(len(self.items), device=self.items.device).repeat_interleave(self.items.shape[1])


class ProfileMlp(nn.Module):
    """A perceptron over vectors with one entry per item, which never forms those vectors. Its last layer is linear."""

    def __init__(self, n_items: int, widths: Sequence[int], activation: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.activation = activation
        self.first = nn.Parameter(0.01 * torch.randn(n_items, widths[0]))
        self.first_bias = nn.Parameter(torch.zeros(widths[0]))
        self.layers = nn.ModuleList(nn.Linear(*shape) for shape in pairwise(widths))

    def forward(self, rows: Rows) -> Tensor:
        hidden = edge_sum(rows.values.flatten(), self.first, rows.owners(), rows.items.flatten(), len(rows.items))
        hidden = hidden + self.first_bias
        for layer in self.layers:
            hidden = layer(self.activation(hidden))
        return hidden


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    """One step for the optimiser's own parameters, with no gradient computed for the other players'."""
    optimizer.zero_grad()
    loss.backward(inputs=optimizer.param_groups[0]["params"])
    optimizer.step()
