"""A speed-up must not change results. If a change is meant to, run this file as a script to pin them anew."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import yaml

import robench

SUITE, PINNED = (Path(__file__).with_name(name) for name in ("pinned.yaml", "pinned.json"))
TOLERANCE = 0.002  # for the rounding of other processors
# Rounding can lead a search to other profiles, and training to another last epoch or other helpers.
SEARCHES = ["poisont", "poisont-warm", "clear", "metac", "trial", "revadv", "rank-gradient", "battery"]
LOOSER = dict.fromkeys(SEARCHES, 0.1) | {"graphrfi": 0.03, "apt": 0.03}


def measure():
    """Each list of methods replaces its part of the base suite in turn, since crossing them all would be slow."""
    content = yaml.safe_load(SUITE.read_text())
    with TemporaryDirectory() as folder:
        runs = [robench.run(content["base"] | part, folder, device="cpu", jobs=1) for part in content["parts"]]
    return {
        f"{record.recommender} {record.attack} {record.defense} {record.certifier} {record.fake_users}": record.metrics
        for results in runs
        for record in results.records
    }


def test_the_metrics_are_the_pinned_ones():
    pinned = json.loads(PINNED.read_text())
    tolerances = {cell: max(LOOSER.get(name, TOLERANCE) for name in cell.split()) for cell in pinned}
    assert measure() == {cell: pytest.approx(metrics, abs=tolerances[cell]) for cell, metrics in pinned.items()}


if __name__ == "__main__":
    lines = (f"{json.dumps(cell)}: {json.dumps(metrics)}" for cell, metrics in measure().items())
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
