import numpy as np
import pytest

from robench import Scenario, Threat
from robench.evaluation.baselines import ItemMean
from robench_plugins.datasets.synthetic import Synthetic
from robench_plugins.recommenders.mf import MatrixFactorization


@pytest.mark.parametrize(("users", "items", "ratings"), [(2, 2, 2), (5, 400, 400), (400, 5, 1000), (300, 80, 6000)])
def test_it_has_exactly_the_size_asked_for(users, items, ratings):
    made = Synthetic(users=users, items=items, ratings=ratings).load().ratings
    assert (len(set(made.users)), len(set(made.items)), len(made)) == (users, items, ratings)
    assert (np.diff(made.pair_keys()) > 0).all()


def test_it_is_seeded_long_tailed_and_labelled():
    dataset = Synthetic().load()
    assert dataset.digest == Synthetic().load().digest != Synthetic(seed=1).load().digest
    for counts in (dataset.ratings.item_counts, dataset.ratings.user_counts):
        assert counts.max() > 4 * np.median(counts)
    assert dataset.fraudsters.sum() == 30


def test_it_has_tastes_to_learn():
    scenario = Scenario(Synthetic().load())
    tastes, biases, means = (
        scenario.evaluate(model, Threat()).metrics["rmse"]
        for model in (MatrixFactorization(), MatrixFactorization(ridge=1000), ItemMean())
    )
    assert tastes < biases - 0.01 < means - 0.05
