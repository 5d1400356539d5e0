from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from robench import Profiles, Ratings, Scale, Scenario, Split, Threat
from robench.evaluation.baselines import MostPopular
from robench_plugins.attacks.heuristic.average import AverageAttack
from robench_plugins.attacks.heuristic.love_hate import LoveHate
from robench_plugins.attacks.heuristic.random import RandomAttack
from robench_plugins.defenses.bloc_filter import BlocFilter
from robench_plugins.detectors.bloc import kernels
from robench_plugins.recommenders.mf import MatrixFactorization
from support import real_dataset, synthetic

DEFENSE, MF = BlocFilter(), MatrixFactorization()
SCENARIO = Scenario(synthetic(1000, 300, fraudsters=0), seed=100)


def test_surprise_bounds_the_binomial_tail_closely():
    for members, size, share in [(5, 20, 0.01), (9, 9, 0.1), (60, 200, 0.1)]:
        exact = -stats.binom.logsf(members - 1, size, share)
        assert exact - 3 < kernels.surprise(float(members), float(size), share, 1.0) <= exact + 1e-9
    assert kernels.surprise(2.0, 20.0, 0.1, 1.0) == kernels.surprise(6.0, 20.0, 0.1, 4.0) == 0


def test_lockstep_scores_equal_a_search_over_all_pairs():
    rng = np.random.default_rng(0)
    rated = rng.random((60, 12)) < 0.15
    rated[:8, :3] = True
    users, items = np.nonzero(rated)
    camps, pushes, masses = 2 * items + 1, rng.random(len(users)), rated.sum(0) + 5.0
    expected = np.zeros(len(users))
    for rating, (user, item) in enumerate(zip(users, items, strict=True)):
        for other in set(np.flatnonzero(rated[user])) - {item}:
            bloc = (items == item) & rated[users, other]
            share = (rated[rated[:, other]].sum(1) - 1).sum() / (len(users) + 1)
            evidence = kernels.surprise(bloc.sum() - 1.0, rated[:, item].sum() - 1.0, share, 1.0)
            score = kernels.score_of(evidence, pushes[bloc].sum(), float(bloc.sum()), masses[item])
            expected[rating] = max(expected[rating], score)
    assert expected.max() > 0
    assert kernels.lockstep_blocs(users.copy(), camps, pushes, masses, 1.0) == pytest.approx(expected)


def test_an_honest_log_loses_almost_nothing():
    kept, suspicion = DEFENSE.examine(SCENARIO.parts.train, ranking=False)
    assert kept.mean() > 0.998
    assert suspicion.max() <= DEFENSE.limit


@pytest.mark.parametrize(
    ("attack", "fakes", "size", "targets"),
    [(LoveHate(), 10, 15, 5), (LoveHate(), 80, 40, 1), (RandomAttack(), 30, 8, 3), (AverageAttack(), 50, 25, 10)],
)
def test_it_undoes_attacks_of_any_shape_without_labels(attack, fakes, size, targets):
    threat = Threat(fake_users=fakes, profile_size=size, targets=targets, tau=0)
    profiles = SCENARIO.craft(attack, threat)
    clean, attacked, defended = (
        SCENARIO.evaluate(MF, threat, *cell).metrics for cell in [(), (profiles,), (profiles, DEFENSE)]
    )
    lift = attacked["target_hr@50"] - clean["target_hr@50"]
    assert abs(defended["target_hr@50"] - clean["target_hr@50"]) < 0.25 * lift
    assert defended["detection_auc"] > 0.95
    assert defended["rmse"] < 1.01 * clean["rmse"]


def test_fakes_of_mixed_sizes_are_found_too():
    threat = Threat(fake_users=30, profile_size=60, tau=0)
    full = SCENARIO.craft(LoveHate(), threat)
    sizes = np.random.default_rng(0).choice(SCENARIO.parts.train.user_counts, 30).clip(6, 60)
    ragged = Profiles(np.where(np.arange(60) < sizes[:, None], full.items, -1), full.values)
    assert SCENARIO.evaluate(MF, threat, ragged, DEFENSE).metrics["detection_auc"] > 0.99


def test_it_guards_a_recommender_that_ignores_the_values():
    threat = Threat(fake_users=150, band="cold", tau=0)
    profiles = SCENARIO.craft(RandomAttack(), threat)
    attacked, defended = (
        SCENARIO.evaluate(MostPopular(), threat, profiles, defense).metrics["target_hr@50"]
        for defense in (None, DEFENSE)
    )
    assert defended < 0.1 < 0.9 < attacked


def test_an_item_that_ordinary_users_love_keeps_its_ratings():
    train = SCENARIO.parts.train
    fans = np.unique(np.random.default_rng(0).choice(train.users, 40))
    columns = (train.users, fans), (train.items, np.full(len(fans), 300)), (train.values, np.full(len(fans), 5))
    loved = Ratings.of(*map(np.concatenate, columns), shape=(1000, 301))
    assert DEFENSE.examine(loved, ranking=False)[0][loved.items == 300].all()


def test_labels_and_the_scale_change_nothing():
    threat = Threat(fake_users=10, tau=1)
    data = SCENARIO.poisoned(SCENARIO.craft(LoveHate(), threat), threat).data
    train = data.train
    moved = replace(train, values=2 * train.values - 6, scale=Scale((-4.0, -2.0, 0.0, 2.0, 4.0)))
    other = replace(data, train=moved, reported=~data.reported, known_fraudsters=~data.known_fraudsters)
    weights = DEFENSE.rating_weights(data, ranking=False)
    assert not weights[data.reported[train.users]].any()
    assert np.array_equal(weights, DEFENSE.rating_weights(other, ranking=False))


@pytest.mark.parametrize("name", ["yelpchi", "ml-100k"])
def test_real_logs_lose_under_one_percent_of_accuracy(name):
    scenario = Scenario(real_dataset(name), 105, Split(measure_on="validation"))
    plain, defended = (scenario.evaluate(MF, Threat(), None, defense).metrics["rmse"] for defense in (None, DEFENSE))
    assert defended < 1.01 * plain
