"""The cells of a suite's matrix. Each asks for its tasks step by step, and turns their outcomes into records."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

from robench.contracts.attack import Attack
from robench.contracts.certifier import Certifier
from robench.contracts.defense import Defense
from robench.contracts.detector import Detector
from robench.contracts.recommender import Recommender
from robench.contracts.system import System
from robench.evaluation.baselines import FewRatings, ItemMean, MostPopular
from robench.evaluation.metrics import Cutoffs
from robench.protocol.price import Price
from robench.results import Record
from robench.running.chunks import VoteChunks
from robench.running.pricing import find_price
from robench.running.steps import Bench, Steps, together
from robench.running.store import Outcome
from robench.running.tasks import Aim, Certify, CertifySystem, Vote
from robench.running.tuning import NoWinner, Tuner
from robench.suites.methods import Choice


@dataclass(frozen=True, eq=False)
class Cell(ABC):
    record: Record  # still without values
    bench: Bench
    aim: Aim

    def steps(self) -> Steps[list[Record]]:
        if self.record.status == "skipped":
            return [self.record]
        try:
            return (yield from self._steps())
        except NoWinner as error:
            return [self._filled(error.outcome)]

    @property
    def is_tuned(self) -> bool:
        return False

    @abstractmethod
    def _steps(self) -> Steps[list[Record]]: ...

    def _filled(self, outcome: Outcome, **fields: Any) -> Record:
        state = {"status": outcome.status, "reason": outcome.reason, "provenance": outcome.provenance}
        facts = {name: value for name, value in outcome.facts.items() if name in Record.model_fields}
        return self.record.model_copy(update=facts | state | fields)


@dataclass(frozen=True, eq=False)
class DetectorCell(Cell):
    detector: Choice[Detector]
    attack: Choice[Attack] | None

    def _steps(self) -> Steps[list[Record]]:
        outcome, trivial = yield from together(
            self.bench.attacked(each, self.attack, self.aim) if self.attack else self.bench.clean(each, self.aim)
            for each in (self.detector.value, FewRatings())
        )
        return [self._filled(outcome, baseline=trivial.facts.get("metrics", {}))]


@dataclass(frozen=True, eq=False)
class SystemCell(Cell):
    tuner: Tuner
    recommender: Choice[Recommender]
    defense: Choice[Defense] | None

    @property
    def is_tuned(self) -> bool:
        return any(choice and choice.candidates for choice in (self.recommender, self.defense))

    def _steps(self) -> Steps[list[Record]]:
        system, tuned = yield from self.tuner.choose(self.recommender, self.defense)
        records = yield from self._run(system)
        return [_as_tuned(record, tuned) for record in records]

    @abstractmethod
    def _run(self, system: System) -> Steps[list[Record]]: ...


def _as_tuned(record: Record, tuned: dict[str, Any]) -> Record:
    settings = dict(record.settings)
    for key, value in tuned.items():
        section, _, name = key.partition(".")
        settings[section] = settings[section] | {name: value}
    return record.model_copy(update={"tuned": tuned, "settings": settings})


class CleanCell(SystemCell):
    def _run(self, system: System) -> Steps[list[Record]]:
        trivial = {"ndcg": MostPopular()} | ({"rmse": ItemMean()} if system.recommender.predicts_ratings else {})
        systems = system, *map(System, trivial.values())
        outcome, *others = yield from together(self.bench.clean(each, self.aim) for each in systems)
        baseline = {
            name: value
            for metric, other in zip(trivial, others, strict=True)
            for name, value in other.facts.get("metrics", {}).items()
            if name.startswith(metric)
        }
        return [self._filled(outcome, baseline=baseline)]


@dataclass(frozen=True, eq=False)
class AttackedCell(SystemCell):
    attack: Choice[Attack]

    def _run(self, system: System) -> Steps[list[Record]]:
        return [self._filled((yield from self.bench.attacked(system, self.attack, self.aim)))]


@dataclass(frozen=True, eq=False)
class PriceCell(SystemCell):
    attacks: list[Choice[Attack]]
    price: Price

    def _run(self, system: System) -> Steps[list[Record]]:
        attack, outcome, fakes, reached, tried = yield from find_price(
            self.bench, system, self.attacks, self.aim, self.price
        )
        own = {key: value for key, value in self.record.swept.items() if not key.startswith("attack.")}
        settings = self.record.settings | {"attack": attack.settings}
        record = self._filled(outcome, attack=attack.label, swept=own | attack.swept, settings=settings, tried=tried)
        if not fakes:
            return [record]
        metrics = {f"price@{self.price.top}": float(fakes), f"price_reached@{self.price.top}": float(reached)}
        power = as_power(fakes, self.bench.scenario.dataset.ratings.n_users)
        return [record.model_copy(update={"metrics": metrics, "fake_users": fakes, "power": power})]


def as_power(fake_users: int, n_users: int) -> float:
    return float(f"{fake_users / n_users:.6g}")


@dataclass(frozen=True, eq=False)
class CertifiedCell(SystemCell):
    certifier: Choice[Any]
    price: Price | None
    chunks: VoteChunks

    def _run(self, system: System) -> Steps[list[Record]]:
        """One record for each number of fake users."""
        of_votes = isinstance(self.certifier.value, Certifier)
        outcome = yield from (self._of_votes if of_votes else self._of_system)(system)
        curve = outcome.facts.get("curve", {}).items()
        return [self._filled(outcome, fake_users=int(e), metrics=row) for e, row in curve] or [self._filled(outcome)]

    def _of_votes(self, system: System) -> Steps[Outcome]:
        scenario, code, certifier = self.bench.scenario, self.bench.code, self.certifier.value
        with self.certifier.called():
            whole = Vote(scenario, code, system.recommender, certifier.ballot(), range(certifier.models))
        chunks = tuple(replace(whole, models=part) for part in self.chunks.of(whole))
        return (yield [Certify(scenario, code, certifier, self.aim, self.price, chunks)])[0]

    def _of_system(self, system: System) -> Steps[Outcome]:
        certifier, code = self.certifier.value, self.bench.code
        scenario = replace(self.bench.scenario, cutoffs=Cutoffs.of(certifier.top))
        clean = yield from replace(self.bench, scenario=scenario).clean(system, self.aim)
        if clean.status != "ok":
            return clean
        return (yield [CertifySystem(scenario, code, certifier, self.aim, self.price, system, clean.facts["metrics"])])[
            0
        ]
