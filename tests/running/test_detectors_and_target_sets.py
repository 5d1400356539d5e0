import json
from statistics import fmean

import pytest

import robench
from robench.analysis.boards import Key, merge
from robench.reports import render
from robench.suites.suite import load_suite

SUITE = {"datasets": [{"name": "synthetic", "users": 300, "items": 60}], "attacks": ["love-hate"], "seeds": [0, 1]}
OWN = """
from robench import Detector

class Harsh(Detector):
    below: float = 2

    def suspicion(self, data):
        return data.train.matrix(data.train.values < self.below).sum(1) / data.train.user_counts.clip(1)
"""


def test_a_detector_is_measured_with_no_recommender_and_any_one_becomes_a_defense(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    detectors = ["own.py:Harsh", "pca"]
    defenses = [{"name": "filter", "detector": detectors}, "pca-filter"]
    threat = {"fake_users": 15, "tau": 0}
    suite = SUITE | {"recommenders": ["item-mean"], "detectors": detectors, "defenses": defenses, "threat": threat}
    (path := tmp_path / "suite.yaml").write_text(json.dumps(suite))
    results = robench.run(path, tmp_path / "out", jobs=1)
    assert not results.failed
    attacked = [record for record in results.records if record.attack != "none" and not record.seed]
    alone = {record.detector: record.metrics["detection_auc"] for record in attacked if record.recommender == "none"}
    filters = {record.swept["defense.detector"]["name"]: record.metrics for record in attacked if record.swept}
    assert alone == {name: metrics["detection_auc"] for name, metrics in filters.items()}
    assert filters["pca"] == next(record.metrics for record in attacked if record.defense == "pca-filter")
    (table,) = [table for table in json.loads(render([results], "json"))["tables"] if "Detectors" in table["caption"]]
    assert table["rows"][0]["love-hate at 15 fakes"]["value"] == 1


def test_a_part_that_is_optional_may_be_a_local_class_too(tmp_path):
    (tmp_path / "own.py").write_text(
        "from robench import Defense\nclass Idle(Defense):\n    def fit(self, r, data): ..."
    )
    suite = SUITE | {"recommenders": ["ease"], "defenses": [{"name": "shortlist", "defense": "own.py:Idle"}]}
    (path := tmp_path / "suite.yaml").write_text(json.dumps(suite))
    assert type(load_suite(path).defenses[-1].value.defense).__name__ == "Idle"


def test_a_suite_may_have_only_detectors(tmp_path):
    assert {row["detector"] for row in robench.run(SUITE | {"detectors": ["bloc"]}, tmp_path, jobs=1).rows()} == {
        "bloc"
    }


def test_each_set_of_targets_has_its_rows_and_a_board_takes_their_mean(tmp_path):
    def run(name, **threat):
        suite = SUITE | {"recommenders": ["item-mean"], "threat": {"power": 0.2} | threat}
        return robench.run(suite, tmp_path / name, jobs=1)

    results = run("sets", targets=2, target_sets=3)
    assert {row["target_set"] for row in results.rows()} == {0, 1, 2}
    clean = [record for record in results.records if (record.attack, record.seed) == ("none", 0)]
    attacked = [record for record in results.records if record.attack != "none" and not record.seed]
    assert len({record.provenance.key for record in clean}) == 1
    named = run("named", targets=attacked[2].targets).records
    assert [record.metrics for record in named[:2]] == [clean[2].metrics, attacked[2].metrics]
    (board,) = merge([results])
    (key,) = board.cells.keys() - {Key("item-mean")}
    assert board.values(key, "target_hr@10", [0]) == [pytest.approx(fmean(r.metrics["target_hr@10"] for r in attacked))]
