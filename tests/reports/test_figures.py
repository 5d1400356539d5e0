import pytest
from reports.invented import cell, column, curve, full_run, run, tables

from robench.reports.document import Figure
from robench.reports.pages import leaderboard

CLEAN = cell([0.1, 0.3])


def figure(results, about):
    (found,) = [b for b in leaderboard([results]).blocks if isinstance(b, Figure) and about in b.caption]
    return found


def points(plot):
    return {series.label: pytest.approx(dict(zip(series.x, series.y, strict=True))) for series in plot.series}


def test_hit_ratio_against_power_starts_at_the_clean_run():
    results = run(CLEAN, cell([0.3, 0.5], "a"), cell([0.5, 0.7], "a", power=0.02), cell([0.9, "lost"], "a", power=0.05))
    assert points(figure(results, "against attack power")) == {"a": {0: 0.2, 1: 0.4, 2: 0.6}}


def test_the_heat_map_and_the_trade_off_hold_the_distances():
    attacks = cell([0.5, 0.7], "a"), cell([0.2, 0.4], "b")
    good = cell([0.1, 0.3], defense="good", rmse=1.02), cell([0.0, 0.4], "a", "good"), cell([0.1, 0.3], "b", "good")
    bad = cell(["lost", "lost"], "a", "bad"), cell([0.3, 0.5], "b", "bad")
    results = run(CLEAN, *attacks, *good, *bad)
    heat = figure(results, "by attack and defense")
    assert (heat.rows, heat.columns) == (["good", "none", "bad (flagged)"], ["a", "b"])
    assert heat.values == [pytest.approx(row) for row in ([0.1, 0], [0.4, 0.1], [None, 0.2])]
    placed = {series.label: (*series.x, *series.y) for series in figure(results, "against accuracy").series}
    assert placed == {"none": pytest.approx((0, 0.4)), "good": pytest.approx((2, 0.1))}


def test_recommenders_share_a_heat_map():
    broken = [cell([0.1, 0.3], attack, recommender="broken", rmse=2.0) for attack in ("none", "a")]
    heat = figure(run(CLEAN, cell([0.5, 0.7], "a"), cell([0.2, 0.4], "b"), *broken), "by attack and recommender")
    assert (heat.rows, heat.columns, heat.values) == (["broken (flagged)", "mf"], ["a"], [[0], [pytest.approx(0.4)]])


def test_anomaly_scores_are_averaged_over_the_epochs_that_all_seeds_have():
    first = cell([0.1], "a", "pdr", anomaly={"normal": [0.2, 0.4, 0.9]})
    second = cell([None, 0.3], "a", "pdr", anomaly={"normal": [0.4, 0.2]})
    assert points(figure(run(CLEAN, first, second), "Anomaly")) == {"normal": {1: 0.3, 2: 0.3}}


def test_a_swept_parameter_is_one_curve():
    cells = [cell([0.1 + a0, 0.3 + a0], "a", "pdr", swept={"defense.a0": a0}) for a0 in (0.3, 0.1, 0.2)]
    assert points(figure(run(CLEAN, *cells), "against a0")) == {"pdr": {0.1: 0.1, 0.2: 0.2, 0.3: 0.3}}


def test_certifiers_are_ranked_on_the_values_of_e_that_they_share():
    pore, bagging = curve("pore", {0: 0.3, 1: 0.2, 2: 0.1, 50: 0.0}), curve("bagging", {0: 0.4, 1: 0.15, 2: 0.05})
    inaccurate = curve("blunt", {0: 0.5, 1: 0.5, 2: 0.5}, ndcg=0.01)
    results = run(CLEAN, bagging, pore, inaccurate, cell(["out of memory"], certifier="large"))
    (table,) = tables(results, about="Certified")
    assert list(column(table, "Mean").values()) == pytest.approx([0.15, 0.1, 0.5, None])
    assert column(table, "Rank") == {"pore on mf": 1, "bagging on mf": 2, "blunt on mf": None, "large on mf": None}
    assert points(figure(results, "Certified precision"))["pore on mf"] == {0: 0.3, 1: 0.2, 2: 0.1, 50: 0}


def test_the_ceiling_is_drawn_only_over_its_own_ensemble_and_seeds():
    parameters = {
        "pore": {"sample_users": 30, "models": 9000},
        "ensemble": {"sample_users": 30, "models": 100},
        "wide": {"name": "ensemble", "sample_users": 200, "models": 100},
    }
    attacks = [cell([0.15, 0.9], "random", name, power=0.002) for name in ("none", "ensemble", "wide")]
    certified = curve("pore", {0: 0.3, 2: 0.1}, ceilings={0: 0.12, 2: 0.4})
    plot = figure(run(CLEAN, *attacks, certified, parameters=parameters), "over the real attacks")
    assert points(plot) == {"certified ceiling": {0: 0.12, 2: 0.4}, "random on ensemble": {2: 0.15}}


def test_a_full_run_has_all_six_figures():
    assert sum(isinstance(block, Figure) for block in leaderboard([full_run()]).blocks) == 6
