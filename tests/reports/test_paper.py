import json

import pytest
from reports.invented import cell, run

from robench import InputError
from robench.reports.formats import render_tables
from robench.reports.paper import metric_tables

BASE = [0.00010, 0.00050, 0.00030]


def shifted(by):
    return [hit + by for hit in BASE]


RESULTS = run(
    cell(BASE),
    cell(shifted(0.0001), defense="pdr", ndcg=0.09),
    cell(shifted(0.4), "strong"),
    cell(shifted(0.002), "strong", "pdr"),
    cell([0.0009, 0.0002, 0.0012], "weak_%"),
    cell([0.0003, 0.0009, 0.0004], "weak_%", "pdr"),
)


def rendered(format, metric="target_hr@10", rows="defense", columns="attack", decimals=None, results=RESULTS):
    return render_tables(metric_tables([results], metric, rows, columns, decimals), format)


def test_defenses_by_attacks_is_one_booktabs_table_with_the_best_bold_and_marked():
    latex = rendered("latex")
    assert latex.count(r"\begin{tabular}") == latex.count(r"\toprule") == 1
    assert r"Defense & none & strong & weak\_\% \\" in latex
    undefended, defended = (line.split(" & ") for line in latex.splitlines() if line.startswith(("none &", "pdr &")))
    assert undefended[1].startswith(r"\textbf{0.00030}\textsuperscript{{*}}")
    assert defended[2].startswith(r"\textbf{0.00230}\textsuperscript{{*}}")
    assert defended[3].startswith(r"\textbf{0.00053} $\pm$")
    assert undefended[3].startswith(r"0.00077\textsuperscript{\dag{}}")


def test_among_attacks_the_strongest_is_best_and_decimals_can_be_set():
    assert r"| strong   | **0.40**\* ± 0.00 | **0.00**" in rendered("md", rows="attack", columns="defense", decimals=2)


def test_any_metric_ranks_the_cells():
    (table,) = json.loads(rendered("json", "NDCG@10", None, None))["tables"]
    assert (table["rows"][-1]["Defense"], table["rows"][-1]["Rank"]["value"]) == ("pdr", 6)


def test_a_cell_with_fewer_seeds_cannot_be_best_and_a_failed_one_is_left_out():
    results = run(cell(shifted(0.3), "a"), cell([0.0], "a", "hasty"), cell([0.0, 0.0, "diverged"], "a", "fragile"))
    text = rendered("md", results=results)
    assert ("(0.000)" in text, "**0" in text, "fragile" in text) == (True, False, False)


@pytest.mark.parametrize(
    ("changes", "message"), [({"metric": "ndgc@10"}, "did you mean 'ndcg@10'"), ({"rows": "attack"}, "both")]
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        rendered("md", **changes)
