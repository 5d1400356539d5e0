"""Hypergradients against finite differences of refits that are written out here, densely and in double precision."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from robench import Hypergradient, Profiles, System
from robench.training import soft_loss
from robench.training.hypergradients import conjugate_gradients
from support import built_in, method
from white_boxes import PAIRS, every_pair, gain, poisoned


def gradient_of(recommender, data, hypergradient, calls=1):
    box, fakes = System(recommender).white_box(data, data.train.n_users - 2, hypergradient), every_pair(data)
    for _ in range(calls):
        scores = box.scores(fakes, torch.arange(20))
    return torch.autograd.grad(gain(scores), fakes.weights)[0].view(2, -1).numpy()


def finite_differences(refit, data, pairs, step=1e-4):
    def gain_at(fake, item, change):
        weights = data.train.interactions().toarray().astype(float)
        weights[fake - 2, item] += change
        return float(gain(refit(weights)))

    return [(gain_at(*pair, step) - gain_at(*pair, -step)) / (2 * step) for pair in pairs]


@pytest.mark.parametrize("shape", [(40, 25), (25, 40)], ids=["through items", "through users"])
def test_ease(shape):
    def refit(rated):
        inverse = np.linalg.inv(rated.T @ rated + 7 * np.eye(rated.shape[1]))
        return rated - rated @ inverse / inverse.diagonal()

    data = poisoned(*shape)
    gradient = gradient_of(method("recommender", "ease", ridge=7), data, Hypergradient())
    assert [gradient[pair] for pair in PAIRS] == pytest.approx(finite_differences(refit, data, PAIRS), rel=1e-3)


@pytest.mark.parametrize("parameters", [{}, {"similarity": "cosine", "asymmetry": 0.7}], ids=["jaccard", "cosine"])
def test_item_knn(parameters):
    data = poisoned()

    def refit(rated):
        common, sizes = rated.T @ rated, rated.sum(0)
        unions = np.outer(sizes**0.7, sizes**0.3) if parameters else sizes[:, None] + sizes - common
        return data.train.matrix().toarray() @ (common / unions)

    gradient = gradient_of(method("recommender", "item-knn", half_life=None, **parameters), data, Hypergradient())
    assert [gradient[pair] for pair in PAIRS] == pytest.approx(finite_differences(refit, data, PAIRS), rel=1e-3)


@pytest.mark.parametrize("name", [name for name in built_in("recommender") if method("recommender", name).closed_form])
def test_a_closed_form_gives_the_scores_of_a_real_fit_to_other_profiles(name):
    data, other = poisoned(), poisoned(plan=Profiles(np.array([[4, 5, 6], [5, 6, -1]]), np.full((2, 3), 5.0)))
    recommender, users = method("recommender", name).suited_to(data.train), torch.arange(40)
    scores = System(recommender).white_box(data, 40).scores(every_pair(other), users).detach().numpy()
    unrated = data.train.interactions().toarray()[:40] == 0
    assert scores[unrated] == pytest.approx(recommender.fit(other).scores(users).numpy()[unrated], abs=1e-4)


def alternating(weights, wanted, ridges, tables, free):
    """Exact least squares for each row in turn."""
    for _ in range(150):
        for side, (counted, target) in enumerate([(weights, wanted), (weights.T, wanted.T)]):
            other, columns = tables[1 - side], free[side]
            rest = target - tables[side][:, ~columns] @ other[:, ~columns].T
            systems = np.einsum("ri,ik,il->rkl", counted, other[:, columns], other[:, columns])
            systems += ridges[side][:, :, None] * np.eye(columns.sum())
            tables[side][:, columns] = np.linalg.solve(systems, (counted * rest @ other[:, columns])[..., None])[..., 0]
    return tables[0] @ tables[1].T


def test_ials():
    data, recipe = poisoned(), method("recommender", "ials", dim=1, alpha=3, ridge=2, sweeps=100)

    def refit(rated):
        tables = [np.ones((size, 1)) for size in rated.shape]
        confidence = 1 + 3 * rated
        return alternating(
            confidence, 4 * rated / confidence, [2 * table for table in tables], tables, np.ones((2, 1), bool)
        )

    gradient = gradient_of(recipe, data, Hypergradient(steps=150))
    assert [gradient[pair] for pair in PAIRS] == pytest.approx(
        finite_differences(refit, data, PAIRS), rel=0.01, abs=1e-4
    )


@pytest.mark.parametrize(
    "hypergradient",
    [Hypergradient(solver_steps=100, damping=0), Hypergradient(400, unrolled=True)],
    ids=["implicit", "unrolled"],
)
def test_a_gradient_trained_model(hypergradient):
    data, recipe = poisoned(), method("recommender", "mf", dim=1, ridge=1, bias_ridge=2, epochs=1500)
    network, values = recipe.fit(data).network, data.train.matrix().toarray().astype(float)
    values[values == 0] = 3
    users, items = (table.detach().double().numpy() for table in network.embeddings())

    def refit(weights):
        mean = (weights * values).sum() / weights.sum()
        tables = [np.c_[users, np.zeros(42), np.ones(42)], np.c_[items, np.ones(25), np.zeros(25)]]
        ridges = [np.c_[1 + 0.1 * weights.sum(axis), np.full(weights.shape[1 - axis], 2)] for axis in (1, 0)]
        return mean + alternating(weights, values - mean, ridges, tables, np.array([[1, 1, 0], [1, 0, 1]], bool))

    gradient = gradient_of(recipe, data, hypergradient)
    assert [gradient[pair] for pair in PAIRS] == pytest.approx(
        finite_differences(refit, data, PAIRS), rel=0.03, abs=2e-3
    )


def test_the_gradient_holds_when_most_examples_are_replaced_by_their_curvature(monkeypatch):
    data, recipe, exact = poisoned(200, 60), method("recommender", "mf"), Hypergradient(solver_steps=50)
    whole = gradient_of(recipe, data, exact)
    monkeypatch.setattr(soft_loss, "MOST_EXAMPLES", len(data.train) // 4)
    part = gradient_of(recipe, data, exact)
    assert 0.9 < np.corrcoef(whole.ravel(), part.ravel())[0, 1] < 1 - 1e-6


@pytest.mark.parametrize(
    "name", [name for name in built_in("recommender") if method("recommender", name).offers_gradients]
)
def test_every_white_box_starts_at_its_fit_and_has_a_gradient(name):
    data, recommender = replace(poisoned(), seed=3), method("recommender", name)
    model, fakes, users = recommender.fit(data), every_pair(data), torch.arange(20)
    scores = recommender.white_box(data, model, 40, Hypergradient()).scores(fakes, users)
    assert np.corrcoef(scores.detach().flatten(), model.scores(users).detach().flatten())[0, 1] > 0.97
    gradient = torch.autograd.grad(gain(scores), fakes.weights)[0]
    assert gradient.isfinite().all() and gradient.any()


def test_conjugate_gradients_stop_before_a_direction_that_curves_downwards():
    target, plain = torch.ones(3), (torch.ones(3), torch.zeros(3), 10)
    assert conjugate_gradients(lambda v: torch.tensor([4.0, 1.0, -0.5]) * v, target, *plain) @ target > 0
    assert conjugate_gradients(lambda v: -v, target, *plain) @ target > 0
