from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from robench import Scenario, Skip, Threat, TrainingData, auc
from robench.evaluation.detection import caught
from robench_plugins.detectors.degree_sad import popularity
from robench_plugins.detectors.fraudar.model import densest_block
from support import data_folder, dataset_of, method, synthetic


def clicks(rated):
    return dataset_of(np.where(rated, 1, np.nan)).ratings


def whole_yelpchi():
    data_folder("yelpchi")
    return method("dataset", "yelpchi", core=1).load()


def test_fraudar_finds_the_block_of_a_known_example():
    rated = np.zeros((5, 5))
    rated[:3, :3] = rated[3, [0, 3]] = rated[4, 4] = 1
    users, items, density = densest_block(clicks(rated))
    assert users.tolist() == items.tolist() == [True, True, True, False, False]
    assert density == pytest.approx(0.70846, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_fraudars_block_has_its_stated_density_and_half_of_the_best(seed):
    rated = np.random.default_rng(seed).random((5, 5)) < 0.5
    weights = rated / np.log(rated.sum(0) + 5)
    users, items, density = densest_block(clicks(rated))
    blocks = np.array(list(product([0, 1], repeat=10)))[1:]
    best = (((blocks[:, :5] @ weights) * blocks[:, 5:]).sum(1) / blocks.sum(1)).max()
    assert density == pytest.approx(users @ weights @ items / (users.sum() + items.sum()))
    assert best / 2 <= density <= best + 1e-9


def test_fraudars_first_block_on_yelpchi_is_the_active_honest_users():
    dataset = whole_yelpchi()
    users, items, density = densest_block(dataset.ratings)
    assert (users.sum(), items.sum(), round(density, 4)) == (211, 93, 2.0437)
    assert not dataset.fraudsters[users].any()


@pytest.mark.parametrize(("name", "expected"), [("behaviour", 0.580), ("few-ratings", 0.613)])
def test_the_auc_on_yelpchis_own_labels_is_that_of_an_independent_computation(name, expected):
    dataset = whole_yelpchi()
    suspicion = method("detector", name).suspicion(TrainingData.of(dataset.ratings))
    assert auc(suspicion[dataset.fraudsters], suspicion[~dataset.fraudsters]) == pytest.approx(expected, abs=0.003)


def test_behaviour_sees_a_burst_and_needs_times_or_ratings():
    scenario, behaviour = Scenario(synthetic()), method("detector", "behaviour")
    fakes = scenario.craft(method("attack", "average"), Threat(power=0.1))
    burst, spread = (scenario.detect(behaviour, Threat(timing=each), fakes) for each in ("burst", "spread"))
    assert burst.metrics["detection_auc"] > spread.metrics["detection_auc"] + 0.1
    with pytest.raises(Skip, match="has neither"):
        behaviour.suspicion(TrainingData.of(clicks(np.eye(4))))


def test_degree_sads_features():
    assert popularity(clicks(np.tri(5)))[[0, 4]].tolist() == [[5, 0, 5], [3, 4, 2]]


def test_degree_sad_finds_random_fillers_and_never_reads_a_users_own_label():
    scenario, detector, threat = Scenario(synthetic(600, 200)), method("detector", "degree-sad"), Threat(power=0.3)
    found = scenario.detect(detector, threat, scenario.craft(method("attack", "random"), threat))
    assert found.metrics["unlabelled_detection_auc"] > 0.8
    by_lot = np.random.default_rng(0).random(600) < 0.3
    suspicion = method("detector", "degree-sad", depth=30).suspicion(
        replace(scenario.clean_data(), known_fraudsters=by_lot)
    )
    assert auc(suspicion[by_lot], suspicion[~by_lot]) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(
    ("positives", "negatives", "share"),
    [([990.5, 989.5, 988.5, 5], range(1000), 0.5), ([1, 1], [1] * 300, 0.01), ([2, 1], [1] * 4 + [0] * 196, 0.75)],
)
def test_the_share_caught_when_one_percent_are_accused(positives, negatives, share):
    assert caught(np.array(positives), np.array(negatives)) == pytest.approx(share)


def test_the_split_does_not_make_labelled_spammers_look_more_active():
    dataset = whole_yelpchi()
    found = Scenario(dataset).detect(method("detector", "few-ratings"), Threat())
    assert found.metrics["detection_auc"] == pytest.approx(0.613, abs=0.003)
