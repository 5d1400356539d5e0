import numpy as np
import pytest
import torch

from robench import Scenario, Skip, Threat
from support import method, real_dataset, synthetic

SCENARIO = Scenario(synthetic())
DATA, USERS, UNSEEN = SCENARIO.clean_data(), torch.arange(200), SCENARIO.seen.toarray() == 0


def scores(recommender, **shortlist):
    recipe = method("recommender", recommender)
    model = method("defense", "shortlist", **shortlist).fit(recipe, DATA) if shortlist else recipe.fit(DATA)
    return model.scores(USERS).detach().numpy()


def test_the_recommender_orders_the_shortlist_and_the_votes_order_the_rest():
    for defended, own, votes, unseen in zip(
        scores("ease", size=8), scores("ease"), scores("user-knn"), UNSEEN, strict=True
    ):
        items = np.flatnonzero(unseen)
        listed = votes[items] >= np.sort(votes[items])[-8]
        expected = sorted(items, key=lambda item: (0, -own[item]) if item in items[listed] else (1, -votes[item]))
        assert items[np.argsort(-defended[items], kind="stable")].tolist() == expected


def test_items_without_support_come_last():
    supported = DATA.train.item_counts >= 40
    for defended, unseen in zip(scores("item-mean", support=40), UNSEEN, strict=True):
        assert defended[unseen & supported].min(initial=np.inf) > defended[unseen & ~supported].max()


def test_the_recommender_may_have_a_defense_of_its_own():
    assert (
        method("defense", "shortlist", defense="bloc-filter").fit(method("recommender", "mf"), DATA).suspicion
        is not None
    )
    with pytest.raises(Skip, match="gradient training"):
        scores("ease", defense="pdr")


def test_on_movielens_it_costs_ease_little_and_gives_mf_good_lists():
    scenario = Scenario(real_dataset("ml-100k"))

    def gain(name):
        plain, defended = (
            scenario.evaluate(method("recommender", name), Threat(), None, defense).metrics
            for defense in (None, method("defense", "shortlist"))
        )
        return defended["precision@10"] / plain["precision@10"]

    assert gain("ease") > 0.97
    assert gain("mf") > 2
