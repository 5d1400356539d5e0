import re

import pytest

from robench.suites.suite import load_suite
from support import ROOT, built_in

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FILES = {"BuryRivals": "bury_rivals", "Hinge": "hinge", "Capped": "capped"}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


@pytest.mark.parametrize("name", ["running.md", "plugins.md"])
def test_the_examples_work_as_written(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    blocks = re.findall(r"```(python|yaml)\n(.*?)```", (ROOT / "docs" / name).read_text(), re.S)
    for language, code in blocks:
        if defined := re.search(r"class (BuryRivals|Hinge|Capped)\(", code):
            (tmp_path / f"{FILES[defined[1]]}.py").write_text(code)
            assert len(code.splitlines()) < 50
        elif language == "python":
            exec(code, {})
        else:
            (tmp_path / "suite.yaml").write_text(code)
            assert load_suite("suite.yaml").attacks
    assert any(tmp_path.glob("*/*/results.csv"))


@pytest.mark.parametrize("name", ["price.md", "evaluating.md", "certificates.md"])
def test_the_suites_on_the_other_pages_load(name, tmp_path):
    for code in re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / name).read_text(), re.S):
        (tmp_path / "suite.yaml").write_text(code)
        assert load_suite(tmp_path / "suite.yaml").recommenders


def test_the_readme_repeats_the_first_main_table():
    table = (ROOT / "leaderboard/site/index.html").read_text(encoding="utf-8").partition("</table>")[0]
    published = " ".join(re.sub(r"<[^>]+>", " ", table).split())
    rows = re.findall(r"^\| `([\w-]+)` \| (.+) \|$", (ROOT / "README.md").read_text(), re.M)
    assert len(rows) > 5
    for name, cells in rows:
        assert f" {name} {cells.replace(' | ', ' ')} " in published, name


def test_every_method_is_in_the_manual():
    manual = (ROOT / "docs/methods.md").read_text()
    kinds = ("recommender", "attack", "defense", "certifier", "detector")
    assert not [name for kind in kinds for name in built_in(kind) if f"| `{name}` |" not in manual]
