import re

import pytest
from reports.invented import cell, curve, run

from robench.reports import render
from robench.rounding import rounded


@pytest.mark.parametrize(
    ("metric", "value", "expected"),
    [
        ("certified_precision@10", 0.28059, 0.28),
        ("certified_target_hr@10", 0.0001, 0.001),
        ("certified_recall@10", 0.1 + 0.7, 0.8),
        ("certified_target_hr@10", 0.1 + 0.2, 0.3),
        ("precision@10", 0.28059, 0.281),
    ],
)
def test_a_bound_is_rounded_against_the_certificate(metric, value, expected):
    assert rounded(metric, value, 3) == expected


@pytest.mark.parametrize("form", ["terminal", "md", "html", "latex"])
def test_every_report_prints_it_so_and_names_the_model(form):
    text = render([run(cell([0.0]), curve("pore", {0: 0.28059, 2: 0.12349}, ceilings={0: 0.0611, 2: 0.3001}))], form)
    text = re.sub(r"<[^>]*>", " ", text)
    assert all(figure in text for figure in ("0.2805", "0.1234", "0.062", "0.301", "ideal"))
    assert not any(figure in text for figure in ("0.2806", "0.1235", "0.061", "0.300"))
