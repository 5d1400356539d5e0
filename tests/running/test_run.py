import csv
import errno
import json

import numpy as np
import pandas as pd
import pytest

import robench
from robench import Attack, InputError, Model, Recommender, Results, Skip
from robench.running.export import export_profiles
from robench.running.preview import preview
from robench.running.run import Run
from robench.running.schedule import Schedule
from robench.running.tasks import Vote
from robench_plugins.attacks.random import RandomAttack
from support import ROOT, synthetic

DATA = {"name": "synthetic", "users": 120, "items": 40}
SUITE = {
    "datasets": [DATA],
    "recommenders": ["item-mean"],
    "attacks": ["random"],
    "threat": {"power": 0.1},
    "seeds": [0],
}
LOCAL_ATTACK = """
from robench import Attack
from {helper} import RATING

class Flat(Attack):
    def craft(self, context):
        return context.profiles(context.random_fillers(), RATING)
"""


def run(folder, **changes):
    return robench.run(SUITE | changes, folder, jobs=1, progress=False)


def pending(folder, suite=None, **changes):
    job = Run(suite or SUITE | changes, folder)
    return list(Schedule(job.tasks, job.store).pending.values())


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
        ({"cutoffs": {"target": 5}}, 3),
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


@pytest.mark.parametrize("edited", ["flat.py", "helper"])
def test_editing_a_plugin_or_what_it_imports_recomputes_its_cells(tmp_path, edited):
    helper = f"constants_{edited[:4]}"
    files = {"flat.py": tmp_path / "flat.py", "helper": tmp_path / f"{helper}.py"}
    files["flat.py"].write_text(LOCAL_ATTACK.format(helper=helper))
    files["helper"].write_text("RATING = 1")
    (suite := tmp_path / "suite.yaml").write_text(json.dumps(SUITE | {"attacks": ["random", "flat.py:Flat"]}))
    results = robench.run(suite, tmp_path, jobs=1)
    assert {(record.attack, record.status) for record in results.records} >= {("flat", "ok")}
    assert not pending(tmp_path, suite)
    files[edited].write_text(files[edited].read_text().replace("RATING)", "RATING + 1)").replace("= 1", "= 2"))
    assert kinds(pending(tmp_path, suite)) == ["Craft", "Evaluate"]
    after = robench.run(suite, tmp_path, jobs=1)
    assert [record.metrics for record in after.records] != [record.metrics for record in results.records]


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


def test_a_class_from_a_notebook_runs_and_a_redefinition_recomputes(tmp_path):
    def define(rating):
        namespace = {"__name__": "notebook", "RATING": rating}
        exec(LOCAL_ATTACK.replace("from {helper} import RATING", ""), namespace)
        return namespace["Flat"]

    attack = define(1)
    assert not run(tmp_path, attacks=[attack]).failed
    assert not pending(tmp_path, attacks=[attack()])
    assert len(pending(tmp_path, attacks=[define(2)])) == 2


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
    suite = SUITE | {"attacks": ["random", "average"], "defenses": ["remove-anomaly"], "seeds": [0, 1]}
    shards = [{task.key for task in Run(suite, tmp_path).shard(index, 3)} for index in (1, 2, 3)]
    assert sum(map(len, shards)) == len(set.union(*shards)) == len(pending(tmp_path, suite))
    for index in (1, 2, 3):
        job = Run(suite, tmp_path, jobs=1)
        job.compute(job.shard(index, 3))
    assert not pending(tmp_path, suite)


def test_a_dry_run_counts_what_is_stored_and_writes_nothing(tmp_path):
    assert "2 cells: 0 stored" in preview(Run(SUITE, tmp_path / "out"))
    assert not (tmp_path / "out").exists()
    run(tmp_path)
    assert "4 cells: 2 stored" in preview(Run(SUITE | {"seeds": [0, 1]}, tmp_path))


def test_exported_profiles_give_the_same_result_when_imported(tmp_path):
    job = Run(SUITE, tmp_path, jobs=1)
    original = job.finish().records[1]
    assert export_profiles(job, tmp_path / "profiles") == 1
    imported = {"name": "imported", "path": next((tmp_path / "profiles").iterdir())}
    assert run(tmp_path, attacks=[imported]).records[1].metrics == original.metrics


def test_files_that_are_not_from_a_run_are_never_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("my home page")
    with pytest.raises(InputError, match="would be overwritten"):
        run(tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"threat": {"targets": ["nope"]}}, "threat: on synthetic, the data has no item 'nope'"),
        ({"threat": {"band": "popular"}}, "band 'popular' has only 4"),
        ({"certifiers": [{"name": "pore", "sample_users": 500}]}, r"certifiers\[0\]: on synthetic"),
        ({"datasets": [DATA | {"users": 10**9, "items": 10**6}]}, "GB of memory is free"),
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


def test_records_from_a_later_robench_are_refused(tmp_path):
    (tmp_path / "records.jsonl").write_text('{"format": 99}')
    with pytest.raises(InputError, match="upgrade"):
        Results.load(tmp_path)
