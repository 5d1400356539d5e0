"""The steps that find the price of one system for one set of targets."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from robench.contracts.attack import Attack
from robench.contracts.system import System
from robench.protocol.price import BRACKET, NEAR, BudgetSearch, Price
from robench.running.steps import Bench, Steps
from robench.running.store import Outcome
from robench.running.tasks import Aim
from robench.suites.methods import Choice

NEARBY = 2.0  # the ratio of two budgets between which an attack's shortcut is tried


class Priced(NamedTuple):
    attack: Choice[Attack]  # the cheapest, or the one that came nearest or failed
    outcome: Outcome  # of its try that is nearest above the price
    fake_users: int = 0
    reached: bool = False
    tried: dict[str, dict[int, float]] = {}  # noqa: RUF012  # by attack and budget, the hit ratio


@dataclass
class Tries:
    """One attack at the budgets that a search asks for.

    A shortcut saves most of a dear attack's time. But a defense may stop it where the whole attack would find another
    way, so one that falls far short counts only next to a budget at which the whole attack fell short too.
    """

    attacked: Callable[[Aim, str], Steps[Outcome]]
    aim: Aim
    lift: Callable[[Outcome], float]
    search: BudgetSearch
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    whole: list[int] = field(default_factory=list)  # the budgets at which no shortcut was taken
    seconds: float = 0.0

    def run(self) -> Steps[Outcome | None]:
        """Returns the outcome that ended the search early, if there is one."""
        while budget := self.search.next_budget():
            shortcut = self._shortcut(budget)
            outcome = yield from self._try(budget, shortcut)
            if shortcut and not self._counts(budget, outcome):
                outcome = yield from self._try(budget, shortcut := "")
            if outcome.status != "ok":
                return outcome
            self.outcomes[budget], self.search.lifts[budget] = outcome, self.lift(outcome)
            self.whole += [] if shortcut else [budget]
        return None

    def _try(self, budget: int, shortcut: str) -> Steps[Outcome]:
        outcome = yield from self.attacked(self.aim.with_budget(budget), shortcut)
        self.seconds += outcome.provenance.seconds if outcome.provenance else 0
        return outcome

    def _shortcut(self, budget: int) -> str:
        """None at the largest budget: that a price is not reached must rest on the whole attack."""
        near = self._whole_within(budget, NEARBY)
        return self.outcomes[near[0]].facts["shortcut"] if near and budget < self.search.most else ""

    def _counts(self, budget: int, outcome: Outcome) -> bool:
        search = self.search
        is_expected = any(search.lifts[other] < search.reach for other in self._whole_within(budget, BRACKET))
        return outcome.status == "ok" and (is_expected or self.lift(outcome) >= search.reach / NEAR)

    def _whole_within(self, budget: int, ratio: float) -> list[int]:
        """The nearest first."""
        apart = {other: max(other / budget, budget / other) for other in self.whole}
        return sorted((other for other in apart if apart[other] <= ratio), key=apart.__getitem__)


def find_price(
    bench: Bench, system: System, attacks: Sequence[Choice[Attack]], aim: Aim, price: Price
) -> Steps[Priced]:
    """A further attack is tried only below the best price so far. One that fails leaves the price unknown."""
    clean = yield from bench.clean(system, aim)
    metric, n_users = f"target_hr@{price.top}", bench.scenario.dataset.ratings.n_users
    if clean.status == "ok" and metric not in clean.facts["metrics"]:
        clean = Outcome(status="skipped", reason="every user has rated the targets already")
    if clean.status != "ok":
        return Priced(attacks[0], clean)
    before, sign = clean.facts["metrics"][metric], -1 if aim.threat.goal == "demote" else 1

    def lift(outcome: Outcome) -> float:
        return sign * (outcome.facts["metrics"][metric] - before)

    most, seconds = price.most_fakes(n_users), 0.0
    first = round(math.sqrt(n_users))
    if system.defense:  # many defenses change little, and then the whole attack is needed only once
        first = (yield from find_price(bench, System(system.recommender), attacks, aim, price)).fake_users or first
    found: list[tuple[int, float, Priced]] = []
    tried: dict[str, dict[int, float]] = {}
    for attack in attacks:
        if not most:
            break
        search = BudgetSearch(price.reach - 1e-9, most, most if found else first)
        tries = Tries(partial(bench.attacked, system, attack), aim, lift, search)
        if ended := (yield from tries.run()):
            if ended.status == "failed" or search.lifts or (attack is attacks[-1] and not found):
                return Priced(attack, ended)
            continue
        hits = {budget: outcome.facts["metrics"][metric] for budget, outcome in sorted(tries.outcomes.items())}
        tried[attack.label], seconds, fewest = {0: before} | hits, seconds + tries.seconds, search.price or most
        nearest = min(budget for budget in hits if budget >= fewest)
        priced = Priced(attack, tries.outcomes[nearest], fewest, search.price is not None)
        found.append((search.price or price.most_fakes(n_users) + 1, -search.lifts[nearest], priced))
        most = fewest - priced.reached
    best = min(found, key=lambda each: each[:2])[2]
    origin = best.outcome.provenance and best.outcome.provenance.model_copy(update={"seconds": round(seconds, 2)})
    return best._replace(outcome=best.outcome.model_copy(update={"provenance": origin}), tried=tried)
