import re

import pytest
from reports.invented import cell, run

from robench import InputError
from robench.reports.site import build_site, site_pages
from support import ROOT

PUBLISHED = """
- {source: Table 2, dataset: shop, recommender: mf, metric: target_hr@10, value: 0.3891}
- {source: Table 2, dataset: shop, recommender: mf, attack: a, power: 0.01, metric: target_hr@10, value: 0.678}
- {source: Table 2, dataset: shop, recommender: mf, attack: a, power: 0.02, metric: target_hr@10, value: 0.789}
- {source: Table 3, dataset: shop, recommender: mf, metric: target_hr@10, value: 0.111}
"""


@pytest.fixture
def folder(tmp_path):
    run(cell([0.1, 0.2]), cell([0.3, 0.5], "a")).save(tmp_path / "records" / "first.jsonl")
    return tmp_path


def test_the_committed_site_is_built_from_the_committed_records():
    folder = ROOT / "leaderboard"
    committed = {path.name: path.read_bytes() for path in (folder / "site").iterdir()}
    built = {name: page.encode() for name, page in site_pages(folder).items()}
    stale = sorted(name for name in committed | built if committed.get(name) != built.get(name))
    assert not stale, "run `robench leaderboard build`"
    assert max(map(len, built.values())) < 1_500_000


def test_every_link_of_the_site_leads_somewhere_and_every_table_can_be_remade():
    pages = {path.name: path.read_text() for path in (ROOT / "leaderboard/site").glob("*.*")}
    for name, page in pages.items():
        for target, anchor in re.findall(r'<(?:a|link|script) [^>]*?(?:href|src)="(?!data:)([^"#]*)#?([^"]*)"', page):
            assert not anchor or f'id="{anchor}"' in pages[target or name]
            assert (target or name) in pages
        assert page.count("<table") == page.count(">CSV<") == page.count(">LaTeX<") == page.count(">Remake it<"), name
        assert "<style" not in page


def test_a_build_removes_stale_pages_and_nothing_else(folder):
    run(cell([0.1], dataset="index"), cell([0.1], dataset="../Shop")).save(folder / "records" / "second.jsonl")
    site = build_site(folder).parent
    before = {path.name for path in site.iterdir()}
    (site / "CNAME").touch()
    (site / "about.html").write_text("my own page")
    (folder / "records" / "second.jsonl").unlink()
    build_site(folder)
    after = {path.name for path in site.iterdir()}
    assert (before - after, after - before) == ({"index-2.html", "shop-2.html"}, {"CNAME", "about.html"})


def test_the_site_has_the_papers_the_omissions_the_command_and_the_provenance(folder):
    (folder / "published-a.yaml").write_text(PUBLISHED)
    (folder / "not-run.txt").write_text("metac on a <large> log\n\n")
    pages = site_pages(folder)
    assert "<ul><li>metac on a &lt;large&gt; log</li></ul>" in pages["index.html"]
    board = pages["shop.html"] + pages["figures.html"]
    assert '>0.678</td><td data-v="0.4">0.400 <small>± 1.271</small>' in board
    assert '>0.389</td><td data-v="0.15">' in board
    assert '>0.789</td><td class="n">not run<' in board
    assert "Table 3" not in board
    assert all(fact in board for fact in ("robench run suite", "0123456789", "robench 1", "2030-01-01"))


@pytest.mark.parametrize(
    ("text", "message"),
    [("- {source: a}", "entry 1: dataset: Field required"), ("a: [", "not valid YAML"), ("a: 1", "valid list")],
)
def test_a_mistake_in_the_published_figures_is_named(folder, text, message):
    (folder / "published.yaml").write_text(text)
    with pytest.raises(InputError, match=f"published.yaml.*{message}"):
        build_site(folder)


def test_a_folder_without_records_is_refused(tmp_path):
    with pytest.raises(InputError, match="has no records"):
        build_site(tmp_path)


def test_accuracy_stands_beside_the_published_figure_for_the_same_split(folder):
    figure = "- {{source: S, dataset: shop, recommender: mf, split: {{test: {}}}, metric: ndcg@10, value: {}}}\n"
    (folder / "published.yaml").write_text(figure.format(0.2, 0.125) + figure.format(0.5, 0.777))
    pages = site_pages(folder)
    assert (">80%<" in pages["accuracy.html"], "0.777" in pages["accuracy.html"]) == (True, False)
    assert 'href="accuracy.html"' in pages["index.html"]
