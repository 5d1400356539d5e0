import torch

from robench import TrainingData, train
from robench_plugins.defenses.vat import Vat, vulnerability
from robench_plugins.recommenders.mf import MatrixFactorization
from support import synthetic


def test_users_who_are_fitted_well_are_the_most_vulnerable():
    # The totals are 1, 3 and 8, with a mean of 4.
    factors = vulnerability(torch.tensor([1.0, 1, 2, 8]), torch.tensor([9, 4, 4, 0]))
    torch.testing.assert_close(factors, 2 * torch.tensor([3, 1 / 3, 1 / 3, -1 / 2]).sigmoid())


def test_each_user_moves_along_their_gradient_by_their_own_factor():
    network = train(MatrixFactorization(epochs=5), TrainingData.of(synthetic().ratings)).network
    batch, losses = network.ratings, network(network.ratings)
    noise = dict(zip(dict(network.named_parameters()), Vat().directions(network, batch, losses.mean()), strict=True))
    (slope,) = torch.autograd.grad(losses.sum(), network.user_factors)
    unit = slope / slope.norm(dim=1, keepdim=True)
    expected = vulnerability(losses.detach(), batch.users)[:, None] * unit[batch.users]
    torch.testing.assert_close(noise["user_factors"][batch.users], expected, atol=1e-4, rtol=0)
    assert noise["item_factors"].norm(dim=1).max() < 2.001
