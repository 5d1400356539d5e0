from pathlib import Path

import pandas as pd
import pytest
from reports.invented import full_run

from browsing import DESK, PHONE, assert_fits_a_phone, assert_prints_whole_on_a4, browser_page
from robench.reports import render
from support import ROOT

SITE = ROOT / "leaderboard/site"


@pytest.fixture(scope="module")
def run_page(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "index.html"
    path.write_text(render([full_run(attack="<script>alert(1)</script>")], "html"))
    return path.as_uri()


def names(section):
    return [text.split()[0][:6] for text in section.locator("tbody tr:visible td:nth-child(2)").all_inner_texts()]


def test_a_runs_page_sorts_filters_explains_and_prints(run_page):
    with browser_page(PHONE) as page:
        page.goto(run_page)
        section = page.locator("section", has_text="Attacks on mf")
        ranked = ["<scrip", "random", "broken", "none"]
        assert names(section) == ranked
        for order in ["none", "random", "<scrip", "broken"], ["<scrip", "random", "none", "broken"], ranked:
            section.get_by_role("button", name="HR@10").click()
            assert names(section) == order
        for text, shown in (
            ("RAND", ["random"]),
            ("random, broken", ranked[1:3]),
            ("none random", ranked[1::2]),
            ("zz", []),
        ):
            section.get_by_role("searchbox").fill(text)
            assert names(section) == shown
        assert "No row matches" in section.inner_text()
        page.get_by_role("link", name="pdr").first.click()
        page.get_by_text("Towards Adversarially Robust Recommendation").first.wait_for()
        assert_prints_whole_on_a4(page)
        assert_fits_a_phone(page)


def test_the_front_page_leads_to_a_method_and_back_to_the_same_filter():
    with browser_page(DESK) as page:
        page.goto((SITE / "index.html").as_uri())
        section = page.locator("section").first
        assert "is the dearest to attack" in page.locator(".lead").first.inner_text()
        assert section.locator("tbody tr").first.bounding_box()["y"] < DESK["height"] - 100
        section.get_by_role("searchbox").fill("ease ials")
        assert sorted(names(section)) == ["ease", "ials"]
        section.get_by_role("link", name="ease", exact=True).click()
        page.wait_for_url("**/recommender-ease.html")
        assert all(words in page.inner_text("main") for words in ("Steck", "ridge", "It needs", "Results"))
        page.go_back()
        section.get_by_text("2 of").wait_for()
        assert sorted(names(section)) == ["ease", "ials"]
        assert_prints_whole_on_a4(page)


def test_a_table_has_a_link_a_csv_and_latex():
    with browser_page(DESK) as page:
        page.goto((SITE / "index.html").as_uri())
        section, files = page.locator("section").first, {}
        section.get_by_role("link", name="Link", exact=True).click()
        assert page.evaluate("document.querySelector(':target').tagName") == "SECTION"
        for name in "CSV", "LaTeX":
            with page.expect_download() as download:
                section.get_by_role("link", name=name).click()
            files[name] = Path(download.value.path())
        assert len(table := pd.read_csv(files["CSV"])) == section.locator("tbody tr").count()
        assert table["Price"][0] == float(section.locator("td.score").first.get_attribute("data-v"))
        assert files["LaTeX"].read_text().endswith("\\end{document}\n")


def test_on_a_phone_the_focus_never_hides_under_the_pinned_name():
    with browser_page(PHONE) as page:
        page.goto((SITE / "index.html").as_uri())
        assert_fits_a_phone(page)
        buttons = page.locator("section").first.locator("th button")
        buttons.last.focus()
        for _ in range(buttons.count() - 3):
            page.keyboard.press("Shift+Tab")
            assert page.evaluate(
                """() => {
                    const { left, top, height } = document.activeElement.getBoundingClientRect();
                    return document.elementFromPoint(left + 2, top + height / 2) == document.activeElement;
                }"""
            )


def test_the_widest_pages_of_the_site_fit_a_phone_and_a4():
    with browser_page(PHONE) as page:
        for name in "attacks", "detectors", "certificates", "defense-pdr", "submit":
            page.goto((SITE / f"{name}.html").as_uri())
            assert_prints_whole_on_a4(page)
            assert_fits_a_phone(page)
