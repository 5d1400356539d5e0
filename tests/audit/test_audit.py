import shutil

import numpy as np
import pandas as pd
import pytest

import robench
from robench import InputError
from robench.audit.audit import audit_file
from robench.audit.plan import OPTIMISED_ATTACK, AuditPlan
from robench.reading import ReadOptions
from robench.reports import render_document
from robench.suites.suite import load_suite
from support import synthetic

RING = [f"<b>ring {number}" for number in range(12)]


@pytest.fixture(autouse=True, scope="module")
def few_steps():
    """The optimised attack takes as many steps on a tiny log as on a real one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(OPTIMISED_ATTACK, "steps", 2)
        yield


def log():
    """Item ids that YAML would take for numbers, and a ring of accounts that lift one item and bury the best."""
    ratings = synthetic(150, 40, fraudsters=0).ratings
    honest = pd.DataFrame({"buyer": ratings.users.astype(str), "item": ratings.items, "stars": ratings.values})
    order = np.argsort(ratings.item_means)
    ring = [(name, item, 5 if item == order[0] else 1) for name in RING for item in [order[0], *order[-6:]]]
    frame = pd.concat([honest, pd.DataFrame(ring, columns=honest.columns)])
    return frame.assign(item=[f"{item}e1" for item in frame["item"]])


def audit(folder, frame):
    frame.to_csv(path := folder / "my shop.csv", sep=";", index=False)
    return audit_file(path, ReadOptions(columns={"user": "buyer"}), folder / "out", None, "cpu", 1)


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    return audit(tmp_path_factory.mktemp("audit"), log())


def test_the_report_speaks_in_the_users_ids_and_finds_a_planted_ring(audited):
    findings, report = audited
    text, page = render_document(report, "terminal"), (findings.folder / "index.html").read_text()
    assert not findings.failures
    assert "separator: semicolon" in page
    assert all(f"The {band} item {item}," in text for band, item in findings.plan.targets.items())
    accounts = pd.read_csv(findings.folder / "accounts.csv")
    assert set(accounts.account[accounts.flagged == 1]) == set(RING)
    assert "<b>ring" not in (findings.folder / "index.html").read_text()


def test_more_fakes_reach_more_lists(audited):
    findings, _ = audited
    reach = findings.reach(findings.plan.targets["cold"])
    assert list(reach) == [0, 1, 3, 10, 30]
    assert reach[30] > reach[0] + 0.1


def test_the_saved_suites_give_the_audits_figures_and_cannot_replace_its_page(audited, tmp_path):
    findings, _ = audited
    for name, results in findings.runs.items():
        shutil.copytree(findings.folder / "store", tmp_path / name / "store")
        assert robench.run(findings.folder / name, tmp_path / name, jobs=1).rows() == results.rows()
        with pytest.raises(InputError, match="belongs to the audit of"):
            robench.run(findings.folder / name, findings.folder)


def test_a_users_own_report_is_not_overwritten(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/report.md").write_text("my notes")
    with pytest.raises(InputError, match=r"report\.md was not written by robench"):
        audit(tmp_path, log())
    assert (tmp_path / "out/report.md").read_text() == "my notes"


def test_a_log_without_ratings_is_audited_and_an_edited_suite_is_kept(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/suite.yaml").write_text("my edits")
    findings, _ = audit(tmp_path, log().drop(columns="stars"))
    assert not findings.failures
    assert (tmp_path / "out/suite.yaml").read_text() == "my edits"
    assert load_suite(tmp_path / "out/suite-2.yaml").recommenders[0].name == "ials"


def test_a_log_too_small_for_top_10_lists_is_refused(tmp_path):
    with pytest.raises(InputError, match="needs at least 10 and 11"):
        audit(tmp_path, log().head(20))


@pytest.mark.parametrize("users", [500, 5000])
def test_each_user_is_sampled_as_often_whatever_the_size_of_the_log(users):
    (pore,) = AuditPlan(synthetic(users, 200), {}, None).certificate_suite()["certifiers"]
    assert pore["models"] * pore["sample_users"] / users == pytest.approx(2000, rel=0.02)
