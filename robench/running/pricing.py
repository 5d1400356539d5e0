"""The steps that find the price of one system for one set of targets."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from robench.contracts.attack import Attack
from robench.contracts.system import System
from robench.protocol.price import BudgetSearch, Price
from robench.running.steps import Bench, Steps
from robench.running.store import Outcome
from robench.running.tasks import Aim
from robench.suites.methods import Choice


class Priced(NamedTuple):
    attack: Choice[Attack]  # the cheapest, or the one that came nearest or failed
    outcome: Outcome  # of its try that is nearest above the price
    fake_users: int = 0
    reached: bool = False
    tried: dict[str, dict[int, float]] = {}  # noqa: RUF012  # by attack and budget, the hit ratio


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
    most, seconds = price.most_fakes(n_users), 0.0
    found: list[tuple[int, float, Priced]] = []
    tried: dict[str, dict[int, float]] = {}
    for attack in attacks:
        first = most if found else round(math.sqrt(n_users))
        search, outcomes = BudgetSearch(price.reach - 1e-9, most, first), {}
        while most and (budget := search.next_budget()):
            outcome = outcomes[budget] = yield from bench.attacked(system, attack, aim.with_budget(budget))
            if outcome.status != "ok":
                break
            search.lifts[budget] = sign * (hits := outcome.facts["metrics"][metric]) - sign * before
            tried.setdefault(attack.label, {0: before})[budget] = hits
            seconds += outcome.provenance.seconds if outcome.provenance else 0
        else:
            if outcomes:
                fewest = search.price or most
                nearest = min(budget for budget in outcomes if budget >= fewest)
                priced = Priced(attack, outcomes[nearest], fewest, search.price is not None)
                found.append((search.price or price.most_fakes(n_users) + 1, -search.lifts[nearest], priced))
                most = fewest - priced.reached
            continue
        if outcome.status == "failed" or search.lifts or (attack is attacks[-1] and not found):
            return Priced(attack, outcome)
    best = min(found, key=lambda each: each[:2])[2]
    origin = best.outcome.provenance and best.outcome.provenance.model_copy(update={"seconds": round(seconds, 2)})
    curves = {label: dict(sorted(curve.items())) for label, curve in tried.items()}
    return best._replace(outcome=best.outcome.model_copy(update={"provenance": origin}), tried=curves)
