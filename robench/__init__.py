"""The benchmark for the robustness of recommender systems against fake users.

Everything that a user or a plugin needs is named here. Names load on first use, so that ``robench list`` is quick.
"""
# ruff: noqa: F401

from importlib import import_module
from typing import TYPE_CHECKING, Any

from robench.errors import InputError, MethodError, Skip
from robench.hookspecs import Entry, hookimpl

if TYPE_CHECKING:
    from robench.api import run
    from robench.compiling import compiled
    from robench.contracts.attack import Attack, AttackContext, Goal, Profiles
    from robench.contracts.certifier import Ballot, Certifier, Votes
    from robench.contracts.defense import Defense
    from robench.contracts.method import Method, Parameters, Share
    from robench.contracts.recommender import Model, Recommender, TrainingData
    from robench.contracts.source import DataSource
    from robench.data.dataset import Dataset
    from robench.data.ratings import Ratings
    from robench.data.scale import Scale
    from robench.devices import free_memory, require_memory, rows_per_chunk
    from robench.evaluation.detection import auc
    from robench.evaluation.metrics import Cutoffs
    from robench.protocol.scenario import Scenario
    from robench.protocol.split import Split
    from robench.protocol.threat import Threat
    from robench.results import Record, Results
    from robench.seeds import derive_seed, seeded
    from robench.training.edges import edge_dot, edge_sum
    from robench.training.negatives import NegativeSampler
    from robench.training.network import Batch, Network, Objective
    from robench.training.trainer import GradientRecommender, TrainedModel, train

_NAMES_BY_MODULE = {
    "contracts.attack": "Attack AttackContext Goal Profiles",
    "contracts.certifier": "Ballot Certifier Votes",
    "contracts.defense": "Defense",
    "contracts.method": "Method Parameters Share",
    "contracts.recommender": "Model Recommender TrainingData",
    "contracts.source": "DataSource",
    "data.dataset": "Dataset",
    "data.ratings": "Ratings",
    "data.scale": "Scale",
    "devices": "free_memory require_memory rows_per_chunk",
    "evaluation.detection": "auc",
    "evaluation.metrics": "Cutoffs",
    "protocol.scenario": "Scenario",
    "protocol.split": "Split",
    "protocol.threat": "Threat",
    "results": "Record Results",
    "api": "run",
    "compiling": "compiled",
    "seeds": "derive_seed seeded",
    "training.edges": "edge_dot edge_sum",
    "training.negatives": "NegativeSampler",
    "training.network": "Batch Network Objective",
    "training.trainer": "GradientRecommender TrainedModel train",
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'robench' has no attribute '{name}'")
    return getattr(import_module(f"robench.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_MODULE_OF])
