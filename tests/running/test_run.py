import csv
import errno
import json
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

import robench
from robench import Attack, InputError, Model, Recommender, Results, Skip
from robench.cli.preview import preview
from robench.running.export import export_profiles
from robench.running.pools import ThisProcess
from robench.running.run import Run
from robench.running.store import Store
from robench.running.tasks import Craft, Vote
from robench.suites.suite import load_suite
from robench_plugins.attacks.heuristic.random import RandomAttack
from support import ROOT, synthetic

DATA = {"name": "synthetic", "users": 120, "items": 40}
SUITE = {
    "datasets": [DATA],
    "recommenders": ["item-mean"],
    "attacks": ["random"],
    "threat": {"power": 0.1},
    "seeds": [0],
}


def run(folder, **changes):
    return robench.run(SUITE | changes, folder, jobs=1, progress=False)


def job(folder, **changes):
    return Run(load_suite(SUITE | changes), folder, jobs=1)


def pending(folder, **changes):
    """The tasks that a run has to compute. They are not stored."""
    run, computed = job(folder, **changes), []
    with TemporaryDirectory() as copy:
        run.store.folder = Path(shutil.copytree(folder, copy, dirs_exist_ok=True), "store")
        schedule = run.schedule(cell.steps() for cell in run.plan.cells)
        pool = ThisProcess(alone=True)
        submit = pool.submit
        pool.submit = lambda lane, work: computed.append(work.args[0]) or submit(lane, work)
        schedule.work(pool, "cpu", lambda: None)
    return computed


def kinds(tasks):
    return sorted(type(task).__name__ for task in tasks)


def test_results_have_the_promised_columns_and_provenance(tmp_path):
    results = run(tmp_path, defenses=["remove-anomaly"], threat={"power": [0, 0.1], "tau": [0, 1]})
    rows = list(csv.DictReader((tmp_path / "results.csv").open()))
    columns = "dataset,recommender,attack,defense,certifier,power,fake_users,seed,metric,value,status,reason"
    assert ",".join(rows[0]).startswith(columns)
    assert {(row["attack"], row["fake_users"], row["tau"]) for row in rows} == {
        ("none", "0", ""),
        ("random", "12", "0.0"),
        ("random", "12", "1.0"),
    }
    by_cell = {(record.attack, record.defense, record.swept.get("threat.tau")): record for record in results.records}
    clean = by_cell["none", "none", None]
    assert by_cell["random", "remove-anomaly", 1].metrics == clean.metrics != by_cell["random", "none", 1].metrics
    assert clean.baseline["rmse"] == clean.metrics["rmse"]
    assert {tuple(record.targets) for record in results.records} == {tuple(clean.targets)}
    assert "torch" in clean.provenance.versions
    assert results.datasets["synthetic"][0].digest == synthetic(120, 40).digest
    assert Results.load(tmp_path) == results


def test_one_poisoning_serves_every_recommender_defense_and_tau(tmp_path):
    tasks = pending(tmp_path, recommenders=["mf", "item-mean"], defenses=["remove-anomaly"], threat={"tau": [0, 1]})
    assert kinds(tasks).count("Craft") == 1


@pytest.mark.parametrize(
    ("changes", "recomputed"),
    [
        ({}, 0),
        ({"name": "other", "recommenders": [{"name": "item-mean", "label": "mine"}]}, 0),
        ({"threat": {"fake_users": 12}}, 0),
        ({"threat": {"power": 0.1, "tau": 0.5}}, 1),
        ({"threat": {"power": 0.2}}, 2),
        ({"threat": {"power": 0.1, "profile_size": 9}}, 2),
        ({"threat": {"power": 0.1, "goal": "demote"}}, 2),
        ({"cutoffs": {"target": 5, "accuracy": [1, 100]}}, 0),
        ({"cutoffs": {"target": 101}}, 3),
        ({"threat": {"power": 0.1, "timing": "burst"}}, 1),
        ({"threat": {"power": 0.1, "target_sets": 3}}, 2 + 2 * 2),
        ({"threat": {"power": 0.1, "band": "cold"}}, 4),
        ({"seeds": [1]}, 4),
        ({"split": {"per_user": True}}, 4),
        ({"datasets": [DATA | {"seed": 1}]}, 4),
    ],
)
def test_a_change_recomputes_just_what_depends_on_it(tmp_path, changes, recomputed):
    run(tmp_path)
    assert len(pending(tmp_path, **changes)) == recomputed


def test_every_parameter_is_in_the_key(tmp_path):
    run(tmp_path, recommenders=[{"name": "mf", "epochs": 2}])
    assert not pending(tmp_path, recommenders=[{"name": "mf", "epochs": 2, "dim": 16}])
    assert len(pending(tmp_path, recommenders=[{"name": "mf", "epochs": 3}])) == 2


def test_editing_the_data_recomputes_everything(tmp_path):
    ratings = synthetic().ratings
    frame = pd.DataFrame({"user": ratings.users, "item": ratings.items, "rating": ratings.values})
    source = {"name": "file", "path": tmp_path / "log.csv"}
    frame.to_csv(source["path"], index=False)
    run(tmp_path, datasets=[source])
    assert not pending(tmp_path, datasets=[frame])
    frame.loc[0, "rating"] = frame.loc[0, "rating"] % 5 + 1
    frame.to_csv(source["path"], index=False)
    assert len(pending(tmp_path, datasets=[source])) == 4


class Raises(Attack):
    def craft(self, context):
        return 1 / 0


class Exits(Attack):
    def craft(self, context):
        print("goodbye")
        raise SystemExit(0)


class Declines(Attack):
    def craft(self, context):
        raise Skip("not on a Tuesday")


class NotANumber(Recommender):
    def fit(self, data):
        return Model(lambda users: np.full((len(users), data.train.n_items), np.nan))


def test_a_failed_cell_shows_its_reason_and_the_rest_go_on(tmp_path, capsys):
    changes = {"attacks": [Raises, Exits, Declines, RandomAttack], "recommenders": [NotANumber, "item-mean"]}
    records = {(record.recommender, record.attack): record for record in run(tmp_path / "a", **changes).records}
    assert records["item-mean", "raises"].reason.startswith("ZeroDivisionError: division by zero (test_run.py, line")
    assert records["item-mean", "exits"].status == "failed"
    assert (records["item-mean", "declines"].status, records["item-mean", "declines"].reason) == (
        "skipped",
        "not on a Tuesday",
    )
    assert (records["not-a-number", "random"].status, records["not-a-number", "random"].metrics) == ("failed", {})
    assert records["item-mean", "random"].metrics == run(tmp_path / "b").records[1].metrics
    assert capsys.readouterr().out == ""
    assert "Craft" in kinds(pending(tmp_path / "a", **changes))  # failures are tried again


def test_pairs_that_cannot_work_are_skipped_with_a_reason(tmp_path):
    clicks = synthetic().ratings.interactions()
    changes = {"recommenders": ["mf", "most-popular"], "attacks": ["popular"], "defenses": ["pdr"]}
    results = run(tmp_path, datasets=[clicks], threat={"goal": "degrade"}, **changes)
    assert {record.reason for record in results.records} == {
        "",
        "mf needs ratings of more than one value, and this log has only interactions",
        "popular cannot pursue the goal 'degrade'",
        "pdr changes gradient training, which most-popular does not use",
    }


def test_a_damaged_store_file_is_recomputed(tmp_path):
    run(tmp_path)
    expected = (tmp_path / "results.csv").read_bytes()
    for index, path in enumerate(sorted(tmp_path.glob("store/*/*.npz"))):
        path.write_bytes(path.read_bytes()[: 100 * index])
    run(tmp_path)
    assert (tmp_path / "results.csv").read_bytes() == expected


def test_no_flipped_bit_in_a_store_file_goes_unnoticed(tmp_path):
    run(tmp_path)
    path, store = next(tmp_path.glob("store/*/*.npz")), Store(tmp_path / "store")
    whole = path.read_bytes()
    assert store.get(path.stem)
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        assert store.get(path.stem) is None


def test_a_full_disk_leaves_only_whole_files_and_the_run_resumes(tmp_path, monkeypatch):
    room = iter([True, True])

    def fsync(descriptor):
        if not next(room, False):
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("os.fsync", fsync)
        run(tmp_path)
    assert [path.suffix for path in tmp_path.rglob("*") if path.is_file()] == [".npz"] * 2
    assert len(pending(tmp_path)) == 2
    assert not run(tmp_path).failed


def test_more_models_compute_only_the_new_votes_and_chunking_changes_nothing(tmp_path):
    def certified(models):
        sampling = {"sample_users": 20, "models": models}
        certifiers = [{"name": name} | sampling for name in ("pore", "bagging")]
        return {"recommenders": ["item-knn"], "attacks": [], "certifiers": certifiers}

    run(tmp_path / "a", **certified(130))
    chunks = [task.models for task in pending(tmp_path / "a", **certified(300)) if isinstance(task, Vote)]
    assert [index for chunk in chunks for index in chunk] == list(range(130, 300))
    assert run(tmp_path / "a", **certified(300)).rows() == run(tmp_path / "b", **certified(300)).rows()


def test_shards_share_out_the_work_and_leave_none(tmp_path):
    changes = {"attacks": ["random", "average"], "defenses": ["remove-anomaly"], "seeds": [0, 1]}
    everything = sorted(task.key for task in pending(tmp_path, **changes))
    for index in (1, 2, 3):
        job(tmp_path / str(index), **changes).compute_shard(index, 3)
    assert sorted(path.stem for path in tmp_path.glob("*/store/*/*.npz")) == everything


def test_a_dry_run_counts_what_is_stored_and_writes_nothing(tmp_path):
    assert "2 cells: 0 stored" in preview(job(tmp_path / "out"))
    assert not (tmp_path / "out").exists()
    run(tmp_path)
    assert "4 cells: 2 stored" in preview(job(tmp_path, seeds=[0, 1]))


@pytest.mark.parametrize("prefix", ["i", "\u202e", "=", "a\nb"])
def test_exported_profiles_give_the_same_result_when_imported(tmp_path, prefix):
    datasets = [replace(synthetic(120, 40), item_ids=prefix + synthetic(120, 40).item_ids)]
    first = job(tmp_path, datasets=datasets)
    original = first.compute().records[1]
    assert export_profiles(first, tmp_path / "profiles") == 1
    imported = {"name": "imported", "path": next(tmp_path.glob("profiles/*.csv"))}
    assert run(tmp_path, datasets=datasets, attacks=[imported]).records[1].metrics == original.metrics


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"threat": {"targets": ["nope"]}}, "threat: on synthetic, the data has no item 'nope'"),
        ({"threat": {"band": "popular"}}, "band 'popular' has only 4"),
        ({"certifiers": [{"name": "pore", "sample_users": 500}]}, r"certifiers\[0\]: on synthetic"),
        ({"datasets": [DATA | {"users": 10**9, "items": 10**6}]}, "GB of memory is free"),
        ({"threat": {"fake_users": 10**9}}, "1,000,000,000 fake users are too many"),
        ({"cutoffs": {"target": [10**9]}}, "less than or equal to 100000, but it is 1000000000"),
        ({"seeds": list(range(200_000))}, "the limit is 200,000"),
    ],
)
def test_what_is_impossible_on_the_data_is_refused_before_any_work(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path / "out", **changes)
    assert not (tmp_path / "out").exists()


def test_records_of_format_1_still_open_whole():
    path = ROOT / "tests/running/records-format-1.jsonl"
    stored = [json.loads(line) for line in path.read_text().splitlines()[1:]]
    assert [record.model_dump(exclude_defaults=True) for record in Results.load(path).records] == stored


def test_records_that_were_cut_at_a_line_end_are_refused(tmp_path):
    run(tmp_path)
    path = tmp_path / "records.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="is incomplete"):
        Results.load(path)


def test_records_from_a_later_robench_are_refused(tmp_path):
    (tmp_path / "records.jsonl").write_text('{"format": 99}')
    with pytest.raises(InputError, match="upgrade"):
        Results.load(tmp_path)


def test_victims_with_one_stand_in_share_the_profiles(tmp_path):
    class Flat(Recommender):
        def fit(self, data):
            return Model(lambda users: np.zeros((len(users), data.train.n_items)))

    attacks = [{"name": "rank-gradient", "steps": 1}]
    tasks = pending(tmp_path, recommenders=["most-popular", Flat, "ease"], attacks=attacks)
    assert sorted(task.known.transferred for task in tasks if isinstance(task, Craft)) == [False, True]
