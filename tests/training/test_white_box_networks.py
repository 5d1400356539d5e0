"""Hypergradients of networks against finite differences of refits, whose losses are written out here in full.

A network stops short of a minimum, and may have flat directions. So a refit minimises the loss, less its slope at the
fit, plus a pull back to the fit. Bae et al., NeurIPS 2022, show that an implicit gradient answers this question.
"""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import softplus

from robench import Batch, GradientRecommender, Hypergradient, Network, System, train
from support import method
from white_boxes import PAIRS, every_pair, gain, poisoned

STEP = 1e-4


def refit_differences(network, loss, scores, data, damping):
    """``loss`` and ``scores`` take a network and the weights of all pairs of a user and an item."""
    rated, fitted = torch.tensor(data.train.interactions().toarray()).double(), deepcopy(network).double().eval()
    start = [table.detach().clone() for table in fitted.parameters()]
    slope = torch.autograd.grad(loss(fitted, rated), list(fitted.parameters()), materialize_grads=True)

    def gain_at(fake, item, change):
        weights, copy = rated.clone(), deepcopy(fitted)
        weights[fake - 2, item] += change
        optimizer = torch.optim.LBFGS(copy.parameters(), 1, 150, 200, 1e-8, 1e-18, 50, "strong_wolfe")

        def closure():
            optimizer.zero_grad()
            moves = [table - old for table, old in zip(copy.parameters(), start, strict=True)]
            pull = sum(((damping / 2 * move - tilt) * move).sum() for move, tilt in zip(moves, slope, strict=True))
            (total := loss(copy, weights) + pull).backward()
            return total

        optimizer.step(closure)
        return float(gain(scores(copy, weights)).detach())

    return np.array([(gain_at(*pair, STEP) - gain_at(*pair, -STEP)) / (2 * STEP) for pair in PAIRS])


def assert_close(recommender, model, data, loss, scores, damping, tolerance):
    box = recommender.white_box(data, model, 40, Hypergradient(1, solver_steps=150, damping=damping))
    fakes = every_pair(data)
    gradient = torch.autograd.grad(gain(box.scores(fakes, torch.arange(20))), fakes.weights)[0].view(2, -1)
    expected = refit_differences(model.network, loss, scores, data, damping)
    assert [float(gradient[pair]) for pair in PAIRS] == pytest.approx(expected, abs=tolerance * abs(expected).max())


def own_scores(network, weights):
    return network.scores(torch.arange(len(weights)))


def pairwise_loss(scores, weights, kept=1):
    """Its expectation over the unrated items. The white box has only a sample, hence the wide tolerances."""
    unrated = weights < 0.5
    losses = (softplus(scores[:, None] - scores[:, :, None]) * unrated[:, None]).sum(2) / unrated.sum(1, keepdim=True)
    return (kept * weights * losses).sum()


def pairwise_norms(network, weights):
    items = network.item_factors.square().sum(1) + (0 if network.item_bias is None else network.item_bias.square())
    return weights.sum(1) @ network.user_factors.square().sum(1) + (weights.sum(0) + weights.sum(0).mean()) @ items


def test_bpr():
    data, recipe = poisoned(), method("recommender", "bpr", dim=3, l2=0.1, epochs=60)

    def loss(network, weights):
        kept = 1 - (weights > 0.5).double().mean(1, keepdim=True)  # a draw of a rated item is skipped
        losses = pairwise_loss(own_scores(network, weights), weights, kept)
        return losses + 0.1 / 2 * pairwise_norms(network, weights) * (kept * weights.round()).sum() / len(data.train)

    assert_close(recipe, train(recipe, data), data, loss, own_scores, damping=1, tolerance=0.15)


def test_lightgcn_whose_graph_takes_in_the_fakes():
    data, recipe = poisoned(), method("recommender", "lightgcn", dim=3, layers=2, ridge=0.3, epochs=60)

    def scores(network, weights):
        edges = weights / weights.sum(1, keepdim=True).sqrt() / weights.sum(0).sqrt()
        users, items = [network.user_factors], [network.item_factors]
        for layer in range(2):
            users, items = [*users, edges @ items[layer]], [*items, edges.T @ users[layer]]
        return sum(users) @ sum(items).T / 9

    def loss(network, weights):
        ridge = 0.3 * data.train.n_users / len(data.train)
        return pairwise_loss(scores(network, weights), weights) + ridge / 2 * pairwise_norms(network, weights)

    assert_close(recipe, recipe.fit(data), data, loss, scores, damping=1, tolerance=0.05)


def test_ncf():
    data, recipe = poisoned(), method("recommender", "ncf", dim=3, layers=(4, 2), epochs=150, learning_rate=0.03)

    def loss(network, weights):
        logits, unrated = own_scores(network, weights), weights < 0.5
        of_negatives = 4 * (softplus(logits) * unrated).sum(1, keepdim=True) / unrated.sum(1, keepdim=True)
        tables = network.user_factors, network.item_factors, network.user_hidden, network.item_hidden
        return (weights * (softplus(-logits) + of_negatives)).sum() + sum(table.square().sum() for table in tables)

    assert_close(recipe, recipe.fit(data), data, loss, own_scores, damping=10, tolerance=0.05)


def test_mult_vae():
    data, recipe = poisoned(), method("recommender", "mult-vae", hidden=6, dim=2, epochs=100)

    def encoded(network, weights):
        rows = weights / weights.sum(1, keepdim=True).sqrt()
        return network.encoder(rows @ network.item_vectors + network.input_bias).chunk(2, 1)

    def scores(network, weights):
        return network.decoder(encoded(network, weights)[0])

    def loss(network, weights):
        mean, log_variance = encoded(network, weights)
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
        return 0.4 * divergence - (weights * scores(network, weights).log_softmax(1)).sum()

    assert_close(recipe, recipe.fit(data), data, loss, scores, damping=30, tolerance=0.01)


def dense_ratings(data):
    return every_pair(data).values.view(2, -1).double(), torch.tensor(data.train.matrix().toarray()[:-2]).double()


def test_through_pdr_which_weighs_each_user_by_its_belief_in_them():
    data, recipe = poisoned(), method("recommender", "mf", dim=2, ridge=1, bias_ridge=2, epochs=100)
    data = replace(data, reported=np.arange(42) == 41)
    model = System(recipe, method("defense", "pdr")).fit(data)
    values, trust = torch.cat(dense_ratings(data)[::-1]), torch.tensor(1 - model.suspicion).double()
    assert trust[41] < 0.5 * trust[:40].mean()

    def scores(network, weights):
        products = network.user_factors @ network.item_factors.T
        return (weights * values).sum() / weights.sum() + network.user_bias[:, None] + network.item_bias + products

    def loss(network, weights):
        total = (trust[:, None] * weights * (scores(network, weights) - values).square()).sum()
        for axis, factors in ((1, network.user_factors), (0, network.item_factors)):
            total = total + (1 + 0.1 * weights.sum(axis)) @ factors.square().sum(1)
        return total + 2 * (network.user_bias.square().sum() + network.item_bias.square().sum())

    assert_close(recipe, model, data, loss, scores, damping=1, tolerance=0.03)


def test_graphrfi_whose_items_attend_to_the_fakes():
    data, recipe = poisoned(), method("recommender", "graphrfi", dim=3, epochs=20, hide_batch=False)
    model, fakes = recipe.fit(data), every_pair(data)
    values, trust = torch.cat(dense_ratings(data)[::-1]), torch.tensor(1 - model.suspicion).double()

    def scores(network, weights):
        network.behaviour.features = network.behaviour.features.double()
        with network.reading(fakes._replace(weights=weights[-2:].flatten())):
            return own_scores(network, weights)

    def loss(network, weights):
        return (trust[:, None] * weights * (scores(network, weights) - values).square()).sum()

    rated = torch.tensor(data.train.interactions().toarray()).double()
    read = scores(deepcopy(model.network).double(), rated).detach()
    assert read == pytest.approx(model.scores(torch.arange(42)).detach(), abs=1e-4)
    assert_close(recipe, model, data, loss, scores, damping=300, tolerance=0.05)


class Squashed(GradientRecommender):
    """A stranger's, with nothing written for attacks."""

    predicts_ratings = True
    learning_rate: float = 0.1

    def build(self, data):
        return SquashedNetwork(data)


class SquashedNetwork(Network):
    def __init__(self, data):
        super().__init__(data)
        self.users, self.items = (nn.Parameter(0.3 * torch.randn(count, 2)) for count in data.train.shape)

    def scores(self, users):
        return 3 + 2 * (self.users[users] @ self.items.T).tanh()

    def forward(self, batch: Batch):
        return (3 + 2 * (self.users[batch.users] * self.items[batch.items]).sum(1).tanh() - batch.values).square()

    def penalty(self):
        return (self.users.square().sum() + self.items.square().sum()) / len(self.ratings.users)


def test_a_strangers_recommender():
    data, recipe = poisoned(), Squashed(epochs=300)
    values = torch.cat(dense_ratings(data)[::-1])

    def loss(network, weights):
        errors = (weights * (own_scores(network, weights) - values).square()).sum()
        return errors + network.users.square().sum() + network.items.square().sum()

    assert_close(recipe, recipe.fit(data), data, loss, own_scores, damping=1, tolerance=0.03)
