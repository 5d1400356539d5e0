"""The heavier methods on a log and on one with about ten times its ratings.

Those are Last.fm and Gowalla, or MovieLens-100K and 1M for the methods that need ratings. Training is timed for three
epochs. The attacks and the detectors are timed whole, with 1% fakes of ordinary length.
"""

import pytest

from robench import Scenario, Skip, System, Threat
from support import method, real_dataset

THREAT = Threat(profile_size="mean", band="cold")
RECOMMENDERS = ["lightgcn", "ngcf", "sgl", "simgcl", "xsimgcl", "ncf", "mult-vae"]


@pytest.fixture(params=["lastfm", "gowalla"])
def scenario(request):
    if not request.config.getoption("benchmark_enable"):
        pytest.skip("it only times: give --benchmark-enable")
    scenario = Scenario(real_dataset(request.param), seed=100)
    assert scenario.seen.nnz  # split before the clock starts
    return scenario


@pytest.mark.parametrize(
    ("recommender", "defense"),
    [(name, None) for name in RECOMMENDERS]
    + [(name, each) for name in ("bpr", "lightgcn") for each in ("pamacf", "truncated-loss")],
)
def test_three_epochs(benchmark, scenario, recommender, defense):
    def fit(epochs):
        guard = defense and method("defense", defense, **{"start": 0} if defense == "pamacf" else {})
        return System(method("recommender", recommender, epochs=epochs), guard).fit(scenario.clean_data())

    fit(1)  # loads the compiled code
    assert benchmark.pedantic(fit, (3,)).weights


@pytest.mark.parametrize("name", ["pga", "goat", "clear", "poisont-warm"])
def test_attack(benchmark, scenario, name):
    profiles = benchmark.pedantic(scenario.craft, (method("attack", name), THREAT))
    assert len(profiles.items) == THREAT.n_fakes(scenario.dataset.ratings.n_users)


@pytest.mark.parametrize("name", ["bloc", "degree-sad", "fraudar", "behaviour", "pca", "fap"])
def test_detector(benchmark, scenario, name):
    profiles = scenario.craft(method("attack", "random"), THREAT)
    try:
        found = benchmark.pedantic(scenario.detect, (method("detector", name), THREAT, profiles), warmup_rounds=1)
    except Skip as reason:
        pytest.skip(str(reason))
    assert 0 <= found.metrics["detection_auc"] <= 1


@pytest.mark.parametrize("scenario", ["ml-100k", "ml-1m"], indirect=True)
@pytest.mark.parametrize("name", ["graphrfi", "apt", "leg-up", "behaviour"])
def test_with_ratings(benchmark, scenario, name):
    def fit(recommender, defense=None):
        return System(method("recommender", recommender, epochs=3), defense).fit(scenario.clean_data())

    work = {
        "graphrfi": lambda: fit(name).weights,
        "apt": lambda: fit("mf", method("defense", name)).weights,
        "leg-up": lambda: scenario.craft(method("attack", name), THREAT).items.size,
        "behaviour": lambda: method("detector", name).suspicion(scenario.clean_data()).size,
    }
    assert benchmark.pedantic(work[name])
