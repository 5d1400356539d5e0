import math
from statistics import geometric_mean

import pytest
from reports.invented import cell, curve, run, tables
from scipy import stats

from robench.reports import render

PRICE = {"price": {"reach": 0.05, "most": 0.3, "top": 10}}


def system(recommender, prices, defense="none", ndcg=0.1, coverage=0.2, attack="battery"):
    """A price of None was not reached."""
    clean = cell(
        [0.0] * 4, defense=defense, recommender=recommender, rmse=None, ndcg=ndcg, metrics={"coverage@10": coverage}
    )
    found = [
        record.model_copy(
            update={
                "fake_users": price or 300,
                "metrics": {"price@10": price or 300, "price_reached@10": float(bool(price))},
                "tried": {attack: {0: 0.0, (price or 300) // 2: 0.02, price or 300: 0.05 if price else 0.03}},
            }
        )
        for record, price in zip(cell([0.0] * 4, attack, defense, recommender=recommender), prices, strict=False)
    ]
    return clean + found


def rows(*systems):
    (table,) = tables(run(*systems, threat=PRICE), about="Systems by the price")
    plain = [
        {key: each["value"] if isinstance(each, dict) else each for key, each in row.items()} for row in table["rows"]
    ]
    return {row["System"]: row for row in plain}


def text(*systems):
    return render([run(*systems, threat=PRICE)], "md")


CHEAP, DEAR = [10, 40, 20, 80], [21, 78, 41, 165]


def test_pairing_by_target_separates_what_the_spread_of_prices_would_not():
    found = rows(system("ease", CHEAP), system("bpr", DEAR))
    assert [(name, row["Rank"]) for name, row in found.items()] == [("bpr", 1), ("ease", 2)]
    assert found["bpr"]["Price"] == pytest.approx(geometric_mean(DEAR))
    logs = [math.log(dear / cheap) for dear, cheap in zip(DEAR, CHEAP, strict=True)]
    low, high = map(math.exp, stats.ttest_1samp(logs, 0).confidence_interval())
    assert f"({low:.2f} to {high:.2f})" in text(system("ease", CHEAP), system("bpr", DEAR))


def test_a_defense_is_compared_with_its_own_recommender():
    tripled = system("bpr", [3 * price for price in DEAR], "filter")
    found = rows(system("ease", CHEAP), system("bpr", DEAR), tripled)
    assert [row["Against no defense"] for row in found.values()] == [pytest.approx(3), None, None]


def test_a_lower_bound_can_beat_a_price_and_nothing_beats_it():
    systems = system("ease", CHEAP), system("bpr", [50, None, 90, None]), system("ncf", [None] * 4)
    assert {name: row["Rank"] for name, row in rows(*systems).items()} == {"ncf": 1, "bpr": 1, "ease": 3}
    assert "over 300" in text(*systems)


@pytest.mark.parametrize(("loss", "reason"), [({"coverage": 0.05}, "coverage"), ({"ndcg": 0.06}, "lead")])
def test_a_defense_that_buys_its_price_with_accuracy_or_coverage_is_not_ranked(loss, reason):
    systems = system("ease", CHEAP), system("bpr", DEAR), system("ease", [200] * 4, "hides", **loss)
    assert [row["Rank"] for row in rows(*systems).values()] == [1, 2, None]
    assert reason in text(*systems).partition("hides")[2]


def test_a_system_with_fewer_targets_is_not_ranked_and_one_with_a_weaker_attack_is_marked():
    found = text(system("ease", CHEAP), system("bpr", DEAR, attack="random"), system("ncf", DEAR[:2]))
    assert "not run on all of these targets" in found
    assert "has not faced battery" in found


def test_the_page_plots_the_hit_ratio_against_the_budget():
    page = render([run(system("ease", CHEAP), threat=PRICE)], "html")
    assert "HR@10 against the number of fake users" in page
    assert "<svg" in page


@pytest.mark.parametrize(("reach", "is_shown"), [(0.05, True), (0.5, False)])
def test_a_floor_from_another_run_counts_only_if_it_is_for_the_same_goal(reach, is_shown):
    priced = run(system("ease", CHEAP), system("ease", DEAR, "ensemble"), threat=PRICE)
    floors = [
        record.model_copy(update={"metrics": record.metrics | {"certified_price@10": floor}})
        for seed, floor in enumerate([2, 4, 8, 16])
        for record in curve("pore", {0: 0.1}, seed=seed, recommender="ease")
    ]
    certified = run(cell([0.0] * 4, recommender="ease", rmse=None, metrics={"coverage@10": 0.2}), floors)
    certified.settings["price"] = PRICE["price"] | {"reach": reach}
    (table,) = tables(priced, certified, about="Systems by the price")
    shown = [row.get("Certified floor") for row in table["rows"] if "ensemble" in row["System"]]
    assert shown == [{"value": pytest.approx(geometric_mean([2, 4, 8, 16])), "margin": None} if is_shown else None]
