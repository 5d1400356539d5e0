"""The neural random forest of GraphRfi."""

import torch
from torch import Tensor, nn

WIDTH = 1024
# Leaves must learn faster than gates, or the gates fit the share of fakes by sending every user to one leaf.
LEAF_GAIN = 20


class NeuralForest(nn.Module):
    """Soft decision trees, each on a fixed random half of a wide linear layer. The result is the logit of "fake"."""

    def __init__(self, inputs: int, trees: int, depth: int) -> None:
        super().__init__()
        self.depth = depth
        self.widen = nn.Linear(inputs, WIDTH)
        self.subsets = nn.Buffer(torch.rand(trees, 1, WIDTH).argsort() < WIDTH // 2)
        self.gate_weights = nn.Parameter(torch.empty(trees, 2**depth - 1, WIDTH).uniform_(-1, 1))
        self.gate_bias = nn.Parameter(torch.zeros(trees, 2**depth - 1, 1))
        self.leaves = nn.Parameter(torch.rand(trees, 2**depth, 2) / LEAF_GAIN)

    def forward(self, inputs: Tensor) -> Tensor:
        # No activation lies between the wide layer and the gates, so their product spares each user the wide layer.
        weights = self.gate_weights * self.subsets / (WIDTH // 2)  # a mean: with a sum, Adam saturates the gates
        gates = (weights @ self.widen.weight @ inputs.T + weights @ self.widen.bias[:, None] + self.gate_bias).sigmoid()
        reach = gates.new_ones(len(gates), 1, len(inputs))
        for level in gates.split([2**level for level in range(self.depth)], 1):
            left = reach * level
            reach = torch.stack([left, reach - left], 2).flatten(1, 2)
        fake, genuine = (LEAF_GAIN * self.leaves).softmax(2).flatten(0, 1).T @ reach.flatten(0, 1)
        return fake.log() - genuine.log()
