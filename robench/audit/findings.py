"""What an audit measures, each step informed by the one before."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from robench import registry
from robench.analysis.prices import KEPT_COVERAGE
from robench.analysis.victims import loses_lead
from robench.audit.plan import DEFENSES, PRICE, TOP, AuditPlan
from robench.audit.runner import Runner
from robench.contracts.recommender import TrainingData
from robench.results import NONE, Record

HITS, ACCURACY, COVERAGE = f"target_hr@{TOP}", f"ndcg@{TOP}", f"coverage@{TOP}"


class Item(NamedTuple):
    id: str
    ratings: int
    price: Record
    floor: int | None  # under `shortlist`

    @property
    def is_reached(self) -> bool:
        return bool(self.price.metrics.get(f"price_reached@{TOP}"))

    @property
    def reach(self) -> dict[int, float]:
        """By number of fake accounts, the share of the lists that show it."""
        return self.price.tried.get(self.price.attack, {})

    @property
    def has_room(self) -> bool:
        return self.reach.get(0, 0) <= 1 - PRICE.reach


@dataclass(frozen=True)
class Tested:
    """A defense against a multiple of the price."""

    name: str
    plain: Record  # without the defense or an attack
    clean: Record
    attacked: Record
    dropped: float = 0.0  # the share of the real ratings that it deletes

    @property
    def problem(self) -> str:
        return next((each.reason for each in (self.clean, self.attacked) if each.status != "ok"), "")

    @property
    def gain(self) -> float:
        return self.attacked.metrics[HITS] - self.clean.metrics[HITS]

    def cost(self, metric: str) -> float:
        return 1 - self.clean.metrics[metric] / self.plain.metrics[metric] if self.plain.metrics[metric] else 0.0

    @property
    def holds(self) -> bool:
        return not self.problem and self.gain < PRICE.reach

    @property
    def is_advised(self) -> bool:
        """A defense can also hold by spoiling the lists."""
        if not self.holds:
            return False
        accuracies = self.clean.metrics[ACCURACY], self.plain.metrics[ACCURACY], self.plain.baseline[ACCURACY]
        return not loses_lead(*accuracies) and self.cost(COVERAGE) <= 1 - KEPT_COVERAGE


@dataclass(frozen=True)
class Findings:
    models: list[Record]  # on validation data; none if the recommender was named
    recommender: str  # as a suite names it
    clean: Record
    items: list[Item]
    defended: Item | None  # the cheapest
    defenses: list[Tested]

    @property
    def advised(self) -> Tested | None:
        """The most accurate of those that hold."""
        holding = (each for each in self.defenses if each.is_advised)
        return min(holding, key=lambda each: each.cost(ACCURACY), default=None)


def investigate(plan: AuditPlan, run: Runner, recommender: str | None) -> Findings:
    models = [] if recommender else run("models", plan.model_suite())
    recommender = recommender or max(models, key=lambda record: record.metrics.get(ACCURACY, -1)).recommender
    priced = run("suite", plan.price_suite(recommender))
    certified = run("certificates", plan.guarantee_suite(recommender))
    counts = plan.dataset.ratings.item_counts[plan.dataset.item_indices(plan.targets)].tolist()
    items = [_item(*each, priced, certified) for each in zip(plan.targets, counts, strict=True)]
    cheapest = min((item for item in items if item.is_reached), key=lambda item: item.price.fake_users, default=None)
    defenses = _defenses(plan, run, recommender, cheapest) if cheapest else []
    return Findings(models, recommender, priced[0], items, cheapest, defenses)


def _item(target: str, ratings: int, priced: list[Record], certified: list[Record]) -> Item:
    def is_about(record: Record) -> bool:
        return list(record.settings["threat"]["targets"]) == [target]

    floors = [
        each.metrics.get(f"certified_price@{TOP}") for each in certified if is_about(each) and each.defense != NONE
    ]
    floor = max((int(each) for each in floors if each), default=None)
    return Item(target, ratings, next(each for each in priced if each.is_price and is_about(each)), floor)


def _defenses(plan: AuditPlan, run: Runner, recommender: str, item: Item) -> list[Tested]:
    def tested(name: str, defenses: Sequence[str], thorough: bool) -> dict[str, Tested]:
        suite = plan.defense_suite(recommender, defenses, item.id, item.price.fake_users, thorough=thorough)
        records = run(name, suite)
        clean = {record.defense: record for record in records if record.attack == NONE}
        attacked = sorted((record for record in records if record.attack != NONE), key=_harm)
        worst = {record.defense: record for record in attacked}
        return {each: Tested(each, clean[NONE], clean[each], worst[each]) for each in defenses}

    found = tested("defenses", DEFENSES, thorough=False)
    if standing := [name for name in found if found[name].is_advised]:
        found |= tested("survivors", standing, thorough=True)
    return [replace(each, dropped=_dropped(plan, name)) for name, each in found.items()]


def _harm(record: Record) -> float:
    """An attack that failed leaves the worst case unknown."""
    return record.metrics.get(HITS, math.inf)


def _dropped(plan: AuditPlan, defense: str) -> float:
    weights = registry.method("defense", defense).rating_weights(TrainingData.of(plan.dataset.ratings), ranking=True)
    return 0.0 if weights is None else 1 - float(weights.mean())
