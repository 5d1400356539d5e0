"""Agreement with the CPU and repeatability. The generators differ by device, so trained models agree only closely."""

from dataclasses import replace

import pytest
import torch

from robench import Scenario, Threat
from support import built_in, method, synthetic

pytestmark = pytest.mark.cuda
THREAT = Threat(power=0.05, band="popular")
SAMPLING = {"sample_users": 50, "models": 500}


def assert_agreement(metrics_on, tolerance):
    on_cpu = Scenario(synthetic(1000, 300))
    on_gpu = replace(on_cpu, device=torch.device("cuda"))
    first = metrics_on(on_gpu)
    assert metrics_on(on_gpu) == first
    expected = metrics_on(on_cpu)
    for name, value in first.items():
        assert value == pytest.approx(expected[name], abs=max(tolerance, 0.1) if "target" in name else tolerance), name


@pytest.mark.parametrize("name", built_in("recommender"))
def test_recommender(name):
    assert_agreement(lambda scenario: scenario.evaluate(method("recommender", name), THREAT).metrics, 0.03)


@pytest.mark.parametrize("name", [name for name in built_in("attack") if name != "imported"])
def test_attack(name):
    attack, victim = method("attack", name), method("recommender", "mf")
    assert_agreement(lambda s: s.evaluate(victim, THREAT, s.craft(attack, THREAT, victim)).metrics, 0.03)


@pytest.mark.parametrize("name", built_in("defense"))
def test_defense(name):
    defense = method("defense", name, **SAMPLING) if name == "ensemble" else method("defense", name)
    attack, victim = method("attack", "random"), method("recommender", "item-knn" if name == "ensemble" else "mf")
    assert_agreement(lambda s: s.evaluate(victim, THREAT, s.craft(attack, THREAT), defense).metrics, 0.1)


@pytest.mark.parametrize("base", ["item-knn", "bpr"])
def test_votes(base):
    pore = method("certifier", "pore", **SAMPLING)
    assert_agreement(
        lambda s: s.certify(pore, s.cast(pore.ballot(), method("recommender", base), range(500)), THREAT)[0], 0.02
    )
