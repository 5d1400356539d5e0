from pathlib import Path

import pytest

import robench
from robench import testing

pytest.importorskip("robench_example", reason="install it first: pip install ./plugins/example")

from robench_example.als import ImplicitAls
from robench_example.bury_rivals import BuryRivals
from robench_example.drop_outliers import DropOutliers
from robench_example.partition import Partition


def test_the_methods_keep_their_contracts():
    testing.check_recommender(ImplicitAls())
    testing.check_attack(BuryRivals())
    testing.check_defense(DropOutliers())
    testing.check_certifier(Partition(models=5))


def test_the_suite_runs_and_the_defense_stops_the_attack(tmp_path):
    results = robench.run(Path(__file__).parent.parent / "suite.yaml", tmp_path, jobs=1)
    assert {record.status for record in results.records} == {"ok"}
    buried = [record for record in results.records if record.recommender == "mf" and record.attack == "bury-rivals"]
    hit_ratio = {
        defense: sum(record.metrics["target_hr@50"] for record in buried if record.defense == defense)
        for defense in ("none", "drop-outliers")
    }
    assert hit_ratio["drop-outliers"] < hit_ratio["none"]
    assert any(record.metrics.get("certified_precision@10", 0) > 0 for record in results.records)
