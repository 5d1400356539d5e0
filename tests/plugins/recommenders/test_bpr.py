from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import special, stats

from robench import MethodError, Objective, Scenario, Threat, TrainingData, train
from robench.evaluation.baselines import MostPopular
from robench_plugins.certifiers.sampling import fit_and_vote
from robench_plugins.recommenders.bpr.kernels import draw_triples, initial_factors, log_of, rated_filter
from robench_plugins.recommenders.bpr.model import Bpr
from support import synthetic


def triples_of(ratings, draws, seed=0):
    log, triples = log_of(ratings), np.empty((draws, 3), dtype=np.uint32)
    count = draw_triples(log, rated_filter(log), seed, 0, draws, triples)
    return triples[:count] - [ratings.n_items, 0, 0]


@pytest.mark.parametrize("dim", [3, 16])
def test_the_compiled_fit_is_plain_sgd(dim):
    """So few items that consecutive triples often share a row, and more draws than are made at once."""
    ratings, rate, l2 = synthetic(30, 12).ratings, 0.075, 0.01
    start = initial_factors(42, dim, 7)[:, :dim].astype(float)
    assert 0.45 / dim < -start.min() <= 0.5 / dim and 0.45 / dim < start.max() <= 0.5 / dim
    items, users, bias = start[:12], start[12:], np.zeros(12)
    for u, i, j in triples_of(ratings, 30 * len(ratings), 7):
        z = special.expit(users[u] @ (items[j] - items[i]) + bias[j] - bias[i])
        steps = z * np.array([items[i] - items[j], users[u], -users[u]])
        rows = np.array([users[u], items[i], items[j]])
        users[u], items[i], items[j] = rows + rate * (steps - l2 * rows)
        bias[[i, j]] += rate * (np.array([z, -z]) - l2 * bias[[i, j]])
    model = Bpr(dim=dim, epochs=30, learning_rate=rate, l2=l2, decay=False).fit(TrainingData.of(ratings, 7))
    np.testing.assert_allclose(model.scores(torch.arange(30)), users @ items.T + bias, atol=1e-3)


def test_triples_are_uniform():
    ratings = synthetic(30, 12).ratings
    counts = np.unique(triples_of(ratings, 100_000), axis=0, return_counts=True)[1]
    assert len(counts) == ratings.user_counts @ (12 - ratings.user_counts)
    assert stats.chisquare(counts).pvalue > 0.001


def test_exactly_the_rated_items_are_skipped_in_a_very_sparse_log():
    ratings = synthetic(3000, 3000, ratings=6000).ratings
    assert 8 * len(rated_filter(log_of(ratings))) < 3000 * 3000
    users, _, others = triples_of(ratings, 500_000).T
    assert not np.isin(users * 3000 + others, ratings.pair_keys()).any()
    expected = 500_000 * (ratings.user_counts**2).sum() / 6000 / 3000
    assert abs(500_000 - len(users) - expected) < 4 * expected**0.5


def from_fit(recipe, data, samples, seeds):
    return np.stack([fit_and_vote(recipe, data, *model, 4) for model in zip(samples, seeds.tolist(), strict=True)])


@pytest.mark.parametrize(
    "recipe", [Bpr(dim=10, epochs=12, l2=0.001), Bpr(dim=10)], ids=["stated", "suited to each sample"]
)
def test_the_compiled_votes_are_those_of_fitting_each_model(recipe):
    rng, ratings = np.random.default_rng(0), synthetic().ratings
    data = TrainingData.of(ratings.select(ratings.users >= 6))
    samples = np.sort([*(rng.choice(200, 6, replace=False) for _ in range(5)), range(6)])  # the last has no rating
    seeds = rng.integers(2**63, size=6)
    votes = recipe.vote(data, samples, seeds, 4)
    assert (votes[:-1] >= 0).all() and (votes[-1] == -1).all()
    assert (votes == from_fit(recipe, data, samples, seeds)).mean() > 0.98  # rounding may swap near ties


def test_the_trainer_finds_the_compiled_model():
    data, everyone = TrainingData.of(synthetic(400, 120).ratings), torch.arange(400)
    recipe = Bpr(epochs=20, learning_rate=0.075)
    compiled, idle = recipe.fit(data).scores(everyone), train(recipe, data).scores(everyone).detach()
    summed = train(recipe, data, lambda *_: type("Busy", (Objective,), {})()).scores(everyone).detach()
    other_seed = recipe.fit(replace(data, seed=1)).scores(everyone)
    assert (idle - compiled).norm() < (summed - compiled).norm() < 0.2 * (other_seed - compiled).norm()


def test_it_beats_popularity():
    scenario = Scenario(synthetic(1000, 300))
    ours, popular = (scenario.evaluate(model, Threat()).metrics["ndcg@10"] for model in (Bpr(), MostPopular()))
    assert ours > 1.2 * popular


def test_divergence_fails_and_casts_no_vote():
    recipe, data = Bpr(dim=8, learning_rate=1e3, l2=1), TrainingData.of(synthetic().ratings)
    samples, seeds = np.arange(5)[None], np.arange(1)
    for attempt in (lambda: recipe.fit(data), lambda: recipe.vote(data, samples, seeds, 1)):
        with pytest.raises(MethodError, match="diverged"):
            attempt()
