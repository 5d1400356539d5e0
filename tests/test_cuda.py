"""Repeatability, and agreement with the CPU. The generators differ by device, so a card acts like another seed."""

import pytest
import torch

from robench import Scenario, Threat
from support import QUICK, built_in, method, synthetic

pytestmark = pytest.mark.cuda
THREAT = Threat(power=0.05, band="popular")
SAMPLING = {"sample_users": 50, "models": 500}
DRAWS = 20
VICTIMS = {"alternating": "sasrec", "clear": "bpr", "pamacf": "bpr", "ensemble": "item-knn"}
WHITE_BOXES = [name for name in built_in("recommender") if method("recommender", name).offers_gradients]


def quick(kind, name):
    return method(kind, name, **(QUICK | {"graphrfi": {"epochs": 5}}).get(name, {}))


def assert_agreement(metrics_on, tolerance):
    on_gpu = Scenario(synthetic(1000, 300), device=torch.device("cuda"))
    first = metrics_on(on_gpu)
    assert metrics_on(on_gpu) == first
    on_cpu, outliers = [], {}
    for draw in range(DRAWS):
        on_cpu.append(metrics_on(Scenario(on_gpu.dataset, draw=draw)))
        spreads = {name: sorted(each[name] for each in on_cpu) for name in first}
        outliers = {
            name: (value, spreads[name])
            for name, value in first.items()
            if not spreads[name][0] - tolerance <= value <= spreads[name][-1] + tolerance
        }
        if not outliers:
            break
    assert not outliers


@pytest.mark.parametrize("name", built_in("recommender"))
def test_recommender(name):
    assert_agreement(lambda scenario: scenario.evaluate(quick("recommender", name), THREAT).metrics, 0.03)


@pytest.mark.parametrize(
    ("name", "victim"),
    [(name, VICTIMS.get(name, "mf")) for name in built_in("attack") if name != "imported"]
    + [("rank-gradient", name) for name in WHITE_BOXES if name != "mf"],
)
def test_attack(name, victim):
    attack, victim = quick("attack", name), quick("recommender", victim)
    assert_agreement(lambda s: s.evaluate(victim, THREAT, s.craft(attack, THREAT, victim)).metrics, 0.03)


@pytest.mark.parametrize(
    ("name", "victim"),
    [(name, VICTIMS.get(name, "mf")) for name in built_in("defense")]
    + [(name, "lightgcn") for name in ("adversarial-training", "pamacf", "pdr", "shortlist", "truncated-loss", "vat")],
)
def test_defense(name, victim):
    defense = method("defense", name, **SAMPLING) if name == "ensemble" else quick("defense", name)
    attack, victim = method("attack", "random"), method("recommender", victim)
    assert_agreement(lambda s: s.evaluate(victim, THREAT, s.craft(attack, THREAT), defense).metrics, 0.03)


@pytest.mark.parametrize("base", ["item-knn", "bpr"])
def test_votes(base):
    pore = method("certifier", "pore", **SAMPLING)
    assert_agreement(
        lambda s: s.certify(pore, s.cast(pore.ballot(), method("recommender", base), range(500)), THREAT)[0], 0.02
    )
