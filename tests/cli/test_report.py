import json

from reports.invented import cell, run

from robench.api import write_results
from robench.files import OutputFolder
from support import run_cli

RESULTS = run(cell([0.1, 0.2]), cell([0.3, 0.4], "a"), cell([0.5, 0.6], "a", power=0.02))


def test_report_prints_the_runs_own_csv(tmp_path):
    write_results(RESULTS, OutputFolder(tmp_path, "a suite"))
    assert run_cli("report", tmp_path, "--format", "csv").stdout == (tmp_path / "results.csv").read_text()


def test_report_takes_the_format_from_the_suffix_and_exports_figures(tmp_path):
    RESULTS.save(tmp_path / "a.jsonl")
    done = run_cli("report", "a.jsonl", "--out", "new/tables.json", "--figures", "figures", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    assert json.loads((tmp_path / "new" / "tables.json").read_text())["rows"] == RESULTS.rows()
    assert sorted(path.suffix for path in (tmp_path / "figures").iterdir()) == [".pdf", ".svg"]


def test_a_folder_without_a_run_is_bad_input(tmp_path):
    done = run_cli("report", tmp_path)
    assert done.returncode == 2
    assert "folder of a finished run" in done.stderr


def test_leaderboard_build_prints_the_index(tmp_path):
    run(cell([0.1])).save(tmp_path / "leaderboard" / "records" / "a.jsonl")
    done = run_cli("leaderboard", "build", cwd=tmp_path)
    assert 'href="shop.html"' in (tmp_path / done.stdout.strip()).read_text(encoding="utf-8")
