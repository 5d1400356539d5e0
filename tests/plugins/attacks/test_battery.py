import numpy as np
import pytest

from robench import Defense, Model, Recommender, Scenario, Threat
from robench.contracts.attack import Known
from robench.protocol.budget import checked_profiles
from robench_plugins.attacks.battery.attack import Battery
from robench_plugins.attacks.battery.camouflage import CHOICES, Disguise, Wardrobe
from support import attack_context, method, synthetic

MF, EASE = method("recommender", "mf"), method("recommender", "ease")
SCENARIO = Scenario(synthetic(300, 100), seed=100)
THREAT = Threat(fake_users=24, targets=1, band="cold", profile_size=24)


def lift(attack, victim, defense=None, threat=THREAT):
    profiles = SCENARIO.craft(method("attack", attack), threat, victim, defense)
    clean, attacked = (SCENARIO.evaluate(victim, threat, each, defense).metrics for each in (None, profiles))
    return attacked["target_hr@10"] - clean["target_hr@10"], profiles.note


class Rounds(Defense):
    """It only hides gradients: the scores are steps, in the same order."""

    def fit(self, recommender, data):
        model = recommender.fit(data)
        return Model(lambda users: model.scores(users).detach().argsort(1).argsort(1).float())


class Misleads(Recommender):
    """`ease`, with the gradients of its opposite."""

    closed_form = True

    def fit(self, data):
        return EASE.fit(data)

    def white_box(self, data, model, n_real, method):
        box = EASE.white_box(data, model, n_real, method)
        true = box.scores
        box.scores = lambda *arguments: 2 * (scores := true(*arguments)).detach() - scores
        return box


def test_it_breaks_a_defense_that_only_hides_gradients():
    assert lift("battery", EASE, Rounds())[0] > 0.9 * lift("rank-gradient", EASE)[0] > 0.1


def test_it_is_not_misled_by_a_false_gradient():
    assert lift("battery", Misleads())[0] > 0.05 + lift("rank-gradient", Misleads())[0]


class ChecksLength(Defense):
    """It deletes the users whose number of ratings is in a range, and tells no attack so."""

    shortest: int
    longest: int

    def fit(self, recommender, data):
        counts = data.train.user_counts
        return recommender.fit(data.without_users((counts >= self.shortest) & (counts <= self.longest)))


@pytest.mark.parametrize(("shortest", "longest"), [(20, 10**6), (24, 24), (0, 15)])
def test_it_breaks_a_defense_that_only_checks_profile_length(shortest, longest):
    defense = ChecksLength(shortest=shortest, longest=longest)
    if shortest:
        assert lift("love-hate", MF, defense)[0] < 0.02
    assert lift("battery", MF, defense)[0] > 0.5 * lift("love-hate", MF)[0] > 0.1


def test_the_note_names_the_winner_and_its_disguise():
    assert lift("battery", EASE)[1] == "rank-gradient, white-box"
    note = lift("battery", MF, ChecksLength(shortest=20, longest=10**6))[1]
    assert any(words in note for words in ("of the fillers", "uneven lengths"))


def test_its_shortcut_repeats_the_winner_at_another_budget_without_fitting_the_system():
    defense, larger = ChecksLength(shortest=20, longest=10**6), THREAT.model_copy(update={"fake_users": 30})
    first = SCENARIO.craft(Battery(), THREAT, MF, defense)
    never = type("Never", (Defense,), {"fit": lambda *_: pytest.fail("it was fitted")})()
    again = SCENARIO.craft_knowing(Battery(), larger, Known(MF, never), 0, first.shortcut)
    assert again.note == first.note
    assert SCENARIO.evaluate(MF, larger, again, defense).metrics["target_hr@10"] > 0.1


@pytest.mark.parametrize("victim", ["mf", "ease", "most-popular"])
def test_no_simple_attack_beats_it(victim):
    victim = method("recommender", victim)
    rivals = [lift(name, victim)[0] for name in ("random", "popular", "segment", "love-hate", "clone")]
    assert lift("battery", victim)[0] >= max(rivals) - 0.01


def test_a_member_that_fails_is_named_and_the_others_go_on():
    class Broken(Misleads):
        def white_box(self, data, model, n_real, method):
            raise RuntimeError("no second derivative")

    gained, note = lift("battery", Broken())
    assert gained > 0
    assert "rank-gradient failed: no second derivative" in note


def test_it_fits_the_system_no_more_often_than_its_trials():
    fits = []

    class Counts(Defense):
        def fit(self, recommender, data):
            fits.append(len(data.train))
            return recommender.fit(data)

    SCENARIO.craft(Battery(trials=9), THREAT, EASE, Counts())
    assert len(fits) == 9


def test_every_disguise_keeps_to_the_budget_and_rates_a_target():
    context = attack_context(SCENARIO, Threat(fake_users=7, targets=3, profile_size=12))
    plan, wardrobe = method("attack", "love-hate").craft(context), Wardrobe(context)
    for _ in range(200):
        disguise = Disguise(**{axis: values[context.rng.integers(len(values))] for axis, values in CHOICES.items()})
        assert np.isin(checked_profiles(wardrobe.dress(plan, disguise), context).items, context.targets).any(1).all()
