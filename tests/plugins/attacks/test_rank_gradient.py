from dataclasses import replace

import numpy as np
import pytest

from robench import AttackContext, Defense, Hypergradient, Ratings, Scale, Scenario, Threat, seeded
from robench.evaluation.baselines import ItemMean, MostPopular
from robench.training import soft_loss
from robench_plugins.attacks.gradient.rank_gradient import problem
from robench_plugins.attacks.gradient.rank_gradient.attack import RankGradient
from robench_plugins.attacks.gradient.rank_gradient.search import opening
from robench_plugins.attacks.heuristic.love_hate import LoveHate
from robench_plugins.attacks.heuristic.random import RandomAttack
from robench_plugins.defenses.bloc_filter import BlocFilter
from robench_plugins.defenses.pdr import Pdr
from robench_plugins.recommenders.ials import Ials
from robench_plugins.recommenders.mf import MatrixFactorization
from support import method, synthetic

MF = MatrixFactorization()
ATTACK = RankGradient(steps=25)
SCENARIO = Scenario(synthetic(300, 100), seed=100)
THREAT = Threat(fake_users=6, targets=3, profile_size=12)


def measured(profiles, threat=THREAT, victim=MF, defense=None, metric="target_hr@10", scenario=SCENARIO):
    return scenario.evaluate(victim, threat, profiles, defense).metrics[metric]


def posed():
    data = SCENARIO.clean_data("attacker")
    context = AttackContext(data, SCENARIO.dataset.item_ids, SCENARIO.targets(THREAT), 6, 12, victim=MF)
    with seeded(0, data.device):
        return problem.Problem(context, Hypergradient())


def test_it_beats_its_own_start_and_love_hate():
    field = posed()
    with seeded(0, field.context.data.device):
        start = field.profiles(opening(field))
    rivals = [measured(start), measured(SCENARIO.craft(LoveHate(), THREAT))]
    assert measured(SCENARIO.craft(ATTACK, THREAT, MF)) > max(rivals) + 0.05


def test_it_still_works_on_a_small_part_of_the_log(monkeypatch):
    whole = measured(SCENARIO.craft(ATTACK, THREAT, MF))
    for module, name, size in (
        (problem, "AUDIENCE", 60),
        (problem, "RATED_CANDIDATES", 40),
        (soft_loss, "MOST_EXAMPLES", 1500),
    ):
        monkeypatch.setattr(module, name, size)
    field = posed()
    field.refit(opening(field))
    assert (len(field.audience), len(field.candidates), len(field.box.loss.batches[0].users)) == (60, 3 + 40 + 12, 1500)
    assert measured(SCENARIO.craft(ATTACK, THREAT, MF)) > 0.8 * whole


def test_it_demotes_the_best_rated_items():
    train = SCENARIO.parts.train
    best = np.argsort(-(train.item_means - train.mean) * train.item_counts / (train.item_counts + 5))[:3]
    threat = Threat(fake_users=6, targets=list(SCENARIO.dataset.item_ids[best]), goal="demote")
    clean, plain = measured(None, threat), measured(SCENARIO.craft(RandomAttack(), threat), threat)
    assert measured(SCENARIO.craft(ATTACK, threat, MF), threat) < plain - 0.1 < clean


def test_it_degrades_the_predictions():
    threat = Threat(fake_users=30, goal="degrade")
    attacked = measured(SCENARIO.craft(RankGradient(), threat, MF), threat, metric="rmse")
    assert attacked > 1.03 * measured(None, threat, metric="rmse")


def test_it_promotes_in_a_log_without_ratings():
    rated = SCENARIO.dataset.ratings
    clicks = Ratings.of(rated.users, rated.items, np.ones(len(rated)), shape=rated.shape)
    scenario, victim = Scenario(replace(SCENARIO.dataset, ratings=clicks), seed=100), Ials()
    threat = Threat(fake_users=20, targets=2, profile_size=12)
    ours, plain = (
        measured(scenario.craft(attack, threat, victim), threat, victim, scenario=scenario)
        for attack in (ATTACK, RandomAttack())
    )
    assert ours > plain


def test_the_scale_changes_nothing_but_the_values():
    rated = SCENARIO.dataset.ratings
    doubled = replace(rated, values=2 * rated.values, scale=Scale(tuple(2 * level for level in rated.scale.levels)))
    scenario, quick = Scenario(replace(SCENARIO.dataset, ratings=doubled), seed=100), RankGradient(steps=5)
    usual, scaled = SCENARIO.craft(quick, THREAT, MF), scenario.craft(quick, THREAT, MF)
    assert np.array_equal(usual.items, scaled.items)
    assert np.array_equal(2 * usual.values, scaled.values)


@pytest.mark.parametrize(
    ("victim", "note"),
    [
        (MF, "white-box"),
        (ItemMean(), "transferred from mf"),
        (Ials(), "white-box"),
        (MostPopular(), "transferred from ials"),
    ],
)
def test_the_note_says_what_was_known(victim, note):
    assert SCENARIO.craft(RankGradient(steps=1), THREAT, victim).note == note


class DropsHaters(Defense):
    """A stranger's defense, which inherits nothing from the attack's side."""

    def rating_weights(self, data, ranking):
        train = data.train
        return (np.bincount(train.users, train.values <= 2) < 0.4 * train.user_counts)[train.users]

    def fit(self, recommender, data):
        return recommender.fit(replace(data, train=data.train.select(self.rating_weights(data, False))))


@pytest.mark.parametrize("defense", [DropsHaters(), BlocFilter()], ids=lambda defense: type(defense).__name__)
def test_adapting_beats_ignoring_the_defense(defense):
    threat = Threat(fake_users=12, targets=3, profile_size=12)
    adapted = SCENARIO.craft(ATTACK, threat, MF, defense)
    blatant = SCENARIO.craft(RankGradient(steps=25, evade="nothing"), threat, MF, defense)
    assert (adapted.note, blatant.note) == ("white-box, adapted", "white-box")
    assert measured(adapted, threat, defense=defense) > measured(blatant, threat, defense=defense) + 0.02


@pytest.mark.parametrize("name", ["ease", "item-knn", "ials", "bpr", "lightgcn", "ncf", "mult-vae", "graphrfi"])
def test_it_is_white_box_on_every_model_and_no_weaker_than_random_profiles(name):
    trained = {"epochs": 30} if name in ("bpr", "ncf") else {}  # on so small a log, when they stop is mostly chance
    scenario, victim = Scenario(synthetic(), seed=101), method("recommender", name, **trained)
    threat = Threat(fake_users=20, targets=1, band="middling", profile_size=12)
    ours, plain = (scenario.craft(attack, threat, victim) for attack in (RankGradient(), RandomAttack()))
    assert ours.note == "white-box"
    assert measured(ours, threat, victim, scenario=scenario) > 0.95 * measured(plain, threat, victim, scenario=scenario)


def test_it_goes_through_a_defense_that_changes_the_loss():
    assert SCENARIO.craft(RankGradient(steps=2), THREAT, MF, Pdr()).note == "white-box, adapted"
    assert not ATTACK.adapts_to(method("defense", "remove-anomaly"))


def test_it_can_evade_one_screen_whatever_the_defense():
    fixed, quick = RankGradient(steps=3, evade="bloc-filter"), RankGradient(steps=3)
    assert not fixed.adapts_to(DropsHaters())
    assert np.array_equal(
        SCENARIO.craft(fixed, THREAT, MF).items, SCENARIO.craft(quick, THREAT, MF, BlocFilter()).items
    )
