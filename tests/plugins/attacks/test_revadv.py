import numpy as np
import pytest
import torch

from robench import AttackContext, Profiles, Scenario, Threat
from robench_plugins.attacks.revadv import RevAdv, adversarial_loss
from robench_plugins.attacks.surrogate import with_fakes
from robench_plugins.recommenders.ials import Ials
from support import synthetic

SCENARIO, VICTIM = Scenario(synthetic()), Ials(dim=8, ridge=10)


@pytest.mark.parametrize(("goal", "band", "sign"), [("promote", "any", 1), ("demote", "popular", -1)])
def test_it_beats_the_real_users_that_it_starts_from(goal, band, sign):
    threat = Threat(fake_users=20, goal=goal, band=band)
    learned, start = (
        SCENARIO.evaluate(VICTIM, threat, SCENARIO.craft(attack, threat)).metrics["target_hr@10"]
        for attack in (RevAdv(surrogate=VICTIM), RevAdv(surrogate=VICTIM, steps=0))
    )
    assert sign * (learned - start) > 0.05 * start


def test_a_demoted_target_is_never_rated():
    threat = Threat(fake_users=5, profile_size=60, goal="demote")
    profiles = SCENARIO.craft(RevAdv(steps=1), threat)
    assert set(profiles.items.ravel()) == set(range(60)) - set(SCENARIO.targets(threat))


def test_the_unrolled_sweeps_rest_at_the_solution_of_ials_and_match_finite_differences():
    data, items = SCENARIO.clean_data(), np.array([[1, 2, 3], [2, 7, 9]])
    context = AttackContext(data, SCENARIO.dataset.item_ids, np.array([2]), 2, 3)
    attack = RevAdv(surrogate=Ials(dim=3, ridge=10, sweeps=200))
    factors = [part.double() for part in attack.surrogate.factors(with_fakes(data, Profiles(items, np.ones((2, 3)))))]
    fakes = torch.zeros(2, 60).double().scatter(1, torch.tensor(items), 1)
    torch.testing.assert_close(list(attack.unroll(context, fakes, *factors)), factors, atol=1e-3, rtol=0)

    def loss(fakes):
        user_factors, item_factors = attack.unroll(context, fakes, *factors)
        return adversarial_loss(user_factors[:200] @ item_factors.T, context)

    assert torch.autograd.gradcheck(loss, fakes.requires_grad_(), fast_mode=True)
