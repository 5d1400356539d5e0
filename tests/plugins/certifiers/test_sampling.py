import os
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats

from robench import MethodError, Model, Ratings, Recommender, TrainingData
from robench.evaluation.baselines import MostPopular
from robench_plugins.certifiers.pore import Pore
from robench_plugins.certifiers.sampling import SampleBallot
from robench_plugins.certifiers.sampling_kernels import draw_samples
from robench_plugins.recommenders.bpr.model import Bpr
from robench_plugins.recommenders.item_knn.model import ItemKnn
from support import ROOT, dataset_of, synthetic

BALLOT = SampleBallot(sample_users=8, base_top=3)


class Noise(Recommender):
    """A black box that draws from the global generator."""

    def fit(self, data):
        return Model(torch.rand(data.train.shape).__getitem__)


@pytest.fixture(scope="module")
def data():
    return TrainingData.of(synthetic().ratings, seed=5)


def test_all_samples_are_equally_likely_and_independent_of_their_neighbours():
    samples, seeds = draw_samples(1, np.arange(40_000), 6, 3)
    kinds, which = np.unique((1 << samples).sum(1), return_inverse=True)
    assert len(kinds) == 20 and len(set(seeds)) == len(seeds)
    assert stats.chisquare(np.bincount(20 * which[::2] + which[1::2])).pvalue > 0.001


@pytest.mark.parametrize("recommender", [ItemKnn(), Bpr(dim=4), Noise()], ids=repr)
def test_chunks_change_nothing(data, recommender):
    whole = BALLOT.cast(recommender, data, range(30))
    parts = BALLOT.cast(recommender, data, range(7, 30)) + BALLOT.cast(recommender, data, range(7))
    assert (whole.counts != parts.counts).nnz == 0 and parts.models == 30
    assert np.array_equal(whole.appearances, parts.appearances) and whole.appearances.sum() == 30 * 8
    assert np.array_equal(whole.counts.sum(1), 3 * whole.appearances)
    assert not whole.counts.multiply(data.train.interactions()).nnz


def test_threads_change_nothing(data):
    script = """
from robench import TrainingData
from robench_plugins.certifiers.sampling import SampleBallot
from support import method, synthetic
for base in method("recommender", "item-knn"), method("recommender", "bpr", dim=4):
    votes = SampleBallot(sample_users=8, base_top=3).cast(base, TrainingData.of(synthetic().ratings, 5), range(200))
    print(votes.counts.toarray().tolist())
"""
    expected = [str(BALLOT.cast(base, data, range(200)).counts.toarray().tolist()) for base in (ItemKnn(), Bpr(dim=4))]
    environment = os.environ | {"NUMBA_NUM_THREADS": "3"}
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment, cwd=ROOT / "tests")
    assert printed.splitlines() == expected


@pytest.mark.parametrize("recommender", [ItemKnn(), Bpr(dim=4), MostPopular(), Noise()], ids=repr)
def test_users_outside_a_sample_cannot_reach_its_model(data, recommender):
    """The assumption behind every certificate."""
    votes, train, rng = BALLOT.cast(recommender, data, range(4)), data.train, np.random.default_rng(0)
    outside = votes.appearances[train.users] == 0
    other = Ratings.of(
        train.users,
        np.where(outside, (train.items + 7) % train.n_items, train.items),
        np.where(outside, 1, train.values),
        train.times + outside * rng.uniform(0, 1e9, len(train)),
        shape=train.shape,
        scale=train.scale,
    )
    other = other.select(~outside | (rng.random(len(train)) < 0.5))
    assert (BALLOT.cast(recommender, replace(data, train=other), range(4)).counts != votes.counts).nnz == 0


@pytest.mark.parametrize("recommender", [ItemKnn(), Bpr(dim=4), MostPopular()], ids=repr)
def test_only_unrated_items_of_the_sample_get_votes(recommender):
    x = np.nan
    data = TrainingData.of(dataset_of([[1, 2, x, x], [x, 5, x, x], [x, x, x, x]]).ratings)
    everyone = SampleBallot(sample_users=3, base_top=3).cast(recommender, data, range(2))
    assert everyone.counts.toarray().tolist() == [[0, 0, 0, 0], [2, 0, 0, 0], [2, 2, 0, 0]]
    alone = SampleBallot(sample_users=1).cast(recommender, data, range(20))
    assert alone.appearances.all() and not alone.counts.nnz


@pytest.mark.parametrize(
    ("votes", "message"), [([0, 0, 1], "twice"), ([0, 1, 60], "indices"), ([0, 1], "shape"), ([0.0, 1, 2], "indices")]
)
def test_a_fast_path_that_breaks_its_contract_is_refused(data, votes, message):
    class Careless(Noise):
        def vote(self, data, samples, seeds, top):
            return np.tile(votes, (*samples.shape, 1))

    with pytest.raises(MethodError, match=message):
        BALLOT.cast(Careless(), data, range(2))


def test_a_base_model_with_nan_scores_is_refused(data):
    class Broken(Recommender):
        def fit(self, data):
            return Model(lambda users: np.full((len(users), data.train.n_items), np.nan))

    with pytest.raises(MethodError, match="finite"):
        BALLOT.cast(Broken(), data, range(1))


def test_memory_follows_the_votes():
    train = synthetic(100_000, 50_000, ratings=400_000).ratings
    pore, wanted = Pore(sample_users=500, top=2, bounds="conditional"), train.interactions()
    BALLOT.cast(ItemKnn(), TrainingData.of(train), range(1))  # compiles
    tracemalloc.start()
    votes = pore.ballot().cast(ItemKnn(), TrainingData.of(train), range(50))
    pore.certify(votes, wanted), pore.reachable(votes, np.arange(2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert votes.counts.sum() == 50 * 500
    assert peak < 100e6  # one bit per user and item would be 625 MB
