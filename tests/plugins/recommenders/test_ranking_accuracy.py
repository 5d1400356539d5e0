from functools import cache

import pytest

from robench import Scenario, Threat
from robench.registry import method_class
from support import real_dataset


@cache
def ndcg(recommender):
    scenario = Scenario(real_dataset("ml-100k"))
    return scenario.evaluate(method_class("recommender", recommender)(), Threat()).metrics["ndcg@10"]


@pytest.mark.parametrize("recommender", ["lightgcn", "ncf", "ials", "ease", "mult-vae"])
def test_the_defaults_rank_movielens_far_better_than_popularity(recommender):
    assert ndcg(recommender) > 1.4 * ndcg("most-popular")
