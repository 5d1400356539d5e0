"""Base models per second beside the peers: train on 200 users of MovieLens-100K, then find each one's best item.

Every round makes the same models. Untimed runs use a small synthetic log.
"""

from functools import cache

import numpy as np
import pytest
from scipy import sparse

from robench import Scenario, Split
from robench_plugins.certifiers.pore import Pore
from robench_plugins.recommenders.bpr.model import Bpr
from robench_plugins.recommenders.item_knn.model import ItemKnn
from support import real_dataset, synthetic

BPR = Bpr(dim=200, epochs=15, learning_rate=0.075, l2=0.001, decay=False)


@cache
def scenario_of(timed):
    return Scenario(
        real_dataset("ml-100k") if timed else synthetic(), split=Split(test=0.25, validation=0, per_user=True)
    )


def scipy_knn(rows):
    rated = rows.sign()
    common, sizes = (rated.T @ rated).tocoo(), np.ravel(rated.sum(0))
    common.data /= sizes[common.row] + sizes[common.col] - common.data
    return rows @ common.toarray()


def cornac_bpr(rows):
    """The data set is built from arrays, which skips Cornac's slow mapping of ids."""
    cornac, pairs = pytest.importorskip("cornac"), rows.tocoo()
    ids = [dict(enumerate(range(size))) for size in rows.shape]
    dataset = cornac.data.Dataset(*rows.shape, *ids, (pairs.row, pairs.col, pairs.data))
    model = cornac.models.BPR(
        k=BPR.dim, max_iter=BPR.epochs, learning_rate=BPR.learning_rate, lambda_reg=BPR.l2, seed=0
    )
    model.fit(dataset)
    return model.u_factors @ model.i_factors.T + model.i_biases


def implicit_bpr(rows):
    model = pytest.importorskip("implicit.cpu.bpr").BayesianPersonalizedRanking(
        BPR.dim, BPR.learning_rate, BPR.l2, iterations=BPR.epochs, num_threads=1, random_state=0
    )
    model.fit(rows, show_progress=False)
    return model.user_factors @ model.item_factors.T


def one_at_a_time(score):
    def vote(data, samples, seeds, top):
        matrix, votes = sparse.csr_matrix(data.train.matrix(ItemKnn().weights(data.train))), []
        for sample in samples:
            catalogue = np.unique(matrix[sample].indices)
            scores = score(rows := matrix[sample][:, catalogue])
            scores[rows.nonzero()] = -np.inf
            votes.append(catalogue[scores.argmax(1), None])
        return np.array(votes)

    return vote


def make_votes(benchmark, vote, name, timed_models):
    scenario = scenario_of(not benchmark.disabled)
    data, rng, test = scenario.clean_data(), np.random.default_rng(0), scenario.parts.test.interactions().toarray()
    models, size = (2, 100) if benchmark.disabled else (timed_models, 200)
    samples = np.sort([rng.choice(data.train.n_users, size, replace=False) for _ in range(models)])
    benchmark.group = f"{models} {name} base models"
    votes = benchmark.pedantic(vote, (data, samples, np.arange(models), 1), rounds=3, warmup_rounds=1)
    benchmark.extra_info["precision@1"] = precision = float(test[samples, votes[..., 0]].mean())
    assert precision > 1.5 * test.mean()


@pytest.mark.parametrize("vote", [ItemKnn().vote, one_at_a_time(scipy_knn)], ids=["robench", "scipy"])
def test_item_knn(benchmark, vote):
    make_votes(benchmark, vote, "item-knn", 40)


@pytest.mark.parametrize(
    "vote", [BPR.vote, one_at_a_time(cornac_bpr), one_at_a_time(implicit_bpr)], ids=["robench", "cornac", "implicit"]
)
def test_bpr(benchmark, vote):
    make_votes(benchmark, vote, "bpr", 10)


@pytest.mark.parametrize("bounds", ["paper", "conditional"])
def test_certifying_51_numbers_of_fake_users(benchmark, bounds):
    scenario, pore = scenario_of(not benchmark.disabled), Pore(fake_users=range(51), bounds=bounds)
    votes = scenario.cast(pore.ballot(), ItemKnn(), range(1000))
    benchmark.group = "certifying"
    sizes = benchmark.pedantic(pore.certify, (votes, scenario.parts.test.interactions()), rounds=3)
    assert sizes[0].any() and not sizes[50].any()
