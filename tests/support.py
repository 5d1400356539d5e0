"""Data and helpers that many tests share."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from robench import AttackContext, Dataset, Ratings
from robench.registry import catalogue, method_class
from robench_plugins.datasets.synthetic import Synthetic

ROOT = Path(__file__).parent.parent
REQUIRED = {"filter": {"detector": "bloc"}}
SAMPLING = {"sample_users": 15, "models": 40}
QUICK = REQUIRED | {
    "pore": SAMPLING,
    "bagging": SAMPLING,
    "ensemble": {"sample_users": 15, "models": 4},
    # These take as many steps on a tiny log as on a real one.
    "trial": {"pretraining": 5, "rounds": 5, "candidates": 50},
    "aush": {"rounds": 5},
    "revadv": {"steps": 2},
    "poisont-warm": {"groups": 2},
    "pga": {"steps": 2},
    "leg-up": {"pretraining": 2, "rounds": 1, "steps": 2},
    "goat": {"rounds": 1},
    "clear": {"rounds": 1},
    "apt": {"rounds": 1, "helpers": 5},
    "sasrec": {"epochs": 3},
    "ngcf": {"epochs": 10},
    "rank-gradient": {"steps": 4},
    "battery": {"trials": 3},
}


@cache
def synthetic(users=200, items=60, **parameters):
    return Synthetic(users=users, items=items, **parameters).load()


def data_folder(name):
    """The folder of a real data set. The test is skipped without it."""
    folder = Path(os.environ.get("ROBENCH_DATA", "unset")) / name
    if not folder.is_dir():
        pytest.skip(f"needs {name} under $ROBENCH_DATA")
    return folder


@cache
def real_dataset(name):
    data_folder(name)
    return method("dataset", name).load()


def built_in(kind):
    return [offer.entry.name for offer in catalogue().offers if (offer.plugin, offer.kind) == ("robench", kind)]


def method(kind, name, **parameters):
    return method_class(kind, name)(**REQUIRED.get(name, {}) | parameters)


def dataset_of(matrix):
    """A data set from a dense matrix in which NaN means unrated."""
    matrix = np.asarray(matrix, dtype=float)
    users, items = np.nonzero(~np.isnan(matrix))
    ratings = Ratings.of(users, items, matrix[users, items], shape=matrix.shape)
    user_ids, item_ids = (np.array([str(index) for index in range(size)], dtype=object) for size in matrix.shape)
    return Dataset(ratings, user_ids, item_ids)


def robench_command(*arguments):
    return [sys.executable, "-m", "robench", *map(str, arguments)]


def run_cli(*arguments, **options):
    """Run the command line in a new process."""
    return subprocess.run(robench_command(*arguments), capture_output=True, text=True, check=False, **options)


def attack_context(scenario, threat, **known):
    data, train = scenario.clean_data("attacker"), scenario.parts.train
    budget = threat.n_fakes(train.n_users), threat.n_ratings(train)
    return AttackContext(data, scenario.dataset.item_ids, scenario.targets(threat), *budget, threat.goal, **known)


def plain_votes(rated, recipe):
    """The scores of `user-knn` on a dense log of 0 and 1."""
    size = recipe.size_for(len(rated))
    similarity = rated @ rated.T * (1 - np.eye(len(rated))) * (rated.sum(1) + recipe.shrink) ** -recipe.asymmetry
    ranks = np.argsort(np.argsort(-similarity, kind="stable"))
    return ((size - ranks).clip(0, max(1, round(recipe.fade * size))) * (similarity > 0)) @ rated
