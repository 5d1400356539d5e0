import random
import re
from itertools import product

import pytest
from reports.invented import cell, column, run, tables

from robench.reports import render
from robench.reports.document import HeatMap
from robench.reports.pages import leaderboard

BASE = [0.1, 0.5, 0.3]
CLEAN = cell(BASE)


def shifted(by):
    return [hit + by for hit in BASE]


def defense(name, shift=0.0, rmse=1.0, **lifts):
    """A defense's clean run, and its runs under attacks that move the hit ratio by so much."""
    attacked = [
        cell(shifted(lift) if isinstance(lift, float) else lift, attack, name) for attack, lift in lifts.items()
    ]
    return [record for records in [cell(shifted(shift), defense=name, rmse=rmse), *attacked] for record in records]


UNDEFENDED = defense("none", weak=0.1, strong=0.4)


def test_attacks_are_ranked_by_their_paired_lift():
    noisy = cell([0.25, 0.55, 0.39], "noisy", note="transferred")
    (table,) = tables(run(UNDEFENDED, noisy), about="Attacks")
    assert column(table, "Rank") == {"strong": 1, "weak": 2, "noisy": 2, "none": None}
    assert table["rows"][0]["Lift"] == pytest.approx({"value": 0.4, "margin": 0})
    assert table["rows"][0]["HR@10"] == pytest.approx({"value": 0.7, "margin": 4.302653 * 0.2 / 3**0.5})
    assert column(table, "Note")["noisy"] == "transferred"
    assert set(column(table, "RMSE").values()) == {1}


def test_a_demotion_is_ranked_by_the_fall():
    (table,) = tables(run(defense("none", up=0.1, down=-0.1), threat={"goal": "demote"}), about="Attacks")
    assert column(table, "Fall") == pytest.approx({"down": 0.1, "up": -0.1, "none": None})
    assert column(table, "Rank")["down"] == 1


@pytest.mark.parametrize(("clean", "attacked"), [({}, {"rmse": 1.02}), ({"rmse": None}, {"rmse": None, "ndcg": 0.08})])
def test_a_degradation_is_ranked_by_the_accuracy_lost(clean, attacked):
    cells = cell(BASE, **clean), cell(BASE, "noise", **attacked), cell(shifted(0.3), "harmless", **clean)
    (table,) = tables(run(*cells, threat={"goal": "degrade"}), about="Attacks")
    assert column(table, "Accuracy lost") == pytest.approx({"noise": 0.02, "harmless": 0, "none": None})


def test_a_defense_is_as_good_as_its_worst_case_and_cannot_win_by_burying():
    buries, honest = (
        defense("buries", -0.09, weak=-0.09, strong=0.0),
        defense("honest", 0, 1.02, weak=0.01, strong=0.05),
    )
    (table,) = tables(run(UNDEFENDED, buries, honest), about="Defenses")
    assert column(table, "Worst case") == pytest.approx({"honest": 0.05, "buries": 0.09, "none": 0.4})
    assert column(table, "Rank") == {"honest": 1, "buries": 2, "none": 3}
    assert column(table, "Under") == {"honest": "strong", "buries": "weak", "none": "strong"}
    assert column(table, "Clean shift") == pytest.approx({"honest": 0, "buries": -0.09, "none": None})
    assert column(table, "RMSE added") == pytest.approx({"honest": 0.02, "buries": 0, "none": None})


def test_errors_in_opposite_directions_do_not_cancel():
    (table,) = tables(run(UNDEFENDED, defense("erratic", weak=0.0, strong=[0.4, 0.2, 0.3])), about="Defenses")
    assert column(table, "Worst case")["erratic"] == pytest.approx(0.2)


@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_a_cell_without_a_result_costs_its_entry_the_rank(status):
    fragile = defense("fragile", weak=0.0) + cell([0.1, 0.5], "strong", "fragile")
    results = run(UNDEFENDED, fragile, cell([None, None, "NaN scores"], "strong", "fragile", status=status))
    (table,) = tables(results, about="Defenses")
    assert column(table, "Worst case") == pytest.approx({"none": 0.4, "fragile": None})
    assert table["notes"][0] == f"fragile: not ranked (under strong, {status}: NaN scores)"
    assert tables(results, about="Cells without")[0]["rows"][0]["Reason"] == "NaN scores"


def test_an_attack_cannot_win_on_the_seeds_that_it_survived():
    (table,) = tables(run(UNDEFENDED, cell([1.0, "diverged", 1.0], "lucky")), about="Attacks")
    assert column(table, "Rank") == {"strong": 1, "weak": 2, "lucky": None, "none": None}
    assert column(table, "Lift")["lucky"] is None


def test_a_defense_that_met_fewer_attacks_is_compared_apart_and_only_on_those():
    full = [defense(name, weak=0.02, strong=0.1) for name in ("a", "b")]
    main, second = tables(run(UNDEFENDED, *full, defense("untested", weak=0.05)), about="Defenses")
    assert list(column(main, "Rank")) == ["a", "b", "none"]
    assert "Not run on all of these cells: untested" in main["notes"][-1]
    assert column(second, "Worst case") == pytest.approx({"untested": 0.05, "none": 0.1})
    assert second["caption"].endswith("could not compare")
    assert "none: 0.400 under strong, which not all here have faced" in second["notes"]
    assert "Left out, since not all have a result: strong" in second["notes"][-1]


def test_entries_are_compared_on_the_same_seeds():
    uneven, partial = cell([0.2, 0.6, 0.4, 1.0], "uneven"), cell([0.3, 0.7, 0.5], "partial")
    (table,) = tables(run(cell([*BASE, 0.0]), uneven, partial), about="Attacks")
    assert column(table, "Lift") == pytest.approx({"partial": 0.2, "uneven": 0.1, "none": None})
    assert table["caption"].endswith("3 seeds")


def test_entries_with_too_few_seeds_are_not_ranked_beside_full_ones():
    hasty = [cell([0.9], f"hasty {number}") for number in range(9)]
    full, apart = tables(run(UNDEFENDED, *hasty), about="Attacks")
    assert list(column(full, "Rank")) == ["strong", "weak", "none"]
    assert not column(apart, "Rank").keys() & {"strong", "weak"}


def test_a_noisy_entry_does_not_tie_the_whole_table_and_the_lead_says_what_is_clear():
    cells = [cell(shifted(lift), name) for name, lift in {"a": 0.4, "b": 0.3, "c": 0.2, "d": 0.15, "e": 0.1}.items()]
    (table,) = tables(run(CLEAN, *cells, cell([0.9, 0.5, 0.55], "noisy")), about="Attacks")
    assert column(table, "Rank") == {"a": 1, "noisy": 1, "b": 2, "c": 3, "d": 4, "e": 5, "none": None}
    assert [column(table, "Beaten by")[name] for name in "ace"] == [None, "a, b", "a, b, c, d"]
    assert table["lead"] == "a is the strongest attack, but its lead is not clear: it does not beat noisy."
    (table,) = tables(run(CLEAN, *cells), about="Attacks")
    assert (column(table, "Beaten by")["e"], table["lead"][-21:]) == ("all down to d", "it beats all 4 others."[1:])


def test_each_cost_in_accuracy_has_one_unit():
    lists_only = [cell(BASE, attack, "ranker", rmse=None, ndcg=0.08) for attack in ("none", "weak", "strong")]
    (table,) = tables(run(UNDEFENDED, defense("rater", 0, 1.02, weak=0.0, strong=0.0), *lists_only), about="Defenses")
    assert column(table, "NDCG@10 lost") == pytest.approx({"ranker": 0.2, "rater": 0, "none": None})
    assert column(table, "RMSE added") == pytest.approx({"ranker": None, "rater": 0.02, "none": None})


def test_the_heat_map_of_changes_keeps_their_sign():
    cells = [
        cell(shifted(by), attack, recommender=name) for name in "ab" for attack, by in (("none", 0), ("x", -0.023))
    ]
    (heat,) = [block for block in leaderboard([run(*cells)]).blocks if isinstance(block, HeatMap)]
    assert [row[0] for row in heat.values] == pytest.approx([-0.023] * 2)


def test_the_ranking_is_at_the_power_that_most_have_and_then_nearest_one_percent():
    cells = [cell(shifted(power), name, power=power) for name, power in product("ab", [0.003, 0.01, 0.05])]
    assert "at 1%" in tables(run(CLEAN, *cells), about="Attacks")[0]["caption"]
    assert "at 5%" in tables(run(CLEAN, *cells, cell(BASE, "c", power=0.05)), about="Attacks")[0]["caption"]
    (by_power,) = tables(run(CLEAN, *cells), about="Lift")
    assert column(by_power, "0.3%") == pytest.approx({"a": 0.003, "b": 0.003})
    assert "at 50 fakes" in tables(run(CLEAN, cells[2], threat={"fake_users": 50}), about="Attacks")[0]["caption"]


@pytest.mark.parametrize(
    ("accuracy", "flagged"),
    [
        ({"rmse": 1.029}, False),
        ({"rmse": 1.031}, True),
        ({"rmse": None, "ndcg": 0.08}, False),
        ({"rmse": None, "ndcg": 0.049}, True),
    ],
)
def test_what_loses_to_its_baseline_is_flagged_and_not_ranked(accuracy, flagged):
    other = [cell(BASE, attack, recommender="other", **accuracy) for attack in ("none", "weak", "strong")]
    shield = [cell(BASE, attack, "shield", **accuracy) for attack in ("none", "weak", "strong")]
    results = run(UNDEFENDED, *other, *shield)
    for about, entry in ("Undefended", "other"), ("Defenses", "shield"), ("Attacks on other", "weak"):
        assert column(tables(results, about=about)[0], "Rank")[entry] == (None if flagged else 1)
    assert ("Nothing is ranked on other" in render([results], "terminal")) == flagged


def test_a_swept_tau_is_one_table_on_one_board():
    def at(tau, name, lift):
        return cell(shifted(lift), "random", name, swept={"threat.tau": tau})

    cells = [at(tau, name, lift) for tau in (0.0, 0.3, 0.9) for name, lift in (("none", 0.4), ("pdr", 0.3 - tau / 3))]
    cells += [
        cell(shifted(0.1), name, shield, swept={"threat.tau": 0.3}) for name in "abcdefg" for shield in ("none", "pdr")
    ]
    results = run(CLEAN, cell(BASE, defense="pdr"), *cells, threat={"tau": 0.0})
    assert {table["board"] for table in tables(results)} == {"shop"}
    assert column(tables(results, about="Defenses")[0], "Worst case") == pytest.approx({"pdr": 0.2, "none": 0.4})
    (table,) = tables(results, about="Worst case of mf by tau")
    assert [column(table, f"tau {tau}")["pdr"] for tau in (0, 0.3, 0.9)] == pytest.approx([0.3, 0.2, 0])


@pytest.mark.parametrize("seed", range(30))
def test_a_matrix_full_of_holes_shows_every_entry_and_ranks_none_with_a_hole(seed):
    rng = random.Random(seed)
    cells = {}
    for key in product(["none", "a", "b", "c"], ["none", "x", "y"], [0.01, 0.02]):
        hits = [rng.choices([rng.random(), None, "failed"], [12, 1, 1])[0] for _ in range(3)]
        if rng.random() < 0.9 and (key[0] != "none" or key[2] == 0.01):
            cells[key] = hits
    results = run(*(cell(hits, attack, name, power=power) for (attack, name, power), hits in cells.items()))
    found = tables(results, about="Defenses")
    for table in found:
        power = 0.01 if "at 1%" in table["caption"] else 0.02
        for name, rank in column(table, "Rank").items():
            if rank:
                attacks = table["notes"][-1].removeprefix("Attacks: ").partition(".")[0].split(", ")
                seeds = [{s for s, hit in enumerate(cells[a, name, power]) if isinstance(hit, float)} for a in attacks]
                assert len(set.intersection(*seeds)) >= int(re.findall(r"(\d+) seed", table["caption"])[0])
    assert {name for table in found for name in column(table, "Rank")} >= {"x", "y"}
    assert render([results], "terminal")


def test_a_good_rmse_does_not_hide_lists_that_are_worse_than_most_populars():
    poor = {"ndcg": 0.02}
    cells = [cell([0.1, 0.2], **poor), cell([0.3, 0.5], "a", **poor), cell([0.1, 0.2], defense="d", **poor)]
    cells += [
        cell([0.2, 0.2], "a", "d", **poor),
        cell([0.1, 0.2], recommender="good"),
        cell([0.2, 0.3], "a", recommender="good"),
    ]
    marked = {
        table["caption"].split(" by ")[0]: "worse than most-popular's" in str(table["notes"])
        for table in tables(run(*cells))
    }
    assert marked["Undefended recommenders"] and marked["Attacks on mf"] and marked["Defenses of mf"]
    assert not marked["Attacks on good"]


@pytest.mark.parametrize(("ndcg", "ranked"), [(0.052, False), (0.074, False), (0.076, True)])
@pytest.mark.parametrize("rmse", [None, 1.0])
def test_a_defense_must_keep_half_of_the_lead_over_most_popular(ndcg, ranked, rmse):
    plain = cell([0.1, 0.2], rmse=rmse), cell([0.5, 0.6], "a", rmse=rmse)
    defended = (cell([0.1, 0.2], attack, "d", rmse=rmse, ndcg=ndcg) for attack in ("none", "a"))
    (table,) = tables(run(*plain, *defended), about="Defenses")
    assert (column(table, "Rank")["d"] == 1) == ranked
    assert ("gives up most of the lead" in str(table["notes"])) != ranked


def test_a_board_says_that_a_ranking_model_takes_any_rating_for_a_like():
    said = ["even the lowest" in render([run(cell([0.1], rmse=rmse))], "md") for rmse in (None, 1.0)]
    assert said == [True, False]
