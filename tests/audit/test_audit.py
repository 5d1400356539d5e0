import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from browsing import DESK, assert_fits_a_phone, assert_prints_whole_on_a4, browser_page
from robench import InputError, Results, Scenario, System, Threat
from robench.audit import plan
from robench.audit.audit import audit_file
from robench.audit.report import audit_report
from robench.cli import app
from robench.reading import ReadOptions
from robench.reports import render_document
from robench.reports.document import Script, unfolded
from robench.running.run import Run
from robench.suites.suite import load_suite
from robench_plugins.datasets.file import File
from support import method, synthetic

RING = [f"<b>ring {number}" for number in range(12)]
OWN = """
import torch
from robench import Model, Recommender

class Brittle(Recommender):
    def fit(self, data):
        if data.train.n_users > 170:
            raise ValueError("too many users")
        return Model(lambda users: -torch.tensor(data.train.item_counts).float().expand(len(users), -1))
"""


@pytest.fixture(autouse=True, scope="module")
def few_trials():
    """The battery takes as many steps on a tiny log as on a real one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "MOST_TRIALS", 4)
        patch.setattr(plan, "QUICK_MODELS", {"ease": {}, "item-knn": {}})
        yield


def log():
    """Item ids that YAML would take for numbers, and a ring of accounts that lift one item and bury the best."""
    ratings = synthetic(150, 90, fraudsters=0).ratings
    honest = pd.DataFrame({"buyer": ratings.users.astype(str), "item": ratings.items, "stars": ratings.values})
    order = np.argsort(ratings.item_means)
    ring = [(name, item, 5 if item == order[0] else 1) for name in RING for item in [order[0], *order[-6:]]]
    frame = pd.concat([honest, pd.DataFrame(ring, columns=honest.columns)])
    return frame.assign(item=[f"{item}e1" for item in frame["item"]])


def audit(folder, frame, *choices):
    frame.to_csv(path := folder / "my shop.csv", sep=";", index=False)
    return audit_file(path, ReadOptions(columns={"user": "buyer"}), folder / "out", *choices, device="cpu", jobs=1)


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(File, "load", lambda _: pytest.fail("the file was read again"))
        return audit(tmp_path_factory.mktemp("audit"), log())


def words(report):
    return " ".join(render_document(report, "terminal").split())


def assert_readable(folder):
    with browser_page(DESK) as page:
        page.goto((folder / "index.html").as_uri())
        assert page.locator(".folded").first.bounding_box()["y"] < DESK["height"], "the answers fill one screen"
        assert_prints_whole_on_a4(page)
        assert_fits_a_phone(page)


def test_it_finds_a_planted_ring_and_prices_typical_items_under_the_most_accurate_model(audited):
    (_, findings, run), report = audited
    assert not run.failures
    assert findings.recommender == max(findings.models, key=lambda each: each.metrics["ndcg@10"]).recommender
    for item in findings.items:
        price = item.price.fake_users
        assert f"Item {item.id}, with {item.ratings} users: {price} account" in words(report)
        assert all(hits < item.reach[0] + 0.05 for budget, hits in item.reach.items() if budget < price)
        assert (item.price.attack, item.price.settings["threat"]["profile_size"]) == ("battery", "mean")
    accounts = pd.read_csv(run.folder / "accounts.csv")
    assert set(accounts.account[accounts.flagged == 1]) == set(RING)
    assert "<b>ring" not in (run.folder / "index.html").read_text()
    assert_readable(run.folder)


def test_the_guarantee_is_the_certified_price_of_each_item_and_is_given_only_where_it_says_something(audited):
    found, report = audited
    threat = Threat(fake_users=1, targets=[found.findings.items[0].id], profile_size="mean")
    victim, certifier = (
        System(method("recommender", "ease"), method("defense", "shortlist")),
        method("certifier", "neighbours"),
    )
    floor = Scenario(found.scan.dataset).certify_system(certifier, victim, threat)[0]["certified_price@10"]
    assert found.findings.items[0].floor == floor == 1
    assert "No guarantee can be given" in words(report)
    items = [item._replace(floor=floor) for item, floor in zip(found.findings.items, (7, 1), strict=True)]
    text = words(audit_report(found._replace(findings=replace(found.findings, items=items))))
    assert f"needs at least 7 accounts for item {items[0].id}." in text


@pytest.mark.parametrize(
    ("gain", "coverage", "said"),
    [
        (0.049, 0.9, "Use bloc-filter."),
        (0.05, 0.9, "got through bloc-filter."),
        (0.0, 0.4, "What held, bloc-filter, gave"),
    ],
)
def test_only_a_defense_that_holds_and_keeps_the_lists_is_advised(audited, gain, coverage, said):
    found, _ = audited
    tested = next(each for each in found.findings.defenses if each.name == "bloc-filter")

    def measured(record, hits, share):
        metrics = tested.plain.metrics | {"target_hr@10": hits}
        return record.model_copy(update={"metrics": metrics | {"coverage@10": share * metrics["coverage@10"]}})

    tested = replace(tested, clean=measured(tested.clean, 0, coverage), attacked=measured(tested.attacked, gain, 1))
    text = words(audit_report(found._replace(findings=replace(found.findings, defenses=[tested]))))
    assert said in text
    assert ("0% of the accuracy, 10% of the coverage" in text) == said.startswith("Use")


def test_a_defense_that_stops_the_quick_attacks_must_also_face_the_battery(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "QUICK_ATTACKS", ({"name": "random", "label": "feeble"},))
    monkeypatch.setattr(plan, "WORTHWHILE", 1)
    (_, findings, _), _ = audit(tmp_path, log(), "ease", ["48e1"])
    assert "battery" in {each.attacked.attack for each in findings.defenses}
    assert all(each.attacked.attack == "battery" for each in findings.defenses if each.is_advised)


def test_the_printed_python_runs(audited, capsys):
    (scan, _, _), report = audited
    script = next(block for block in unfolded(report.blocks) if isinstance(block, Script))
    exec("\n".join(script.lines), {})
    served = capsys.readouterr().out.split("'")[1::2]
    rated = scan.dataset.item_ids[scan.dataset.ratings.items[scan.dataset.ratings.users == 0]]
    assert len(set(served) - set(rated)) == 10


def test_the_printed_commands_reuse_the_work_and_give_the_same_figures(audited, tmp_path, monkeypatch):
    (_, _, run), report = audited
    monkeypatch.chdir(tmp_path)
    commands = [line for line in render_document(report, "md").splitlines() if line.startswith("robench run")]
    for command, (path, results) in zip(commands, run.runs.items(), strict=True):
        again = Run(load_suite(path), tmp_path, store=run.store)
        assert not again.schedule(cell.steps() for cell in again.plan.cells).pending
        assert CliRunner().invoke(app, shlex.split(command)[1:]).exit_code == 0
        assert Results.load(tmp_path / "results" / results.suite).rows() == results.rows()


def test_a_users_own_report_is_not_overwritten(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/report.md").write_text("my notes")
    with pytest.raises(InputError, match=r"report\.md was not written by robench"):
        audit(tmp_path, log())
    assert (tmp_path / "out/report.md").read_text() == "my notes"


def test_a_log_without_ratings_is_audited_for_a_chosen_long_id_and_an_edited_suite_is_kept(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/suite.yaml").write_text("my edits")
    frame = log().drop(columns="stars").assign(item=lambda frame: "urn:" + 100 * "x" + frame["item"])
    (_, findings, run), _ = audit(tmp_path, frame, "ease", [target := frame["item"].value_counts().index[-9]])
    assert (run.failures, [item.id for item in findings.items]) == (set(), [target])
    assert (tmp_path / "out/suite.yaml").read_text() == "my edits"
    assert load_suite(tmp_path / "out/suite-2.yaml").recommenders[0].name == "ease"
    assert_readable(run.folder)


def test_an_own_class_that_loses_to_most_popular_and_fails_is_said_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(OWN)
    (_, _, run), report = audit(tmp_path, log(), "own.py:Brittle", ["3e1"])
    first, second = (block.text for block in report.blocks[:2])
    assert first.startswith("brittle does not beat a list of the most popular items")
    assert "too many users" in second
    assert "no price, since" in words(report)
    assert_readable(run.folder)


@pytest.mark.parametrize(
    ("rows", "choices", "message"),
    [(20, (), "needs at least 10 and 11"), (9999, (None, ["nope"]), "nope"), (9999, ("eas",), "did you mean 'ease'")],
)
def test_what_cannot_be_audited_is_refused_before_any_work(tmp_path, rows, choices, message):
    with pytest.raises(InputError, match=message):
        audit(tmp_path, log().head(rows), *choices)
    assert not (tmp_path / "out").exists()
