"""The committed records. tests/reports/test_site.py checks the site that is built from them."""

import pytest

from robench import Results
from robench.running.verify import sample_records, verify
from robench.suites.shipped import shipped_suites
from support import ROOT, built_in, data_folder

PUBLISHED = {path.stem: Results.load(path) for path in sorted(ROOT.glob("leaderboard/records/*.jsonl"))}


@pytest.mark.parametrize("name", PUBLISHED)
def test_records_come_from_a_shipped_suite_and_have_no_failure(name):
    results = PUBLISHED[name]
    assert name in shipped_suites()
    assert (results.suite, results.command, results.failed) == (name, f"robench run {name}", [])


@pytest.mark.parametrize("kind", ["recommender", "attack", "defense", "certifier", "detector"])
def test_every_method_is_on_a_board(kind):
    shown = {entry["name"] for results in PUBLISHED.values() for entry in results.methods.get(kind, {}).values()}
    assert set(built_in(kind)) <= shown


@pytest.mark.parametrize("name", ["quickstart", "heuristics", "accuracy-lastfm"])
def test_a_sample_of_the_cells_reproduces(name):
    for dataset in PUBLISHED[name].datasets.keys() - {"synthetic"}:
        data_folder(dataset)
    ((results, records),) = sample_records([PUBLISHED[name]], count=4, max_seconds=2, seed=0)
    assert [verdict.problem for verdict in verify(results, records, 0.002, "cpu", 1)] == [""] * 4
