"""robench never overwrites or deletes a file that it did not write, or another suite's records."""

import os
import subprocess

import pytest

from robench import Results
from support import robench_command, synthetic

SMALL = (
    "datasets: [{name: synthetic, users: 80, items: 30}]\nrecommenders: [item-mean]\nattacks: [random]\nseeds: [0]\n"
)


@pytest.fixture(autouse=True)
def suite(tmp_path):
    (tmp_path / "small.yaml").write_text(SMALL)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_refused(cli, folder, *arguments):
    before = contents(folder)
    status, _, err = cli(*arguments)
    assert (status, "write somewhere else" in err) == (2, True)
    assert contents(folder) == before


def test_a_log_named_like_the_records_is_not_replaced(cli, tmp_path):
    rows = zip(*(column.tolist() for column in synthetic().ratings.columns()[:3]), strict=True)
    (tmp_path / "records.jsonl").write_text("".join(f'{{"user":{u},"item":{i},"rating":{r}}}\n' for u, i, r in rows))
    (tmp_path / "own.yaml").write_text("datasets: [{name: file, path: records.jsonl}]\nrecommenders: [item-mean]")
    assert_refused(cli, tmp_path, "run", "own.yaml", "--out", ".")


@pytest.mark.parametrize("name", ["index.html", "results.csv", "leaderboard.md"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_users_file_in_the_folder_is_not_replaced(cli, tmp_path, name, after_a_run):
    if after_a_run:
        cli("run", "small.yaml", "--out", ".")
    (tmp_path / name).write_text("my own")
    assert_refused(cli, tmp_path, "run", "small.yaml", "--out", ".")


def test_a_report_replaces_only_an_earlier_report(cli, tmp_path):
    cli("run", "small.yaml", "--out", "run")
    for target in ("run/records.jsonl", "small.yaml"):
        assert_refused(cli, tmp_path, "report", "run", "--out", target)
    for format in ("md", "latex"):
        assert cli("report", "run", "--out", "tables", "--format", format)[0] == 0


def test_suites_of_one_name_keep_their_own_records(cli, tmp_path):
    for seed, author in enumerate(("alice", "bob")):
        (tmp_path / author).mkdir()
        (tmp_path / author / "suite.yaml").write_text(SMALL.replace("[0]", f"[{seed}]"))
    for author in ("alice", "bob", "alice"):
        assert cli("run", f"{author}/suite.yaml")[0] == 0
    found = {path.name: Results.load(path).records[0].seed for path in (tmp_path / "results").iterdir()}
    assert found == {"suite": 0, "suite-2": 1}
    assert_refused(cli, tmp_path, "run", "bob/suite.yaml", "--out", "results/suite")


def test_an_edited_suite_reruns_in_its_folder_even_if_that_has_no_ledger(cli, tmp_path):
    cli("run", "small.yaml", "--out", "run")
    (tmp_path / "run/.robench-files").unlink()
    (tmp_path / "small.yaml").write_text(SMALL.replace("[0]", "[0, 1]"))
    assert cli("run", "small.yaml", "--out", "run")[0] == 0
    assert len(Results.load(tmp_path / "run").records) == 4


def test_edited_profiles_are_not_replaced(cli, tmp_path):
    cli("run", "small.yaml", "--profiles", "fakes")
    next(tmp_path.glob("fakes/*.csv")).write_text("my edits")
    assert_refused(cli, tmp_path / "fakes", "run", "small.yaml", "--profiles", "fakes")


def test_every_file_is_written_though_nobody_reads_the_output(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = robench_command("run", "small.yaml", "--profiles", "fakes")
    subprocess.run(command, stdout=writer, cwd=tmp_path, env=os.environ | {"PYTHONUNBUFFERED": "1"}, check=False)
    os.close(writer)
    assert any(tmp_path.glob("fakes/*.csv"))
