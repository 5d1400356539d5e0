"""Comparing systems by the price of an attack, paired by target."""

import math
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from robench.analysis.boards import Board, Key, certified_systems
from robench.analysis.sources import mean_of
from robench.analysis.statistics import ENOUGH_TRIALS, Standing, estimate, places
from robench.analysis.victims import Victim, list_accuracy
from robench.results import NONE, Record

KEPT_COVERAGE = 0.5  # of the undefended recommender's
RUNGS_PER_DOUBLING = 2


class Ratio(NamedTuple):
    """A geometric mean with its 95% interval."""

    mean: float
    low: float | None = None
    high: float | None = None


class Floor(NamedTuple):
    price: float
    holds_for: str


def geometric(logs: list[float]) -> Ratio:
    mean, margin = estimate(logs)
    return Ratio(*map(math.exp, [mean] if margin is None else [mean, mean - margin, mean + margin]))


@dataclass(frozen=True, eq=False)
class Prices:
    """A trial is one set of targets under one seed. A system is a key with a recommender and a defense."""

    board: Board
    required: Sequence[tuple[int, int]] = ()  # the trials, where a protocol fixes them

    @property
    def top(self) -> int:
        return self.board.settings["threat"]["price"]["top"]

    @cached_property
    def trials(self) -> list[tuple[int, int]]:
        """Those of some system, chosen so that the most prices can be compared."""
        owned = [frozenset(records) for records in self.board.prices.values()]
        full = [trials for trials in owned if len(trials) >= ENOUGH_TRIALS] or owned
        return list(self.required) or sorted(
            max(full, key=lambda trials: len(trials) * sum(trials <= other for other in owned))
        )

    @cached_property
    def problems(self) -> dict[Key, str]:
        """Why a system has no price."""
        found = {}
        for system, records in self.board.prices.items():
            if not records.keys() >= set(self.trials):
                found[system] = "it was not run on all of these targets"
            elif bad := next((records[at] for at in self.trials if records[at].status != "ok"), None):
                found[system] = f"{bad.status}: {bad.reason}"
        return found

    @cached_property
    def records(self) -> dict[Key, list[Record]]:
        priced = {system: records for system, records in self.board.prices.items() if system not in self.problems}
        return {system: [records[trial] for trial in self.trials] for system, records in priced.items()}

    @cached_property
    def logs(self) -> dict[Key, list[float]]:
        return {system: [math.log(each.fake_users) for each in records] for system, records in self.records.items()}

    def unreached(self, system: Key) -> int:
        """In how many trials the price is only a lower bound."""
        return sum(not record.metrics[f"price_reached@{self.top}"] for record in self.records[system])

    @cached_property
    def flags(self) -> dict[Key, str]:
        """Why a system that has a price is not ranked."""
        return {system: reason for system in self.records if (reason := self._flag(system))}

    @cached_property
    def standings(self) -> dict[Key, Standing]:
        """The dearest first. Nothing beats a system whose price may be higher than it is known to be."""
        ranked = {system: logs for system, logs in self.logs.items() if system not in self.flags}
        return places(ranked, floors=[system for system in ranked if self.unreached(system)])

    @cached_property
    def reference(self) -> Key | None:
        """The cheapest system whose price is known."""
        known = [system for system in self.standings or self.logs if not self.unreached(system)]
        return min(known, key=lambda system: fmean(self.logs[system]), default=None)

    @cached_property
    def undefended(self) -> dict[Key, Key]:
        """For each defended system, its recommender alone, if the price of that is known."""
        plain = {system: system._replace(defense=NONE) for system in self.records if system.defense != NONE}
        return {system: alone for system, alone in plain.items() if alone in self.records and not self.unreached(alone)}

    def ratio(self, system: Key, reference: Key) -> Ratio:
        return geometric([own - other for own, other in zip(self.logs[system], self.logs[reference], strict=True)])

    def floor(self, system: Key) -> Floor | None:
        """The highest certified price for the same targets."""
        board, metric, seeds = self.board, f"certified_price@{self.top}", sorted({seed for seed, _ in self.trials})
        found = [
            Floor(mean_of(metric, values), records[seeds[0]].note)
            for key, records in board.cells.items()
            if (values := board.values(key, metric, seeds)) and system in certified_systems(board, key)
        ]
        return max(found, default=None)

    def cheapest_attack(self, system: Key) -> str:
        return Counter(record.attack for record in self.records[system]).most_common(1)[0][0]

    def usual_winner(self, system: Key) -> str:
        """What the cheapest attack's notes most often open with, such as a member of a battery."""
        notes = (each.note for each in self.records[system] if each.attack == self.cheapest_attack(system))
        return Counter(re.split("[,;]", note)[0] for note in notes).most_common(1)[0][0]

    def attacks(self, system: Key) -> set[str]:
        return {attack for record in self.records[system] for attack in record.tried}

    def curve(self, system: Key) -> dict[float, float]:
        """The mean hit ratio by budget, over the tries of each trial's cheapest attack that lie near one another."""
        rungs = defaultdict(list)
        for record in self.records[system]:
            for budget, hits in record.tried[record.attack].items():
                if budget:
                    rungs[round(RUNGS_PER_DOUBLING * math.log2(budget))].append((math.log(budget), hits))
        means = (map(fmean, zip(*rungs[rung], strict=True)) for rung in sorted(rungs))
        return {math.exp(log): hits for log, hits in means}

    def _flag(self, system: Key) -> str:
        victim = Victim(self.board, system.recommender)
        if reason := victim.flag or (system.defense != NONE and victim.defense_flag(system.defense)):
            return reason
        if operator.eq(*list_accuracy(self.board, system)):
            return "it is the baseline, and gives everyone the same list"
        seeds = sorted({seed for seed, _ in self.trials})
        own, plain = (self.board.values(key, f"coverage@{self.top}", seeds) for key in (system, victim.clean))
        if own and plain and fmean(own) < KEPT_COVERAGE * fmean(plain):
            return f"it gives up most of the coverage: {fmean(own):.3f}, against {fmean(plain):.3f}"
        return ""
