import ast
import json
import os
import re
import subprocess
import sys

import pytest
import torch

from robench import Results
from support import ROOT, run_cli

SMALL = "datasets: [{name: synthetic, users: 80, items: 30}]\nrecommenders: [item-mean]\nseeds: [0, 1]\n"


def test_run_prints_the_leaderboard_and_writes_its_files(cli, tmp_path):
    (tmp_path / "small.yaml").write_text(SMALL + "attacks: [love-hate]")
    status, out, _ = cli("run", "small.yaml", "--profiles", "fakes")
    assert (status, "love-hate" in out) == (0, True)
    assert {path.name for path in (tmp_path / "results/small").iterdir()} >= {
        "results.csv",
        "leaderboard.md",
        "index.html",
    }
    assert len(list((tmp_path / "fakes").iterdir())) == 2


def test_report_makes_a_table_for_a_paper(cli, tmp_path):
    records = ROOT / "leaderboard/records/quickstart.jsonl"
    grid = "--metric target_hr@10 --rows attack --columns power --decimals 5 --out table.tex"
    assert cli("report", records, *grid.split())[0] == 0
    cell = [
        record.metrics["target_hr@10"]
        for record in Results.load(records).records
        if (record.attack, record.defense, record.power) == ("rank-gradient", "none", 0.05)
    ]
    assert rf"\textbf{{{sum(cell) / len(cell):.5f}" in (tmp_path / "table.tex").read_text()


def test_a_failed_cell_gives_status_1(cli, tmp_path):
    (tmp_path / "small.yaml").write_text(SMALL.replace("item-mean", "{name: mf, learning_rate: 1e20}"))
    status, _, err = cli("run", "small.yaml")
    assert (status, "diverged" in err) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run nowhere.yaml", "neither a file nor a shipped suite"),
        ("run quickstart --device tpu", "unknown device"),
        ("run quickstart --device cuda:63", "cuda:63' was asked for"),
        ("run quickstart --jobs 0", "jobs must be"),
        ("run quickstart --shard 3/2", "I from 1 to N"),
        ("run quickstart --out /dev/null/x", "Not a directory"),
        ("describe love_hat", "did you mean 'love-hate'"),
        ("leaderboard verify", "no cell to rerun"),
    ],
)
def test_bad_input_gives_status_2_and_one_line(cli, arguments, message):
    status, out, err = cli(*arguments.split())
    assert (status, out) == (2, "")
    assert re.fullmatch(f"error: .*{message}.*\n", err)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
def test_asking_for_cuda_where_there_is_none_is_an_error(cli):
    assert "no CUDA device" in cli("run", "quickstart", "--device", "cuda")[2]


def test_everything_that_is_listed_can_be_described(cli):
    listed = json.loads(cli("list", "--json")[1])
    assert {entry["kind"] for entry in listed} == {
        "recommender",
        "attack",
        "defense",
        "certifier",
        "detector",
        "dataset",
        "suite",
    }
    for entry in listed:
        status, out, _ = cli("describe", entry["name"])
        assert (status, entry["summary"] in out) == (0, True)
    assert re.search(r"epochs +null +Passes over", cli("describe", "mf")[1])


def test_verify_reports_a_published_cell_that_no_longer_matches(cli, tmp_path):
    published = Results.load(ROOT / "leaderboard/records/quickstart.jsonl")
    del published.records[2:]
    published.records[1].metrics["ndcg@10"] = 0.5
    published.records[1].provenance.versions = "torch 1.0"
    published.save(tmp_path / "leaderboard/records/quickstart.jsonl")
    status, out, _ = cli("leaderboard", "verify", "--jobs", 1)
    assert (status, "ndcg@10 was 0.5" in out, "1 of 2 cells reproduce" in out) == (1, True, True)
    assert "made with torch 1.0" in out


def test_verify_counts_apart_what_is_within_chance_unless_it_must_be_exact(cli, tmp_path):
    published = Results.load(ROOT / "leaderboard/records/quickstart.jsonl")
    published.records = [next(record for record in published.records if record.attack == "random")]
    published.records[0].metrics["ndcg@10"] += 2e-4
    published.records[0].provenance.device = "cpu (another)"
    published.save(tmp_path / "leaderboard/records/quickstart.jsonl")
    command = "leaderboard", "verify", "--jobs", 1, "--tolerance", 1e-4
    status, out, _ = cli(*command)
    assert (status, "0 of 1 cells reproduce, and 1 more within chance" in out) == (0, True)
    assert cli(*command, "--exact")[0] == 1


def test_listing_imports_nothing_heavy():
    code = "import sys, robench.cli as c; c.catalogue.list_all(); print(*sys.modules, file=sys.stderr)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr.split()
    assert not {"torch", "numpy", "pydantic", "numba", "duckdb", "matplotlib"} & set(modules)


def test_broken_and_clashing_plugins_take_no_other_down(tmp_path):
    (tmp_path / "odd-1.dist-info").mkdir()
    (tmp_path / "odd-1.dist-info/METADATA").write_text("Name: odd\nVersion: 1")
    (tmp_path / "odd-1.dist-info/entry_points.txt").write_text("[robench]\nbad = missing_module\nclash = clash")
    (tmp_path / "clash.py").write_text(
        "from robench import Entry, hookimpl\n@hookimpl\ndef robench_attacks():\n"
        "    return [Entry('random', 'clash:Nothing', 'Another random')]"
    )
    options = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}, "cwd": tmp_path}
    listed = run_cli("list", **options)
    assert (listed.returncode, "love-hate" in listed.stdout, "Another random" in listed.stdout) == (0, True, True)
    assert "plugin 'bad' of odd is broken: ModuleNotFoundError" in listed.stderr
    for attack, status, message in [
        ("random", 2, "write 'odd/random' or 'robench/random'"),
        ("odd/random", 2, "cannot be loaded"),
        ("robench/random", 0, "Wrote"),
    ]:
        (tmp_path / "small.yaml").write_text(f"{SMALL}attacks: [{attack}]")
        ran = run_cli("run", "small.yaml", **options)
        assert (ran.returncode, message in ran.stderr) == (status, True)


def imported_by(folder):
    nodes = [node for path in (ROOT / folder).rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    plain = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    return plain | {node.module for node in nodes if isinstance(node, ast.ImportFrom)}


def test_the_core_imports_no_plugin_and_plugins_import_only_the_public_api():
    assert not {name for name in imported_by("robench") if name.startswith("robench_")}
    assert {name for name in imported_by("plugins") if name.startswith("robench.")} <= {"robench.reading"}


def test_the_layers_keep_apart():
    def reaches(folder, *others):
        return {name for name in imported_by(folder) if name.startswith(others)}

    assert not reaches("robench/running", "robench.reports", "robench.analysis")
    assert not reaches("robench/analysis", "robench.reports", "matplotlib")
    assert not reaches("plugins/robench_plugins/attacks", "robench_plugins.recommenders", "robench_plugins.defenses")
