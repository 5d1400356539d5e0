"""The pure steps that a suite expands to. Each has a content key, and needs only the outcomes of earlier steps."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add

import numpy as np
from scipy import sparse

from robench.contracts.attack import Attack, Profiles
from robench.contracts.certifier import Ballot, Certifier, Votes
from robench.contracts.defense import Defense
from robench.contracts.recommender import Recommender
from robench.protocol.scenario import Scenario
from robench.protocol.threat import Threat
from robench.running.keys import key_of, plugins_in
from robench.running.store import Outcome

DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Task(ABC):
    scenario: Scenario
    code: str  # the digest of robench's own

    @property
    def needs(self) -> tuple["Task", ...]:
        return ()

    @cached_property
    def key(self) -> str:
        return self.fresh_key()

    def fresh_key(self) -> str:
        return key_of(type(self).__name__, self.code, scenario_key(self.scenario), *self.inputs())

    @property
    def plugins(self) -> frozenset[type]:
        return frozenset(plugins_in(self.inputs()))

    @property
    def step_elements(self) -> int:
        return 0

    def detached(self) -> "Task":
        """As it is sent to a worker, which must load no plugin that only an earlier task used."""
        return self

    def gather(self, outcomes: Iterator[Outcome]) -> list[Outcome]:
        """What ``compute`` is given, from the outcomes of ``needs`` as they are read one by one."""
        return list(outcomes)

    @abstractmethod
    def inputs(self) -> list[object]:
        """All that the outcome depends on, beside the scenario."""

    @abstractmethod
    def compute(self, scenario: Scenario, needed: list[Outcome]) -> Outcome:
        """Work on ``scenario``, an equal of the task's own that may have been split already."""


def scenario_key(scenario: Scenario) -> str:
    split = scenario.split
    return key_of(scenario.dataset.digest, scenario.seed, split, split.validation_share)


@dataclass(frozen=True, eq=False)
class Craft(Task):
    attack: Attack
    threat: Threat
    victim: Recommender | None
    defense: Defense | None

    @property
    def step_elements(self) -> int:
        return self.attack.step_elements(self.scenario.dataset.ratings)

    def inputs(self) -> list[object]:
        threat = self.threat
        budget = threat.n_fakes(self.scenario.dataset.ratings.n_users), threat.profile_size
        return [self.attack, self.victim, self.defense, budget, threat.goal, threat.targets, threat.band]

    def compute(self, scenario: Scenario, needed: list[Outcome]) -> Outcome:
        profiles = scenario.craft(self.attack, self.threat, self.victim, self.defense)
        arrays = {"items": profiles.items, "values": profiles.values}
        digest = hashlib.sha256(
            repr(profiles.items.shape).encode() + b"".join(map(np.ndarray.tobytes, arrays.values()))
        ).hexdigest()
        return Outcome(facts={"note": profiles.note, "digest": digest}, arrays=arrays)


@dataclass(frozen=True, eq=False)
class Evaluate(Task):
    recommender: Recommender
    threat: Threat
    defense: Defense | None = None
    craft: Craft | None = None
    profiles: str = ""  # their digest, so that equal profiles are evaluated once, whoever made them and when

    @property
    def needs(self) -> tuple[Task, ...]:
        return (self.craft,) if self.craft else ()

    def detached(self) -> Task:
        return replace(self, craft=None)

    @property
    def step_elements(self) -> int:
        ratings = self.scenario.dataset.ratings
        return (
            self.defense.step_elements(self.recommender, ratings)
            if self.defense
            else self.recommender.step_elements(ratings)
        )

    def inputs(self) -> list[object]:
        poison = self.profiles and (self.profiles, self.threat.tau)
        return [self.recommender, self.defense, poison, self.threat.targets, self.threat.band, self.scenario.cutoffs]

    def compute(self, scenario: Scenario, needed: list[Outcome]) -> Outcome:
        profiles = _profiles(needed[0]) if needed else None
        evaluation = scenario.evaluate(self.recommender, self.threat, profiles, self.defense)
        facts = {
            "metrics": _rounded(evaluation.metrics),
            "anomaly": evaluation.anomaly,
            "targets": _target_ids(scenario, self.threat),
        }
        # Who looks suspicious is worth keeping only for the log as it really is.
        suspicion = None if profiles else evaluation.suspicion
        return Outcome(facts=facts, arrays={} if suspicion is None else {"suspicion": suspicion})


@dataclass(frozen=True, eq=False)
class Vote(Task):
    recommender: Recommender
    ballot: Ballot
    models: range

    @property
    def series(self) -> str:
        """What all chunks of these votes share. Their keys start with it, so stored ones can be found."""
        return super().fresh_key()

    def fresh_key(self) -> str:
        return f"{self.series}-{self.models.start}-{self.models.stop}"

    def inputs(self) -> list[object]:
        return [self.recommender, self.ballot]

    def compute(self, scenario: Scenario, needed: list[Outcome]) -> Outcome:
        return _outcome(scenario.cast(self.ballot, self.recommender, self.models))


@dataclass(frozen=True, eq=False)
class Certify(Task):
    certifier: Certifier
    threat: Threat
    chunks: tuple[Vote, ...]

    @property
    def needs(self) -> tuple[Task, ...]:
        return self.chunks

    def inputs(self) -> list[object]:
        return [self.certifier, self.chunks[0].inputs(), self.threat.targets, self.threat.band]

    def gather(self, outcomes: Iterator[Outcome]) -> list[Outcome]:
        """One running total, as the chunks overlap and together are many times its size."""
        return [_outcome(reduce(add, (_votes(chunk, self.scenario.dataset.ratings.shape) for chunk in outcomes)))]

    def compute(self, scenario: Scenario, needed: list[Outcome]) -> Outcome:
        votes = _votes(needed[0], scenario.dataset.ratings.shape)
        metrics = scenario.certify(self.certifier, votes, self.threat)
        curve = {str(e): _rounded(values) for e, values in sorted(metrics.items())}
        return Outcome(facts={"curve": curve, "targets": _target_ids(scenario, self.threat)})


def _profiles(crafted: Outcome) -> Profiles:
    return Profiles(crafted.arrays["items"], crafted.arrays["values"], crafted.facts["note"])


def _outcome(votes: Votes) -> Outcome:
    counts = sparse.csr_array(votes.counts)
    arrays = {"counts": counts.data, "items": counts.indices, "starts": counts.indptr}
    appearances = {} if votes.appearances is None else {"appearances": np.asarray(votes.appearances)}
    return Outcome(facts={"models": votes.models}, arrays=arrays | appearances)


def _votes(chunk: Outcome, shape: tuple[int, int]) -> Votes:
    arrays = chunk.arrays
    counts = sparse.csr_array((arrays["counts"].astype(np.int64), arrays["items"], arrays["starts"]), shape)
    return Votes(counts, chunk.facts["models"], arrays.get("appearances"))


def _rounded(metrics: dict[str, float]) -> dict[str, float]:
    return {name: round(value, DECIMALS) for name, value in metrics.items()}


def _target_ids(scenario: Scenario, threat: Threat) -> list[str]:
    return scenario.dataset.item_ids[scenario.targets(threat)].tolist()
