"""The pure steps that a suite expands to. Each has a content key, and needs only the outcomes of earlier steps."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import NamedTuple

import numpy as np
from scipy import sparse

from robench.contracts.attack import Attack, Known, Profiles
from robench.contracts.certifier import Ballot, Certifier, SystemCertifier, Votes
from robench.contracts.detector import Detector
from robench.contracts.recommender import Recommender
from robench.contracts.system import System
from robench.evaluation.certificates import Curve
from robench.evaluation.metrics import at_cutoffs
from robench.protocol.price import Price
from robench.protocol.scenario import Scenario
from robench.protocol.threat import Threat
from robench.rounding import rounded
from robench.running.keys import key_of, plugins_in
from robench.running.store import Outcome

DECIMALS = 6
STORED_LENGTH = 100  # lists of every length up to this are measured, so that another cut-off costs no fit


@dataclass(frozen=True, eq=False)
class Task(ABC):
    scenario: Scenario
    code: str  # the digest of robench's own

    @property
    def needs(self) -> tuple[Task, ...]:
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

    def detached(self) -> Task:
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
    return key_of(scenario.dataset.digest, scenario.seed, split, split.validation_share, scenario.tuning, scenario.draw)


class Aim(NamedTuple):
    """A threat with one of its sets of targets."""

    threat: Threat
    target_set: int = 0

    @property
    def targeting(self) -> list[object]:
        """All that the targets depend on, beside the scenario."""
        return [self.threat.targets, self.threat.band, self.target_set]

    def with_budget(self, fake_users: int) -> Aim:
        return Aim(self.threat.model_copy(update={"fake_users": fake_users}), self.target_set)

    def target_ids(self, scenario: Scenario) -> list[str]:
        return scenario.dataset.item_ids[scenario.targets(*self)].tolist()


@dataclass(frozen=True, eq=False)
class Craft(Task):
    attack: Attack
    aim: Aim
    known: Known
    shortcut: str = ""

    @property
    def step_elements(self) -> int:
        """An attack that knows a system fits it."""
        ratings, (victim, defense, _) = self.scenario.dataset.ratings, self.known
        return max(self.attack.step_elements(ratings), System(victim, defense).step_elements(ratings) if victim else 0)

    def inputs(self) -> list[object]:
        threat = self.aim.threat
        budget = threat.n_fakes(self.scenario.dataset.ratings.n_users), threat.profile_size
        targeting = threat.goal != "degrade" and self.aim.targeting
        return [
            self.attack,
            self.known,
            budget,
            threat.goal,
            targeting,
            self.known.defense and threat.tau,
            self.shortcut,
        ]

    def compute(self, scenario: Scenario, needed: list[Outcome]) -> Outcome:
        profiles = scenario.craft_knowing(self.attack, self.aim.threat, self.known, self.aim.target_set, self.shortcut)
        arrays = {name: array for name, array in vars(profiles).items() if isinstance(array, np.ndarray)}
        digest = hashlib.sha256(repr((profiles.items.shape, profiles.ordered)).encode())
        for array in arrays.values():
            digest.update(array.tobytes())
        facts = {"note": profiles.note, "ordered": profiles.ordered, "shortcut": profiles.shortcut}
        return Outcome(facts=facts | {"digest": digest.hexdigest()}, arrays=arrays)


@dataclass(frozen=True, eq=False)
class Evaluate(Task):
    """One fit of a system, or one look by a detector. Without an attack it serves several aims."""

    subject: System | Detector
    aims: tuple[Aim, ...]
    craft: Craft | None = None
    profiles: str = ""  # their digest, so that equal profiles are evaluated once, whoever made them and when

    @property
    def needs(self) -> tuple[Task, ...]:
        return (self.craft,) if self.craft else ()

    def detached(self) -> Task:
        return replace(self, craft=None)

    @property
    def step_elements(self) -> int:
        return self.subject.step_elements(self.scenario.dataset.ratings) if isinstance(self.subject, System) else 0

    @property
    def longer_lists(self) -> list[int]:
        return [length for length in self.scenario.cutoffs.lengths if length > STORED_LENGTH]

    def inputs(self) -> list[object]:
        poison = self.profiles and (self.profiles, self.aims[0].threat.tau, self.aims[0].threat.timing)
        return [self.subject, poison, [aim.targeting for aim in self.aims], self.longer_lists]

    def compute(self, scenario: Scenario, needed: list[Outcome]) -> Outcome:
        profiles, threat = profiles_in(needed[0]) if needed else None, self.aims[0].threat
        if isinstance(self.subject, System):
            target_sets = [scenario.targets(*aim) for aim in self.aims]
            lengths = [*range(1, STORED_LENGTH + 1), *self.longer_lists]
            found = scenario.measure(self.subject, scenario.poisoned(profiles, threat), target_sets, lengths)
        else:
            found = scenario.detect(self.subject, threat, profiles)
        targets = [aim.target_ids(scenario) for aim in self.aims]
        return Outcome(
            facts={"detection": found.detection, "anomaly": found.anomaly, "targets": targets},
            curves={name: curve.round(DECIMALS).astype(np.float32) for name, curve in found.curves.items()},
            # Who looks suspicious is worth keeping only for the log as it really is.
            arrays={} if profiles or found.suspicion is None else {"suspicion": found.suspicion},
        )

    def read(self, outcome: Outcome, aim: Aim) -> Outcome:
        """Its outcome for one aim, with the facts of a record."""
        if outcome.status != "ok":
            return outcome
        at = [own.targeting for own in self.aims].index(aim.targeting)
        metrics = at_cutoffs(outcome.curves, self.scenario.cutoffs, at) if outcome.curves else {}
        facts = {"metrics": _rounded(metrics | outcome.facts["detection"]), "targets": outcome.facts["targets"][at]}
        return outcome.model_copy(update={"facts": outcome.facts | facts})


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
    aim: Aim
    price: Price | None
    chunks: tuple[Vote, ...]

    @property
    def needs(self) -> tuple[Task, ...]:
        return self.chunks

    def inputs(self) -> list[object]:
        return [self.certifier, self.chunks[0].inputs(), self.aim.targeting, self.aim.threat.goal, self.price]

    def gather(self, outcomes: Iterator[Outcome]) -> list[Outcome]:
        """One running total, as the chunks overlap and together are many times its size."""
        return [_outcome(reduce(add, (_votes(chunk, self.scenario.dataset.ratings.shape) for chunk in outcomes)))]

    def compute(self, scenario: Scenario, needed: list[Outcome]) -> Outcome:
        votes = _votes(needed[0], scenario.dataset.ratings.shape)
        return _certified(scenario.certify(self.certifier, votes, *self.aim, self.price), self, scenario)


@dataclass(frozen=True, eq=False)
class CertifySystem(Task):
    certifier: SystemCertifier
    aim: Aim
    price: Price | None
    system: System
    plain: dict[str, float]  # the metrics of its clean run

    def inputs(self) -> list[object]:
        return [self.certifier, self.system, self.aim.targeting, self.aim.threat.goal, self.price, self.plain]

    def compute(self, scenario: Scenario, needed: list[Outcome]) -> Outcome:
        curve = scenario.certify_system(self.certifier, self.system, *self.aim, self.price, self.plain)
        return _certified(curve, self, scenario)


def _certified(curve: Curve, task: Certify | CertifySystem, scenario: Scenario) -> Outcome:
    facts = {"targets": task.aim.target_ids(scenario), "note": task.certifier.holds_for}
    return Outcome(facts={"curve": {str(e): _rounded(values) for e, values in sorted(curve.items())}, **facts})


def profiles_in(crafted: Outcome) -> Profiles:
    arrays, facts = crafted.arrays, crafted.facts
    return Profiles(arrays["items"], arrays["values"], facts["note"], facts["ordered"], arrays.get("times"))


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
    return {name: rounded(name, value, DECIMALS) for name, value in metrics.items()}
