import pytest
from reports.invented import cell, run

from robench import InputError
from robench.analysis.claims import Claim, finding
from robench.reports.site import site_pages

RUN = run(cell([0.1, 0.2, 0.3], "weak"), cell([0.25, 0.36, 0.45], "strong"), cell([0.5, 0.1, 0.3], "erratic"))


def claim(higher, lower, **more):
    sides = {side: {"recommender": "mf", "attack": attack} for side, attack in (("higher", higher), ("lower", lower))}
    return {"topic": "A <b>paper</b>", "suite": "suite", "metric": "target_hr@10"} | sides | more


@pytest.mark.parametrize(
    ("stated", "verdict"),
    [
        (claim("strong", "weak"), "holds"),
        (claim("weak", "strong"), "fails"),
        (claim("erratic", "weak"), "unclear"),
        (claim("strong", "weak", factor=2), "unclear"),
    ],
)
def test_a_verdict_follows_the_paired_interval(stated, verdict):
    assert finding(Claim(**stated), RUN).verdict == verdict


def test_a_claim_about_no_cell_is_refused():
    with pytest.raises(InputError, match="has no target_hr@10"):
        finding(Claim(**claim("strong", "misspelt")), RUN)


def test_the_site_has_a_page_for_them(tmp_path):
    (tmp_path / "records").mkdir()
    RUN.save(tmp_path / "records/suite.jsonl")
    (tmp_path / "claims.yaml").write_text(str([claim("strong", "weak")]))
    pages = site_pages(tmp_path)
    assert 'href="claims.html"' in pages["index.html"]
    assert "strong on mf is above weak on mf" in pages["claims.html"]
    assert "<b>paper" not in pages["claims.html"]
