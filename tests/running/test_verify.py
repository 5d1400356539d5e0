"""A cell from another processor may differ by as much as chance moves it, and by no more."""

import pytest

import robench
from robench import Results, Scenario, Threat
from robench.running.verify import verify
from support import synthetic

METRIC = "ndcg@10"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    suite = {
        "datasets": [{"name": "synthetic", "users": 150, "items": 60}],
        "recommenders": [{"name": "bpr", "epochs": 3}, "ease"],
        "seeds": [0],
    }
    folder = tmp_path_factory.mktemp("run")
    robench.run(suite, folder, jobs=1, progress=False)
    return Results.load(folder)


def shifted(results, recommender, by, elsewhere):
    record = next(each for each in results.records if each.recommender == recommender).model_copy(deep=True)
    record.metrics[METRIC] += by
    if elsewhere:
        record.provenance.device = "cpu (another)"
    return record


@pytest.mark.parametrize(
    ("recommender", "by", "elsewhere", "passes"),
    [
        ("bpr", 0.004, True, True),
        ("bpr", 0.004, False, False),
        ("bpr", 0.2, True, False),
        ("ease", 0.004, True, False),  # it draws no random numbers
    ],
)
def test_only_a_small_difference_in_a_random_cell_from_elsewhere_is_within_chance(
    results, recommender, by, elsewhere, passes
):
    (verdict,) = verify(results, [shifted(results, recommender, by, elsewhere)], 0.002, "cpu", 1)
    assert (METRIC in verdict.problem, verdict.within_chance) == (True, passes)


def test_a_metric_that_is_gone_is_never_within_chance(results):
    record = shifted(results, "bpr", 0, elsewhere=True)
    record.metrics["gone"] = 0.0
    (verdict,) = verify(results, [record], 0.002, "cpu", 1)
    assert ("gone was 0.0, and is missing" in verdict.problem, verdict.within_chance) == (True, False)


def test_another_draw_keeps_the_split_and_the_targets():
    first, second = (Scenario(synthetic(150, 60), draw=draw) for draw in (0, 1))
    assert (first.seen != second.seen).nnz == 0
    assert first.targets(Threat()).tolist() == second.targets(Threat()).tolist()
    assert first.clean_data().seed != second.clean_data().seed
