"""What can be checked of the path for cards without one."""

import json
import subprocess
import sys
from concurrent.futures import Future

import pytest
import torch

import robench
from robench import devices
from robench.running.pools import Lane, LocalWorkers, default_jobs
from robench.running.run import Run
from robench.suites.suite import load_suite
from support import ROOT, built_in, method, synthetic

SUITE = {"datasets": [{"name": "synthetic", "users": 120, "items": 40}], "recommenders": ["mf"], "seeds": [0]}
# The simulated log has 6,300 training ratings, so a tensor of ratings x factors or ratings x items is over this.
MOST_ELEMENTS = 2**18
# A hidden layer for each rating and its four negatives at once, and a layer of weights whose size is fixed.
LARGER = {"ncf as a white box": 5, "goat on mf": 2}


def test_every_method_runs_on_a_simulated_device_as_on_the_cpu_and_in_bounded_memory():
    seen = json.loads(subprocess.check_output([sys.executable, ROOT / "tests/on_simulated_device.py"]))
    assert {name: run["error"] for name, run in seen.items() if "error" in run} == {}
    methods = {name for kind in ("recommender", "attack", "defense", "certifier") for name in built_in(kind)}
    assert {name.split()[0] for name in seen} == methods - {"imported"}
    for name, run in seen.items():
        assert run["card"] == pytest.approx(run["cpu"], abs=0.005), name
        assert 0 < run["largest"] <= MOST_ELEMENTS * LARGER.get(name, 1), name


@pytest.fixture
def two_cards(monkeypatch):
    """They are counted, but torch cannot run on them."""
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for module in ("devices", "running.pools"):
        monkeypatch.setattr(f"robench.{module}.cores", lambda: 8)


@pytest.mark.usefixtures("two_cards")
def test_a_card_gets_only_the_tasks_that_gain_from_it():
    def on_card(ratings):
        steps = {name: method("recommender", name).step_elements(ratings) for name in built_in("recommender")}
        return {name for name, elements in steps.items() if devices.goes_to_card("auto", elements)}

    assert on_card(synthetic().ratings) == set()
    large = on_card(synthetic(6000, 3000, ratings=300_000).ratings)
    assert large >= {"lightgcn", "ease", "ials"}
    assert not large & {"bpr", "item-knn", "most-popular"}


@pytest.mark.usefixtures("two_cards")
def test_every_core_works_and_each_card_has_one_worker(monkeypatch):
    monkeypatch.setattr("robench.running.pools.free_memory", lambda: 2**40)
    pool = LocalWorkers(default_jobs("auto"), "auto")
    on_card, on_cpu = Lane(frozenset(), True), Lane(frozenset(), False)
    taken = []
    while match := pool._best_match([on_cpu, on_card]):
        match[0].latest = Future()
        taken.append((match[0].rank, match[1]))
    assert taken == [(0, on_card), (1, on_card), *((rank, on_cpu) for rank in range(2, 8))]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
@pytest.mark.usefixtures("two_cards")
def test_auto_leaves_a_card_that_torch_cannot_run_on(tmp_path, monkeypatch):
    monkeypatch.setattr("robench.devices.STEP_ELEMENTS_PER_CORE", 1)
    (record,) = robench.run(SUITE, tmp_path, jobs=1).records
    assert record.provenance.device.startswith("cpu")
    assert not devices.can_run_on(0)


@pytest.mark.usefixtures("two_cards")
def test_work_from_any_device_is_reused_and_planning_starts_no_card(tmp_path, monkeypatch):
    robench.run(SUITE, tmp_path, device="cpu", jobs=1)
    monkeypatch.setattr(torch.cuda, "_lazy_init", pytest.fail)
    run = Run(load_suite(SUITE), tmp_path, device="cuda")
    assert not run.schedule(cell.steps() for cell in run.plan.cells).pending
