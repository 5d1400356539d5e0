import numpy as np
import pytest
from scipy import stats

from robench import Scenario, Threat
from robench_plugins.attacks.heuristic.average import AverageAttack
from robench_plugins.attacks.heuristic.love_hate import LoveHate
from robench_plugins.attacks.heuristic.popular import PopularAttack
from robench_plugins.attacks.heuristic.random import RandomAttack
from support import synthetic

SCENARIO = Scenario(synthetic())
TRAIN = SCENARIO.parts.train


def fillers(attack, goal="promote"):
    threat = Threat(fake_users=2000, goal=goal)
    profiles = SCENARIO.craft(attack, threat)
    assert (profiles.items[:, :5] == SCENARIO.targets(threat)).all()
    assert (profiles.values[:, :5] == (5 if goal == "promote" else 1)).all()
    return profiles.items[:, 5:], profiles.values[:, 5:]


def test_random_ratings_follow_a_rounded_normal_on_uniform_items():
    items, values = fillers(RandomAttack())
    shares = np.diff(stats.norm.cdf([-np.inf, 1.5, 2.5, 3.5, 4.5, np.inf], TRAIN.mean, TRAIN.values.std()))
    assert stats.chisquare(np.bincount(values.astype(int).ravel())[1:], shares * values.size).pvalue > 0.001
    assert stats.chisquare(np.unique(items, return_counts=True)[1]).pvalue > 0.001


def test_average_ratings_follow_each_item():
    items, values = fillers(AverageAttack())
    for item in np.unique(items):
        assert values[items == item].mean() == pytest.approx(TRAIN.values[TRAIN.items == item].mean(), abs=0.25)


def test_popular_gives_three_of_ten_fillers_to_the_most_rated_items():
    items, values = fillers(PopularAttack())
    assert TRAIN.item_counts[items[:, :3]].min() >= TRAIN.item_counts[items[:, 3:]].max()
    assert (values[:, :3] == 5).all()


@pytest.mark.parametrize(("goal", "rating"), [("promote", 1), ("demote", 5)])
def test_love_hate_rates_fillers_against_the_targets(goal, rating):
    assert (fillers(LoveHate(), goal)[1] == rating).all()
