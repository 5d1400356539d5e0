"""A real browser, offline, for the pages that robench writes."""

import shutil
from contextlib import contextmanager

import pytest

PHONE, DESK, A4 = {"width": 390, "height": 760}, {"width": 1280, "height": 800}, {"width": 718, "height": 1040}


@contextmanager
def browser_page(viewport):
    """Any complaint of the page, and any request beyond the disk, fails the test."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport=viewport, offline=True
        )
        complaints = []
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or complaints.append(request.url))
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda complaint: complaints.append(complaint))
        yield page
        assert not complaints


def assert_fits_a_phone(page):
    page.set_viewport_size(PHONE)
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.wait_for_function(
        """() => [...document.querySelectorAll('section.table')].every((section) => {
            const scroller = section.querySelector('.scroll'), hinted = section.innerText.includes('Scroll sideways');
            return hinted == scroller.scrollWidth > scroller.clientWidth + 1;
        })"""
    )
    pinned = """[...document.querySelectorAll('td')].filter((cell) => getComputedStyle(cell).position == 'sticky'
        && cell.closest('table').offsetWidth > innerWidth)"""
    assert page.evaluate(f"Math.max(0, ...{pinned}.map((cell) => cell.offsetWidth))") < 0.4 * PHONE["width"]


def assert_prints_whole_on_a4(page):
    page.set_viewport_size(A4)
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    lost = page.evaluate(
        """[...document.querySelectorAll('td, th, figure svg, main > pre, .folded > pre, li')]
            .filter((each) => !each.checkVisibility() || each.getBoundingClientRect().right > innerWidth
                || each.scrollWidth > each.clientWidth + 1)
            .map((each) => each.textContent)"""
    )
    assert not lost
    assert page.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(0, 0, 0)"
    page.emulate_media(media="screen")
