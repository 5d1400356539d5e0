"""Everything around the methods, through the Python API and the command line."""

import json
from itertools import count

import numpy as np
import pandas as pd
import pytest
import torch

import robench
from robench import Cutoffs, Scenario, Split, Threat
from robench.devices import CPU
from robench.evaluation.metrics import measure
from robench.reading import read_ratings
from robench.reports import render
from robench.running.store import Outcome, Store
from support import method, run_cli


@pytest.fixture
def log(dataset, tmp_path):
    ratings = dataset.ratings
    columns = {
        "user": dataset.user_ids[ratings.users],
        "item": dataset.item_ids[ratings.items],
        "rating": ratings.values,
    }
    pd.DataFrame(columns).to_csv(path := tmp_path / "log.csv", index=False)
    return path


@pytest.fixture
def suite(size, tmp_path):
    content = {
        "datasets": [{"name": "synthetic"} | size],
        "recommenders": ["mf"],
        "attacks": ["random"],
        "defenses": ["remove-anomaly"],
        "seeds": [0, 1],
    }
    (path := tmp_path / "suite.yaml").write_text(json.dumps(content))
    return path


def test_reading(timed, log, dataset):
    assert len(timed(lambda: read_ratings(log)).ratings) == len(dataset.ratings)


def test_splitting(timed, dataset):
    assert sum(map(len, timed(lambda: Split().apply(dataset, 0)))) == len(dataset.ratings)


def test_poisoning(timed, dataset):
    scenario = Scenario(dataset)
    profiles = scenario.craft(method("attack", "random"), Threat())
    assert timed(lambda: scenario.poisoned(profiles, Threat())).injected.sum() == len(profiles.items)


def test_ranking(timed, dataset):
    scenario = Scenario(dataset)
    scores = torch.rand(dataset.ratings.shape, generator=torch.Generator().manual_seed(0))
    arguments = scenario.seen, scenario.parts.test, np.arange(5), Cutoffs(), CPU
    assert timed(lambda: measure(lambda users: scores[users], *arguments))["ndcg@10"] > 0


def test_store(timed, dataset, tmp_path):
    store, outcome = Store(tmp_path), Outcome(arrays={"items": dataset.ratings.items})
    assert np.array_equal(
        timed(lambda: store.put("key", outcome) or store.get("key")).arrays["items"], dataset.ratings.items
    )


@pytest.mark.parametrize("format", ["terminal", "csv", "html"])
def test_report(timed, suite, tmp_path, format):
    results = robench.run(suite, tmp_path, jobs=1, progress=False)
    assert "remove-anomaly" in timed(lambda: render([results], format))


def test_api_run(timed, suite, tmp_path):
    folders = (tmp_path / str(number) for number in count())
    assert not timed(lambda: robench.run(suite, next(folders), jobs=1, progress=False)).failed


def test_cli_run(timed, suite, tmp_path):
    folders = (tmp_path / str(number) for number in count())
    assert timed(lambda: run_cli("run", suite, "--out", next(folders), "--jobs", 1)).returncode == 0


def test_cli_stored_run(timed, suite, tmp_path):
    robench.run(suite, tmp_path, jobs=1, progress=False)
    assert timed(lambda: run_cli("run", suite, "--out", tmp_path)).returncode == 0


def test_cli_inspect(timed, log):
    assert timed(lambda: run_cli("inspect", log)).returncode == 0


def test_cli_start(benchmark):
    assert benchmark.pedantic(lambda: run_cli("list"), rounds=5, warmup_rounds=1).returncode == 0
