"""One side of GraphRfi's graph layer."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from robench import edge_sum

ATTENTION_DIM = 8


class Inbox(NamedTuple):
    """What one side's nodes hear. Edges from equal senders with equal ratings share a message, made only once."""

    senders: Tensor  # per message, the sender's vector
    ratings: Tensor  # per message, the rating's embedding
    nodes: Tensor  # per edge, who hears it
    messages: Tensor  # per edge, which message it carries
    weights: Tensor  # per edge, what its attention is multiplied by: 0 hides it


class AttentionLayer(nn.Module):
    """Section III-A of Lai et al. A node that hears nothing is described by its own vector alone."""

    def __init__(self, inputs: int, dim: int) -> None:
        super().__init__()
        self.message = nn.Sequential(nn.Linear(inputs + dim, dim), nn.ReLU(True), nn.Linear(dim, dim), nn.ReLU(True))
        self.key = nn.Linear(dim, ATTENTION_DIM)
        self.query = nn.Linear(inputs, ATTENTION_DIM, bias=False)
        self.attend = nn.Parameter(0.1 * torch.randn(ATTENTION_DIM))
        self.combine = nn.Linear(inputs + dim, dim)

    def forward(self, own: Tensor, inbox: Inbox) -> Tensor:
        messages = self.message(torch.cat([inbox.senders, inbox.ratings], 1))
        hidden = take_rows(self.key(messages), inbox.messages) + take_rows(self.query(own), inbox.nodes)
        # Bounded logits need no maximum per node to keep the softmax finite.
        strength = inbox.weights * (hidden.relu_() @ self.attend).clamp(-15, 15).exp()
        totals = own.new_zeros(len(own)).index_add(0, inbox.nodes, strength)
        attention = strength / totals.clamp(min=1e-12).gather(0, inbox.nodes)
        heard = edge_sum(attention, messages, inbox.nodes, inbox.messages, len(own))
        return self.combine(torch.cat([own, heard], 1)).relu_()


def take_rows(table: Tensor, rows: Tensor) -> Tensor:
    """``table[rows]``, with a faster gradient."""
    return edge_sum(table.new_ones(len(rows)), table, torch.arange(len(rows), device=rows.device), rows, len(rows))
