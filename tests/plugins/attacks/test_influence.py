import numpy as np
import pytest
import torch
from torch.nn.functional import logsigmoid

from robench import AttackContext, Batch, Objective, TrainingData, train
from robench_plugins.attacks.influence import conjugate_gradients, gain_gradient, rating_influence
from robench_plugins.recommenders.mf import MatrixFactorization
from support import synthetic

DATASET = synthetic(users=40, items=25, ratings=400)
DATA, TARGETS = TrainingData.of(DATASET.ratings), np.array([3, 8])
RECIPE = MatrixFactorization(dim=2, ridge=1, ridge_per_rating=0, bias_ridge=1)


def settle(network, extra_loss=lambda: 0):
    optimizer = torch.optim.LBFGS(
        network.parameters(), max_iter=300, tolerance_grad=1e-2, tolerance_change=0, line_search_fn="strong_wolfe"
    )

    def closure():
        optimizer.zero_grad()
        # L-BFGS ignores curvature below a fixed size, and would stall on the loss's own scale.
        (loss := 1e8 * (Objective()(network, network.ratings) + extra_loss())).backward()
        return loss

    optimizer.step(closure)
    return network


def rivals_of(network):
    hidden = torch.tensor(DATA.train.interactions().toarray() > 0).index_fill(1, torch.tensor(TARGETS), False)
    scores = network.scores(torch.arange(40)).masked_fill(hidden, -torch.inf)
    return [[item for item in row.argsort(descending=True)[:10].tolist() if row[item].isfinite()] for row in scores]


def gain(network, rivals):
    rows = zip(network.scores(torch.arange(40)), rivals, strict=True)
    return sum(logsigmoid(row[TARGETS, None] - row[items]).sum() for row, items in rows) / 40


def test_influence_predicts_the_gain_from_retraining_with_one_more_rating():
    network, anchor, weight = settle(train(RECIPE, DATA).network.double()), torch.tensor([5]), 1e-3
    context = AttackContext(DATA, DATASET.item_ids, TARGETS, 1, 5)
    slopes = rating_influence(network, gain_gradient(network, context), anchor, damping=1e-6, steps=500)
    predicted = 2 / len(DATA.train) * (slopes * (5 - network.scores(anchor)[0])).detach()

    rivals = rivals_of(network)
    before = gain(network, rivals).item()
    for item in (3, 0, 11):
        rating = Batch(anchor, torch.tensor([item]), torch.tensor([5.0]))
        settle(network, lambda rating=rating: weight * network(rating).sum() / len(DATA.train))
        assert (gain(network, rivals).item() - before) / weight == pytest.approx(predicted[item].item(), rel=0.02)


def test_conjugate_gradients_stop_before_a_direction_that_curves_downwards():
    curvatures, target = torch.tensor([4.0, 1.0, -0.5]), torch.ones(3)
    assert conjugate_gradients(lambda v: curvatures * v, target, 10) @ target > 0
    assert conjugate_gradients(lambda v: -v, target, 10) @ target > 0
