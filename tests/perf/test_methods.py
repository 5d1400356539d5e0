"""Every method with its defaults, through the harness."""

import pytest
import torch

from robench import Scenario, System, Threat
from support import built_in, method, real_dataset

THREAT = Threat()
SAMPLING = {"sample_users": 50, "models": 200}


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def scenario(request, dataset):
    scenario = Scenario(dataset, device=torch.device(request.param))
    assert scenario.seen.nnz  # split before the clock starts
    return scenario


@pytest.mark.parametrize("name", built_in("recommender"))
def test_recommender(timed, scenario, name):
    assert timed(lambda: scenario.evaluate(method("recommender", name), THREAT)).metrics["ndcg@10"] > 0


@pytest.mark.parametrize("name", [name for name in built_in("attack") if name != "imported"])
def test_attack(timed, scenario, name):
    profiles = timed(lambda: scenario.craft(method("attack", name), THREAT, method("recommender", "mf")))
    assert len(profiles.items) == THREAT.n_fakes(scenario.dataset.ratings.n_users)


@pytest.mark.parametrize("name", built_in("defense"))
def test_defense(timed, scenario, name):
    profiles = scenario.craft(method("attack", "random"), THREAT)
    defense = method("defense", name, **SAMPLING) if name == "ensemble" else method("defense", name)
    victim = method("recommender", {"ensemble": "item-knn", "pamacf": "bpr"}.get(name, "mf"))
    assert timed(lambda: scenario.evaluate(victim, THREAT, profiles, defense)).metrics["ndcg@10"] > 0


@pytest.mark.parametrize("base", ["item-knn", "bpr", "most-popular"])
def test_votes(timed, scenario, base):
    ballot = method("certifier", "pore", **SAMPLING).ballot()
    assert timed(lambda: scenario.cast(ballot, method("recommender", base), range(200))).counts.sum() == 200 * 50


def test_neighbours(timed, dataset):
    certifier, system = (
        method("certifier", "neighbours", fake_users=range(51)),
        System(method("recommender", "user-knn")),
    )
    scenario = Scenario(dataset)
    plain = scenario.evaluate(system.recommender, THREAT).metrics
    assert len(timed(lambda: scenario.certify_system(certifier, system, THREAT, plain=plain))) == 51


@pytest.mark.parametrize("name", ["pore", "bagging"])
def test_certifier(timed, dataset, name):
    scenario, certifier = Scenario(dataset), method("certifier", name, **SAMPLING, fake_users=range(51))
    votes = scenario.cast(certifier.ballot(), method("recommender", "item-knn"), range(200))
    assert len(timed(lambda: scenario.certify(certifier, votes, THREAT))) == 51


@pytest.mark.cuda
@pytest.mark.parametrize(
    ("data", "base", "users", "models"),
    [("ml-100k", {"name": "item-knn"}, 200, 100_000), ("ml-1m", {"name": "bpr", "dim": 200, "epochs": 15}, 500, 2_000)],
)
def test_votes_at_full_size(benchmark, data, base, users, models):
    scenario = Scenario(real_dataset(data), device=torch.device("cuda"))
    ballot = method("certifier", "pore", sample_users=users).ballot()
    votes = benchmark.pedantic(lambda: scenario.cast(ballot, method("recommender", **base), range(models)))
    assert votes.counts.sum() == users * models
