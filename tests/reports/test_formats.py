import csv
import io
import json
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from reports.invented import cell, full_run, run

from robench.api import write_results
from robench.files import OutputFolder
from robench.reports import export_figures, render, runs
from robench.reports.document import Bullets, Command, Document, Paragraph
from robench.reports.pages import leaderboard
from robench.reports.text import to_markdown
from robench.text import printable

HOSTILE = {
    "attack": "<script>alert(1)</script>",
    "defense": "=1+1 a|b 50%_x $x$",
    "recommender": "_[a](b)\n\x1b[2J",
    "dataset": '../"&amp;` \\input{x} #~^',
    "text": "*<img src=x>* é 評",
}
SHOWN = [printable(text) for text in HOSTILE.values()]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], set()
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.add(data.strip())


@pytest.fixture(scope="module")
def hostile():
    return full_run(**HOSTILE)


def test_the_csv_has_the_rows_of_the_results():
    results = run(cell([0.25], metrics={"gain": -0.5}), cell(["it failed, twice"], "a"))
    assert render([results], "csv") == (
        "dataset,recommender,attack,defense,certifier,power,fake_users,seed,metric,value,status,reason,note\n"
        'shop,mf,a,none,none,0.01,10,0,,,failed,"it failed, twice",\n'
        "shop,mf,none,none,none,0.0,0,0,gain,-0.5,ok,,\n"
        "shop,mf,none,none,none,0.0,0,0,ndcg@10,0.1,ok,,\n"
        "shop,mf,none,none,none,0.0,0,0,rmse,1.0,ok,,\n"
        "shop,mf,none,none,none,0.0,0,0,target_hr@10,0.25,ok,,\n"
    )
    assert render([run()], "csv") == render([results], "csv").splitlines(keepends=True)[0]


def test_labels_stay_text_in_csv_and_json(hostile):
    text = render([hostile], "csv")
    rows = list(csv.reader(io.StringIO(text)))
    assert len(rows) == text.count("\n") == len(hostile.rows()) + 1
    assert {field for row in rows for field in row} >= {f"'{s}" if s.startswith("=") else s for s in SHOWN}
    assert json.loads(render([hostile], "json"))["rows"] == hostile.rows()


def test_labels_stay_text_in_the_terminal(hostile):
    text = render([hostile], "terminal")
    assert text.replace("\n", "").isprintable()
    assert all(shown in text for shown in SHOWN)


def test_the_terminal_wraps_long_reasons():
    text = render([full_run(text="far too long " * 30)], "terminal")
    assert max(map(len, text.splitlines())) <= 110


def test_labels_stay_text_in_markdown(hostile):
    markdown = MarkdownIt().enable(["table", "strikethrough"])
    page = Page(markdown.render(render([hostile], "md")))
    assert page.texts >= set(SHOWN)
    assert not {"script", "img", "a", "em"} & set(page.tags)
    blocks = [Paragraph("1. a"), Paragraph("    - b"), Bullets(["# c"]), Command("```")]
    page = Page(markdown.render(to_markdown(Document("t", blocks))))
    assert page.tags == ["h1", "p", "p", "ul", "li", "pre", "code"]


def test_labels_stay_text_in_html(hostile):
    page = Page(render([hostile], "html"))
    assert page.texts >= set(SHOWN)
    assert (page.tags.count("script"), page.tags.count("img"), page.tags.count("svg")) == (1, 0, 6)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_with_its_labels_as_text(hostile, tmp_path):
    latin = run(cell(["[" + "".join(map(chr, range(0x180)))], "[x"), cell([0.1]), cell([0.0], "*x"))
    source = render([hostile, latin], "latex")
    (tmp_path / "tables.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "tables.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    assert r"=1+1 a\textbar{}b 50\%\_x \$x\$" in source
    assert r"\input" not in source


def test_figures_export_as_svg_and_pdf_with_their_labels_as_text(hostile, tmp_path):
    paths = export_figures(leaderboard([hostile]), tmp_path / "figures")
    assert sorted(paths) == sorted(path for path in tmp_path.rglob("[!.]*") if path.is_file())
    assert [path.read_bytes()[:4] for path in paths] == [b"<?xm", b"%PDF"] * 6
    texts = {text for path in paths[::2] for text in ElementTree.parse(path).getroot().itertext()}
    assert texts >= {HOSTILE["attack"], HOSTILE["defense"]}


@pytest.mark.parametrize("format", ["terminal", "md", "json", "latex", "html"])
def test_a_run_in_which_everything_failed_still_reports(format):
    results = run(cell(["no memory"]), cell(["no memory"], "a"), cell(["no memory"], "a", "d"))
    assert "no memory" in render([results], format)
    assert render([run()], format)


def test_a_runs_files_are_rewritten_only_when_they_are_out_of_date(tmp_path):
    def write_run(results, folder):
        write_results(results, OutputFolder(folder, "a suite"))

    def written():
        return {path.name: (path.stat().st_ino, path.read_bytes()) for path in tmp_path.iterdir()}

    results = run(cell([0.1]), cell([0.2], "a"))
    write_run(results, tmp_path)
    first = written()
    assert first["results.csv"][1].decode() == render([results], "csv")
    assert first["leaderboard.md"][1].decode() == render([results], "md")
    assert first["index.html"][1].decode().startswith(render([results], "html"))
    write_run(results, tmp_path)
    assert written() == first

    for name in runs.FILES:
        (tmp_path / name).unlink()
        write_run(results, tmp_path)
        assert (tmp_path / name).read_bytes() == first[name][1]
    write_run(run(cell([0.1]), cell([0.7], "a")), tmp_path)
    assert b"+0.600" in written()["index.html"][1]


def test_tables_need_no_slow_import():
    slow = "{'torch', 'scipy.stats', 'matplotlib', 'jinja2'}"
    code = f"import sys, robench.reports, robench.cli.report; print({slow} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
