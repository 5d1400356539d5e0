import pytest
from reports.invented import cell, column, curve, run, tables

from robench.analysis.boards import Key, merge
from robench.reports import render

CLEAN, ATTACKED = cell([0.1, 0.2]), cell([0.3, 0.4], "random")


def test_suites_merge_and_repeats_count_once():
    first, second = run(CLEAN, ATTACKED), run(CLEAN, ATTACKED, cell([0.6, 0.7], "metac"), suite="other")
    (board,) = merge([first, second])
    assert [len(records) for records in board.cells.values()] == [2, 2, 2]
    assert not board.disputed
    assert render([first, second], "csv") == render([second], "csv")
    assert "robench run suite\n\n  robench run other" in render([first, second], "terminal")


@pytest.mark.parametrize(
    ("change", "title"),
    [
        ({"digest": "fedcba9876"}, "shop: version fedcba98"),
        ({"split": {"test": 0.3}}, "shop: 30% for testing"),
        ({"threat": {"profile_size": 30}}, "shop: 30 ratings a fake"),
        ({"threat": {"targets": ["7"]}}, "shop: target 7"),
        ({"threat": {"band": "cold"}}, "shop: cold items"),
        ({"threat": {"tau": 0.5}}, "shop: 50% of the fakes labelled"),
        ({"threat": {"goal": "demote"}}, "shop: demotion"),
    ],
)
def test_other_data_or_another_threat_is_another_board(change, title):
    results = [run(CLEAN, ATTACKED), run(CLEAN, ATTACKED, **change)]
    assert [board.title for board in merge(results)] == ["shop", title]
    (setting,) = change.get("split") or change.get("threat") or change
    header, *rows = render(results, "csv").splitlines()
    assert header.endswith(f",note,{setting}")
    assert len(set(rows)) == len(rows)
    assert sum(",random," in row for row in rows) == 12


def test_a_swept_threat_shares_the_clean_run():
    sweep = [cell([0.3, 0.4], "random", swept={"threat.profile_size": size}) for size in (15, 30)]
    boards = merge([run(CLEAN, *sweep)])
    assert [board.settings["threat"]["profile_size"] for board in boards] == [15, 30]
    assert all(Key("mf") in board.cells for board in boards)


def test_one_label_with_other_parameters_is_another_entry():
    results = [run(CLEAN, cell([hit, hit], "metac"), parameters={"metac": {"steps": hit}}) for hit in (0.5, 0.9)]
    (table,) = tables(*results, about="Attacks")
    assert column(table, "Lift") == pytest.approx({"metac (steps=0.9)": 0.75, "metac (steps=0.5)": 0.35, "none": None})


def test_a_swept_value_joins_the_plain_entry_that_it_equals():
    sweep = [cell([hit, hit], "metac", swept={"attack.steps": steps}) for steps, hit in ((1, 0.5), (2, 0.9))]
    parameters = {"metac": {"steps": 1}}
    plain = run(CLEAN, cell([0.5, 0.5], "metac"), parameters=parameters)
    (board,) = merge([plain, run(CLEAN, *sweep, parameters=parameters)])
    assert list(board.methods["attack"]) == ["metac", "metac (steps=2)"]


def test_runs_that_disagree_are_not_averaged_and_say_so():
    old, new = run(CLEAN, ATTACKED), run(CLEAN, cell([0.3, 0.8], "random"), finished="2031-01-01")
    for results in [old, new], [new, old]:
        assert column(tables(*results, about="Attacks")[0], "Lift")["random"] == pytest.approx(0.4)
        assert "disagree on 1 cell" in render(results, "terminal")


def test_other_cutoffs_add_to_a_cell():
    deeper = cell([0.1, 0.2], metrics={"target_hr@50": 0.5})
    (board,) = merge([run(CLEAN), run(deeper)])
    assert board.values(Key("mf"), "target_hr@50", [0, 1]) == [0.5, 0.5]
    assert not board.disputed


def test_certificates_follow_the_attacks_on_their_ensemble():
    attacks = run(CLEAN, cell([0.1, 0.2], "random", "ensemble"), threat={"profile_size": 50})
    boards = merge([run(CLEAN, curve("pore", {0: 0.3})), attacks, run(CLEAN, ATTACKED, threat={"profile_size": 9})])
    certifiers = {board.settings["threat"]["profile_size"]: list(board.methods["certifier"]) for board in boards}
    assert certifiers == {50: ["pore"], 9: []}
