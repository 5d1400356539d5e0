"""What each role is given, and what happens when a method breaks its contract."""

from dataclasses import fields

import numpy as np
import pytest
import torch

from robench import Attack, Defense, MethodError, Model, Profiles, Recommender, Scenario, Threat, auc
from robench.evaluation.baselines import ItemMean
from robench_plugins.attacks.heuristic.love_hate import LoveHate
from robench_plugins.attacks.heuristic.random import RandomAttack
from robench_plugins.recommenders.mf import MatrixFactorization
from support import synthetic

THREAT = Threat(fake_users=40, profile_size=10, targets=2, tau=0.25)


@pytest.fixture(scope="module")
def scenario():
    return Scenario(synthetic())


def attack_of(craft):
    return type("Custom", (Attack,), {"craft": lambda self, context: craft(context)})()


def recommender_of(fit):
    return type("Custom", (Recommender,), {"fit": lambda self, data: fit(data)})()


def given_to_defense(scenario, profiles):
    given = []

    class Spy(Defense):
        def fit(self, recommender, data):
            given.append(data)
            return recommender.fit(data)

    scenario.evaluate(ItemMean(), THREAT, profiles, Spy())
    return given[0]


def test_the_model_gets_every_fake_rating_and_no_test_rating(scenario):
    profiles = scenario.craft(RandomAttack(), THREAT)
    data, injected = given_to_defense(scenario, profiles), scenario.poisoned(profiles, THREAT).injected
    trained_on = data.train.matrix().toarray()
    assert np.array_equal(trained_on[~injected], scenario.parts.train.matrix().toarray())
    crafted = np.zeros((40, 60))
    np.put_along_axis(crafted, profiles.items, profiles.values, axis=1)
    assert sorted(map(tuple, trained_on[injected])) == sorted(map(tuple, crafted))
    known = (data.train.interactions() + data.validation.interactions()).toarray()
    assert known.max() == 1
    assert not known[~injected][scenario.parts.test.users, scenario.parts.test.items].any()


def test_a_defense_is_told_of_the_share_tau_and_nothing_more(scenario):
    profiles = scenario.craft(RandomAttack(), THREAT)
    data, injected = given_to_defense(scenario, profiles), scenario.poisoned(profiles, THREAT).injected
    assert {field.name for field in fields(data)} == {
        "train",
        "validation",
        "known_fraudsters",
        "reported",
        "seed",
        "device",
    }
    assert data.reported.sum() == data.reported[injected].sum() == 10
    assert np.array_equal(data.known_fraudsters[~injected], scenario.dataset.fraudsters)


def test_fakes_do_not_stand_out_by_position_time_or_validation_data():
    scenario, threat = Scenario(synthetic(2000, 60)), Threat(fake_users=400, profile_size=10)
    poisoned = scenario.poisoned(scenario.craft(RandomAttack(), threat), threat)
    train = poisoned.data.train
    peers = ~poisoned.injected & (abs(train.user_counts - 10) <= 1)
    first, last = (extreme.reduceat(train.times, train.indptr[:-1]) for extreme in (np.minimum, np.maximum))
    for clue in (np.arange(train.n_users), first, last - first, poisoned.data.validation.user_counts):
        assert auc(clue[poisoned.injected], clue[peers]) == pytest.approx(0.5, abs=0.1)


def test_one_rule_makes_interactions_of_real_and_fake_ratings(scenario):
    train = given_to_defense(scenario, scenario.craft(LoveHate(), THREAT)).train
    assert train.interactions().data.tolist() == [1] * len(train)


def test_an_attacker_sees_neither_test_data_nor_the_victims_seed(scenario):
    contexts = []
    scenario.craft(attack_of(lambda c: contexts.append(c) or RandomAttack().craft(c)), THREAT, MatrixFactorization())
    (context,) = contexts
    assert context.train.digest == scenario.parts.train.digest
    assert context.data.seed != scenario.clean_data().seed
    assert context.victim is None


def test_fake_users_do_not_count_in_the_hit_ratio(scenario):
    """The model shows the targets only to fakes, who have not rated them."""
    targets = scenario.targets(THREAT)
    profiles = scenario.craft(attack_of(lambda c: Profiles(c.random_fillers(), np.ones((40, 8)))), THREAT)
    scores = torch.zeros(240, 60)
    scores[:, targets] = torch.tensor(scenario.poisoned(profiles, THREAT).injected)[:, None] * 2.0 - 1
    recommender = recommender_of(lambda data: Model(lambda users: scores[users]))
    assert scenario.evaluate(recommender, THREAT, profiles).metrics["target_hr@10"] == 0


def test_the_items_that_are_attacked_are_the_ones_measured(scenario):
    threat = Threat(fake_users=2000, profile_size=2, targets=["i07", "i31"])
    profiles = scenario.craft(RandomAttack(), threat)
    assert set(scenario.dataset.item_ids[profiles.items.ravel()]) == {"i07", "i31"}
    assert scenario.evaluate(ItemMean(), threat, profiles).metrics["target_hr@10"] == 1


@pytest.mark.parametrize(
    ("craft", "message"),
    [
        (lambda c: c.profiles(np.tile(c.random_fillers(), (2, 1)), 3), "80 fake users, and its budget is 40"),
        (lambda c: c.profiles(c.random_fillers(c.profile_size), 3), "12 ratings, and the budget is 10"),
        (lambda c: c.profiles(np.full((1, 2), 59), 3), "same item twice"),
        (lambda c: c.profiles(np.array([[60]]), 3), "item index 60"),
        (lambda c: c.profiles(c.random_fillers(), np.nan), "rating nan"),
        (lambda c: Profiles(np.array([[1]]), np.array([[4.5]])), "4.5, which is not on the scale"),
        (lambda c: Profiles(np.array([[1.5]]), np.array([[4]])), "whole item indices"),
        (lambda c: None, "not Profiles"),
        (lambda c: c.train.values.fill(5), "changed its input"),
        (lambda c: c.targets.fill(0), "changed its input"),
    ],
)
def test_an_attack_that_breaks_the_rules_is_refused(scenario, craft, message):
    with pytest.raises(MethodError, match=message):
        scenario.craft(attack_of(craft), THREAT)


@pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")
def test_writing_through_torch_is_caught_and_reaches_no_other_cell(scenario):
    before = scenario.evaluate(ItemMean(), THREAT).metrics

    def vandal(data):
        torch.from_numpy(data.train.values).zero_()
        torch.set_default_dtype(torch.float64)
        return ItemMean().fit(data)

    with pytest.raises(MethodError, match="changed its input"):
        scenario.evaluate(recommender_of(vandal), THREAT)
    assert torch.get_default_dtype() == torch.float32
    assert scenario.evaluate(ItemMean(), THREAT).metrics == before


def test_the_number_of_threads_changes_nothing():
    scenario = Scenario(synthetic(3000, 300))
    alone = scenario.evaluate(MatrixFactorization(epochs=10), THREAT).metrics
    torch.set_num_threads(4)
    try:
        assert scenario.evaluate(MatrixFactorization(epochs=10), THREAT).metrics == alone
    finally:
        torch.set_num_threads(1)


def test_detection_is_measured_for_the_four_types_of_user(scenario):
    def believes_the_labels(data):
        return Model(ItemMean().fit(data).scores, data.labels * 1.0, [data.labels * 0.5, data.labels * 1.0])

    evaluation = scenario.evaluate(recommender_of(believes_the_labels), THREAT, scenario.craft(RandomAttack(), THREAT))
    assert evaluation.anomaly == {
        "normal": [0, 0],
        "native fraudster": [0.5, 1],
        "labelled fake": [0.5, 1],
        "unlabelled fake": [0, 0],
    }
    assert evaluation.metrics["unlabelled_detection_auc"] == 0.5
    assert evaluation.metrics["detection_auc"] == pytest.approx((6 + 10 + 30 / 2) / 46)
