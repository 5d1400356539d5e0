"""Choosing among a method's candidates, on validation data and on seeds that are not reported."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple

from robench.contracts.attack import Attack
from robench.contracts.defense import Defense
from robench.contracts.recommender import Recommender
from robench.contracts.system import System
from robench.protocol.price import Price
from robench.running.compatibility import why_not
from robench.running.pricing import find_price
from robench.running.steps import Bench, Steps, together
from robench.running.store import Outcome
from robench.running.tasks import Aim
from robench.suites.methods import Choice
from robench.suites.suite import Suite

Metrics = dict[str, list[float]]  # by name, one value for each seed and aim


class Chosen(NamedTuple):
    system: System
    tuned: dict[str, Any]  # by keys such as "recommender.layers"


class NoWinner(Exception):
    """No candidate has a result."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome.model_copy(update={"reason": f"in tuning, {outcome.reason}"})


@dataclass(eq=False)
class Tuner:
    """It serves one data set under one split, whatever the reported seed."""

    suite: Suite
    benches: list[Bench]  # one for each of its own seeds
    known: dict[tuple[Choice[Recommender], Choice[Defense] | None], Chosen] = field(default_factory=dict)

    def choose(self, recommender: Choice[Recommender], defense: Choice[Defense] | None) -> Steps[Chosen]:
        """The recommender is chosen undefended, and then the defense for it."""
        if (recommender, defense) not in self.known:
            if defense is None:
                self.known[recommender, defense] = yield from self._most_accurate(recommender)
            else:
                undefended = yield from self.choose(recommender, None)
                self.known[recommender, defense] = yield from self._most_robust(undefended, defense)
        return self.known[recommender, defense]

    def _most_accurate(self, recommender: Choice[Recommender]) -> Steps[Chosen]:
        entrants = [Chosen(System(each.value), each.swept) for each in recommender.candidates]
        if len(entrants) < 2:
            return entrants[0] if entrants else Chosen(System(recommender.value), {})
        clean = _finished((yield from together(self._clean(each.system) for each in entrants)))
        metric = self.suite.tuning.metric or ("rmse" if recommender.value.predicts_ratings else self._ndcg)
        if not (measured := [at for at in clean if metric in clean[at]]):
            raise NoWinner(Outcome(status="skipped", reason=f"{recommender.label} has no {metric}"))
        return entrants[max(measured, key=lambda at: _goodness(metric, clean[at]))]

    def _most_robust(self, undefended: Chosen, defense: Choice[Defense]) -> Steps[Chosen]:
        """Among those that keep enough accuracy. If none does, the one that keeps the most."""
        recommender = undefended.system.recommender
        entrants = [
            Chosen(System(recommender, each.value), undefended.tuned | each.swept) for each in defense.candidates
        ]
        if len(entrants) < 2:
            return entrants[0] if entrants else Chosen(System(recommender, defense.value), undefended.tuned)
        found = yield from together(self._clean(each.system) for each in (undefended, *entrants))
        plain, clean = _finished(found[:1])[0], _finished(found[1:])
        losses = {at: self._accuracy_lost(plain, metrics) for at, metrics in clean.items()}
        allowed = [at for at, loss in losses.items() if loss <= self.suite.tuning.accuracy_loss]
        if len(allowed) < 2:
            return entrants[min(losses, key=losses.__getitem__)]
        harms = _finished(
            (yield from together(self._worst_case(entrants[at].system, undefended.system) for at in allowed))
        )
        return entrants[allowed[min(harms, key=lambda at: (harms[at], losses[allowed[at]]))]]

    @property
    def _ndcg(self) -> str:
        return f"ndcg@{min(self.suite.cutoffs.accuracy)}"

    def _accuracy_lost(self, plain: Metrics, defended: Metrics) -> float:
        """The largest share, over the lists and the predicted ratings."""
        metrics = [name for name in (self._ndcg, "rmse") if name in plain and name in defended]
        before = {name: _goodness(name, plain) for name in metrics}
        return max((before[name] - _goodness(name, defended)) / (abs(before[name]) or 1) for name in metrics)

    def _clean(self, system: System, aims: Sequence[Aim] = ()) -> Steps[Metrics | Outcome]:
        aims = aims or self.benches[0].aims[:1]
        return _metrics((yield from together(bench.clean(system, aim) for bench in self.benches for aim in aims)))

    def _worst_case(self, system: System, undefended: System) -> Steps[float | Outcome]:
        """As on the boards: the mean distance from the undefended clean run, under the worst attack and threat."""
        dataset = self.benches[0].scenario.dataset
        if self.suite.price:
            return (yield from self._cheapness(system, self.suite.price))
        distances = yield from together(
            self._distance(system, undefended, attack, [Aim(threat, at) for at in range(threat.target_sets)])
            for attack in self.suite.attacks
            for threat in (variant.value for variant in self.suite.threats)
            if threat.n_fakes(dataset.ratings.n_users) and not why_not([attack], threat, dataset)
        )
        unfinished = [distance for distance in distances if isinstance(distance, Outcome)]
        found = [distance for distance in distances if not isinstance(distance, Outcome)]
        return max(found) if found else unfinished[0] if unfinished else 0.0

    def _cheapness(self, system: System, price: Price) -> Steps[float | Outcome]:
        """Minus the mean logarithm of the prices. One that is not reached counts for a little more than its bound."""
        dataset = self.benches[0].scenario.dataset
        prices = yield from together(
            find_price(bench, system, attacks, Aim(threat, at), price)
            for threat in (variant.value for variant in self.suite.threats)
            if (attacks := [attack for attack in self.suite.attacks if not why_not([attack], threat, dataset)])
            for bench, at in product(self.benches, range(threat.target_sets))
        )
        if unfinished := [each.outcome for each in prices if not each.fake_users]:
            return unfinished[0]
        return -fmean([math.log(each.fake_users + (not each.reached)) for each in prices] or [0])

    def _distance(
        self, system: System, undefended: System, attack: Choice[Attack], aims: list[Aim]
    ) -> Steps[float | Outcome]:
        before = yield from self._clean(undefended, aims)
        after = _metrics(
            (yield from together(bench.attacked(system, attack, aim) for bench in self.benches for aim in aims))
        )
        if isinstance(before, Outcome) or isinstance(after, Outcome):
            return before if isinstance(before, Outcome) else after  # type: ignore[return-value]
        metric = self._ndcg if aims[0].threat.goal == "degrade" else f"target_hr@{min(self.suite.cutoffs.target)}"
        return fmean([abs(a - b) for a, b in zip(after.get(metric, [0]), before.get(metric, [0]), strict=True)])


def _goodness(metric: str, metrics: Metrics) -> float:
    return fmean(metrics[metric]) * (-1 if metric == "rmse" else 1)


def _metrics(outcomes: list[Outcome]) -> Metrics | Outcome:
    """Or the first outcome that has none."""
    if unfinished := [outcome for outcome in outcomes if outcome.status != "ok"]:
        return unfinished[0]
    rows = [outcome.facts["metrics"] for outcome in outcomes]
    return {name: [row[name] for row in rows if name in row] for name in rows[0]}


def _finished(results: Sequence[Any]) -> dict[int, Any]:
    """By their places, without the candidates that failed or were skipped."""
    if not (finished := {at: result for at, result in enumerate(results) if not isinstance(result, Outcome)}):
        raise NoWinner(results[0])
    return finished
