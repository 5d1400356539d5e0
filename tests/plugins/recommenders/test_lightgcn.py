import numpy as np
import torch

from robench import TrainingData
from robench_plugins.recommenders.graph.lightgcn import LightGcn
from support import synthetic

DATA = TrainingData.of(synthetic().ratings.without_users(np.arange(200) == 7))
EVERYONE = torch.arange(200)


def dense_scores(network, layers):
    rated = torch.tensor(DATA.train.interactions().toarray())
    weights = rated / (rated.sum(1, keepdim=True) * rated.sum(0)).clamp(min=1).sqrt()
    adjacency = torch.block_diag(weights, weights.T).roll(200, 1)
    table = torch.cat([network.user_factors, network.item_factors])
    nodes = sum(adjacency.matrix_power(power) for power in range(layers + 1)) @ table / (layers + 1)
    return nodes[:200] @ nodes[200:].T


def test_scores_and_gradients_equal_those_of_the_dense_convolution():
    torch.manual_seed(0)
    network, probe = LightGcn(dim=4, layers=2).build(DATA), torch.randn(200, 60)
    ours, expected = network.scores(EVERYONE), dense_scores(network, 2)
    torch.testing.assert_close(ours, expected)
    gradients = (torch.autograd.grad((probe * each).sum(), list(network.parameters())) for each in (ours, expected))
    torch.testing.assert_close(*gradients)


def test_ranking_follows_further_training():
    network = LightGcn(dim=4).build(DATA).eval()
    with torch.no_grad():
        before = network.scores(EVERYONE)
    network(next(network.batches(None))).sum().backward()
    torch.optim.SGD(network.parameters(), 1.0).step()
    with torch.no_grad():
        assert not torch.allclose(network.scores(EVERYONE), before)
        torch.testing.assert_close(network.scores(EVERYONE), dense_scores(network, 3))
