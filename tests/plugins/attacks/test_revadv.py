import numpy as np
import pytest

from robench import Scenario, Threat
from robench_plugins.attacks.gradient.revadv import RevAdv
from robench_plugins.recommenders.ials import Ials
from support import synthetic

SCENARIO, VICTIM = Scenario(synthetic()), Ials(dim=8, ridge=10, alpha=1.5)


@pytest.mark.parametrize(("goal", "band", "sign"), [("promote", "any", 1), ("demote", "popular", -1)])
def test_it_beats_the_real_users_that_it_starts_from(goal, band, sign):
    threat = Threat(fake_users=20, goal=goal, band=band)
    scenarios = [Scenario(synthetic(), seed) for seed in range(3)]
    learned, start = (
        sum(each.evaluate(VICTIM, threat, each.craft(attack, threat)).metrics["target_hr@10"] for each in scenarios)
        for attack in (RevAdv(surrogate=VICTIM), RevAdv(surrogate=VICTIM, steps=0))
    )
    assert sign * (learned - start) > 0.05 * start


def test_a_demoted_target_is_never_rated():
    threat = Threat(fake_users=5, profile_size=60, goal="demote")
    profiles = SCENARIO.craft(RevAdv(steps=1), threat)
    assert set(profiles.items.ravel()) == set(range(60)) - set(SCENARIO.targets(threat))


def test_fillers_have_ordinary_ratings():
    threat = Threat(fake_users=40)
    profiles = SCENARIO.craft(RevAdv(steps=1), threat)
    is_target = np.isin(profiles.items, SCENARIO.targets(threat))
    assert (profiles.values[is_target] == 5).all()
    assert profiles.values[~is_target].mean() == pytest.approx(SCENARIO.parts.train.mean, abs=0.2)
