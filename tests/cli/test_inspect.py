import json
import os

import pytest
from typer.testing import CliRunner

from robench import InputError
from robench.cli import app
from support import run_cli


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "log.csv").write_text("wer;was;[bold]note;tag\n007;a;4,5;01/02/2024\n7;a;0;02/01/2024\n")
    return str(path)


FLAGS = ["--columns", "user=wer,item=was,rating=3,time=tag", "--day-first"]


def test_json_without_loading_torch(log):
    done = run_cli("inspect", log, "--json", *FLAGS, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    facts = json.loads(done.stdout)
    keys = ["users", "items", "ratings", "duplicates", "rating_min", "rating_max", "rating_mean"]
    assert [facts[key] for key in keys] == [2, 1, 2, 0, 0, 4.5, 2.25]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "duckdb" in imported and "torch" not in imported


def test_text_shows_names_as_they_are(log):
    lines = CliRunner().invoke(app, ["inspect", log, *FLAGS]).stdout.splitlines()
    assert ["rating", "column", "[bold]note"] in map(str.split, lines)


def test_an_unclear_file_exits_with_2(log):
    done = run_cli("inspect", log, *FLAGS[:2])
    assert (done.returncode, done.stdout) == (2, "")
    assert "log.csv, line 2" in done.stderr and "--day-first" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("flag", ["--columns=usr=1", "--encoding=klingon", "--decimal=x", "--skip=-1"])
def test_a_bad_flag_is_named(log, flag):
    with pytest.raises(InputError, match=f"^{flag.partition('=')[0]}: "):
        CliRunner().invoke(app, ["inspect", log, flag], catch_exceptions=False)
