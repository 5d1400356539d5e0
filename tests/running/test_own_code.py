"""Results follow whatever a user's own code reads, and no plugin reaches another's cell."""

import importlib
import json
import os
import sys

import pytest
import torch

import robench
from robench import Attack
from robench_plugins.attacks.heuristic.random import RandomAttack

SUITE = {"datasets": [{"name": "synthetic", "users": 120, "items": 40}], "recommenders": ["item-mean"], "seeds": [0]}
# Its note lists numbers that it reads in every way.
READER = """
import importlib, json
from pathlib import Path
from robench import Attack
import utils
from helpers import IN_INIT
from helpers.inner import IN_PACKAGE

class Reader(Attack):
    def craft(self, context):
        import lazy
        numbers = [utils.N, IN_INIT, IN_PACKAGE, lazy.N, importlib.import_module("dynamic").N]
        numbers.append(json.loads(Path(__file__).with_name("settings.json").read_text()))
        return context.profiles(context.random_fillers(), 1, note=" ".join(map(str, numbers)))
"""


def write_reader(folder, number):
    (folder / "helpers").mkdir(parents=True, exist_ok=True)
    files = {f"{name}.py": f"N = {number}" for name in ("utils", "lazy", "dynamic")} | {
        "reader.py": READER,
        "helpers/__init__.py": f"IN_INIT = {number}",
        "helpers/inner.py": f"IN_PACKAGE = {number}",
        "settings.json": json.dumps(number),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    return f"{folder / 'reader.py'}:Reader"


def notes(folder, attacks, **options):
    results = robench.run(SUITE | {"attacks": attacks}, folder / "out", progress=False, **options)
    return [record.note or record.reason for record in results.records[1:]]


def test_plugins_in_two_folders_each_get_their_own_helpers(tmp_path):
    attacks = [{"name": write_reader(tmp_path / f"author{n}", n), "label": f"a{n}"} for n in (1, 2)]
    assert notes(tmp_path, attacks) == ["1 1 1 1 1 1", "2 2 2 2 2 2"]


def test_an_edit_to_anything_that_a_plugin_reads_takes_effect_in_the_same_process(tmp_path):
    for number in (1, 2):
        assert notes(tmp_path, [write_reader(tmp_path, number)], jobs=1) == [" ".join([str(number)] * 6)]


@pytest.mark.parametrize("jobs", [1, None])
def test_a_notebooks_global_takes_effect(tmp_path, jobs):
    notebook = {"__name__": "__main__", "Attack": Attack}
    exec("class Noted(Attack):\n def craft(self, c): return c.profiles(c.random_fillers(), 1, str(N))", notebook)
    for notebook["N"] in (1, 150):
        assert notes(tmp_path, [notebook["Noted"]], jobs=jobs) == [str(notebook["N"])]


def test_the_numbers_of_a_class_that_was_imported_before_an_edit_do_not_outlive_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    source = "import robench\nclass Noted(robench.Attack):\n"
    source += " def craft(self, c): return c.profiles(c.random_fillers(), 1, '{}')"
    (tmp_path / "edited_later.py").write_text(source.format("old"))
    module = importlib.import_module("edited_later")
    (tmp_path / "edited_later.py").write_text(source.format("new"))
    assert notes(tmp_path, [module.Noted], jobs=1) == ["old"]
    assert notes(tmp_path, [importlib.reload(module).Noted], jobs=1) == ["new"]


def test_results_are_reused_while_the_author_vouches_for_the_code(tmp_path):
    def versioned(version, note):
        class Noted(Attack):
            code_version = version

            def craft(self, context):
                return context.profiles(context.random_fillers(), 1, note)

        return notes(tmp_path, [Noted], jobs=1)

    assert [versioned("1", "a"), versioned("1", "b"), versioned("2", "c")] == [["a"], ["a"], ["c"]]


class Meddles(RandomAttack):
    def craft(self, context):
        torch.set_autocast_enabled("cpu", True)
        torch.set_default_dtype(torch.float64)
        os.chdir("elsewhere")
        return super().craft(context)


class Patches(RandomAttack):
    def craft(self, context):
        torch.optim.Adam.step = lambda self: None
        return super().craft(context)


@pytest.mark.parametrize(("meddler", "jobs"), [(Meddles, 1), (Patches, None)])
def test_a_plugin_changes_no_other_cell_and_not_the_output_folder(tmp_path, monkeypatch, meddler, jobs):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch.optim.Adam, "step", torch.optim.Adam.step)
    (tmp_path / "elsewhere").mkdir()
    suite = SUITE | {"recommenders": [{"name": "mult-vae", "epochs": 3}], "seeds": [0, 1]}
    expected = robench.run(suite | {"attacks": ["random"]}, "alone", jobs=1)
    results = robench.run(suite | {"attacks": [meddler]}, "out", jobs=jobs)
    assert [record.metrics for record in results.records] == [record.metrics for record in expected.records]
    assert (tmp_path / "out/results.csv").exists()
