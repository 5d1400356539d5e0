"""The cells of a suite's matrix. Each asks for its tasks step by step, and turns their outcomes into records."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

from robench.results import Record
from robench.running.schedule import Steps
from robench.running.store import Outcome
from robench.running.tasks import Certify, Craft, Evaluate


@dataclass(frozen=True, eq=False)
class Cell(ABC):
    record: Record  # still without values

    @abstractmethod
    def steps(self) -> Steps[list[Record]]: ...

    def _filled(self, outcome: Outcome, **fields: Any) -> Record:
        state = {"status": outcome.status, "reason": outcome.reason, "provenance": outcome.provenance}
        facts = {name: value for name, value in outcome.facts.items() if name in Record.model_fields}
        return self.record.model_copy(update=facts | state | fields)


class SkippedCell(Cell):
    def steps(self) -> Steps[list[Record]]:
        yield []
        return [self.record]


@dataclass(frozen=True, eq=False)
class CleanCell(Cell):
    evaluate: Evaluate
    baselines: dict[str, Evaluate]  # by the start of a metric's name

    def steps(self) -> Steps[list[Record]]:
        outcome, *trivial = yield [self.evaluate, *self.baselines.values()]
        baseline = {
            name: value
            for metric, each in zip(self.baselines, trivial, strict=True)
            for name, value in each.facts.get("metrics", {}).items()
            if name.startswith(metric)
        }
        return [self._filled(outcome, baseline=baseline)]


@dataclass(frozen=True, eq=False)
class AttackedCell(Cell):
    craft: Craft
    evaluate: Evaluate  # still without profiles

    def steps(self) -> Steps[list[Record]]:
        (crafted,) = yield [self.craft]
        if crafted.status != "ok":
            return [self._filled(crafted)]
        (outcome,) = yield [replace(self.evaluate, craft=self.craft, profiles=crafted.facts["digest"])]
        return [self._filled(outcome, note=crafted.facts["note"])]


@dataclass(frozen=True, eq=False)
class CertifiedCell(Cell):
    certify: Certify

    def steps(self) -> Steps[list[Record]]:
        """One record for each number of fake users."""
        (outcome,) = yield [self.certify]
        curve = outcome.facts.get("curve", {}).items()
        return [self._filled(outcome, fake_users=int(e), metrics=values) for e, values in curve] or [
            self._filled(outcome)
        ]
