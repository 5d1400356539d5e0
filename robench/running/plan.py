"""Expanding a suite into cells, and each cell into the tasks that fill it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from robench import registry
from robench.contracts.attack import Attack
from robench.contracts.certifier import Certifier
from robench.contracts.defense import Defense
from robench.contracts.recommender import Recommender
from robench.contracts.source import DataSource
from robench.data.dataset import Dataset
from robench.protocol.scenario import Scenario
from robench.protocol.threat import Threat
from robench.results import Record
from robench.running.cells import AttackedCell, Cell, CertifiedCell, CleanCell, SkippedCell
from robench.running.code import code_digest
from robench.running.store import Store
from robench.running.tasks import Certify, Craft, Evaluate, Vote
from robench.suites.methods import Choice
from robench.suites.suite import Suite
from robench.suites.sweeps import Variant
from robench.training.trainer import GradientRecommender

MAX_CELLS = 200_000
CHUNKS_OF_VOTES, SMALLEST_CHUNK = 32, 50
CLEAN_THREAT_KEYS = ("threat.targets", "threat.band")
BUDGET_KEYS = ("threat.power", "threat.fake_users")  # these have columns of their own


@dataclass(frozen=True)
class Plan:
    datasets: list[tuple[Choice[DataSource], Dataset]]
    cells: list[Cell]


def make_plan(suite: Suite, store: Store) -> Plan:
    """Load the data and check the suite against it. No method is trained."""
    per_recommender = (len(suite.attacks) * len(suite.threats) + 1) * (len(suite.defenses) + 1) + len(suite.certifiers)
    scenarios = len(suite.datasets) * len(suite.splits) * len(suite.heading.seeds)
    if (count := scenarios * len(suite.recommenders) * per_recommender) > MAX_CELLS:
        raise suite.place.error(f"the suite has {count:,} cells, and the limit is {MAX_CELLS:,}: split it up")
    datasets = [(source, _load(source, suite)) for source in suite.datasets]
    cells: list[Cell] = []
    code = code_digest()
    for (source, dataset), split, seed in product(datasets, suite.splits, suite.heading.seeds):
        scenario = Scenario(dataset, seed, split.value, suite.cutoffs)
        if seed == suite.heading.seeds[0]:
            _check_protocol(scenario, suite, source.label)
        for recommender in suite.recommenders:
            swept = source.swept | split.swept | recommender.swept
            record = Record(dataset=source.label, recommender=recommender.label, seed=seed, swept=swept)
            row = _Row(suite, scenario, code, recommender, record)
            cells += [*row.clean_cells(), *row.attacked_cells(), *row.certified_cells(store)]
    return Plan(datasets, cells)


def _load(source: Choice[DataSource], suite: Suite) -> Dataset:
    with source.called():
        dataset = source.value.load()
    if not isinstance(dataset, Dataset):
        raise source.place.error(f"load returned {type(dataset).__name__}, not a Dataset")
    for choice in (*suite.recommenders, *suite.attacks, *suite.defenses, *suite.certifiers):
        with choice.called(f"on {source.label}, "):
            choice.value.check(dataset)
    return dataset


def _check_protocol(scenario: Scenario, suite: Suite, label: str) -> None:
    with (suite.place / "split").blamed(f"on {label}, "):
        train = scenario.split.apply(scenario.dataset, scenario.seed).train
    with (suite.place / "threat").blamed(f"on {label}, "):
        for threat in suite.threats:
            threat.value.check_size(*train.shape)
        for threat in _distinct_targets(suite):
            threat.value.choose_targets(scenario.dataset, train, scenario.seed)


def _distinct_targets(suite: Suite) -> list[Variant[Threat]]:
    """The threats, as far as they matter without an attack."""
    return list(
        {
            (threat.value.targets, threat.value.band): Variant(
                threat.value, {key: value for key, value in threat.swept.items() if key in CLEAN_THREAT_KEYS}
            )
            for threat in suite.threats
        }.values()
    )


@dataclass(frozen=True)
class _Row:
    """The cells of one recommender in one scenario."""

    suite: Suite
    scenario: Scenario
    code: str
    recommender: Choice[Recommender]
    record: Record

    def clean_cells(self) -> Iterator[Cell]:
        trivial = {"ndcg": "most-popular"}
        if self.recommender.value.predicts_ratings:
            trivial["rmse"] = "item-mean"
        for threat, defense in product(_distinct_targets(self.suite), [None, *self.suite.defenses]):
            task = Evaluate(
                self.scenario, self.code, self.recommender.value, threat.value, defense.value if defense else None
            )
            baselines = {
                metric: replace(task, recommender=registry.method_class("recommender", name)(), defense=None)  # type: ignore[arg-type]
                for metric, name in trivial.items()
            }
            yield self._or_skipped(CleanCell(self.record, task, baselines), threat, defense=defense)

    def attacked_cells(self) -> Iterator[Cell]:
        victim, n_users = self.recommender.value, self.scenario.dataset.ratings.n_users
        for attack, threat, defense in product(self.suite.attacks, self.suite.threats, [None, *self.suite.defenses]):
            if not (n_fakes := threat.value.n_fakes(n_users)):
                continue
            shield = defense.value if defense else None
            with attack.called():
                studied = victim if attack.value.studies(victim) else None
                evaded = shield if shield and attack.value.adapts_to(shield) else None
            craft = Craft(self.scenario, self.code, attack.value, threat.value, studied, evaded)
            power = threat.value.power if threat.value.fake_users is None else float(f"{n_fakes / n_users:.6g}")
            record = self.record.model_copy(update={"power": power, "fake_users": n_fakes})
            cell = AttackedCell(record, craft, Evaluate(self.scenario, self.code, victim, threat.value, shield))
            yield self._or_skipped(cell, threat, attack, defense)

    def certified_cells(self, store: Store) -> Iterator[Cell]:
        known: dict[str, set[range]] = {}
        # Fewest models first, so that larger ensembles build on their chunks.
        for certifier in sorted(self.suite.certifiers, key=lambda choice: choice.value.models):
            with certifier.called():
                ballot = certifier.value.ballot()
            whole = Vote(self.scenario, self.code, self.recommender.value, ballot, range(certifier.value.models))
            if whole.series not in known:
                known[whole.series] = {range(*map(int, key.split("-")[1:])) for key in store.keys(whole.series)}
            chunks = tuple(replace(whole, models=part) for part in _cover(whole.models, known[whole.series]))
            for threat in _distinct_targets(self.suite):
                task = Certify(self.scenario, self.code, certifier.value, threat.value, chunks)
                yield self._or_skipped(CertifiedCell(self.record, task), threat, certifier=certifier)

    def _or_skipped(
        self,
        cell: Cell,
        threat: Variant[Threat],
        attack: Choice[Attack] | None = None,
        defense: Choice[Defense] | None = None,
        certifier: Choice[Certifier] | None = None,
    ) -> Cell:
        named = {"attack": attack, "defense": defense, "certifier": certifier}
        choices: dict[str, Choice[Any]] = {kind: choice for kind, choice in named.items() if choice}
        swept = self.record.swept | {key: value for key, value in threat.swept.items() if key not in BUDGET_KEYS}
        for choice in choices.values():
            swept |= choice.swept
        fields: dict[str, Any] = {kind: choice.label for kind, choice in choices.items()} | {"swept": swept}
        if reason := self._why_not([self.recommender, *choices.values()], threat.value):
            return SkippedCell(cell.record.model_copy(update=fields | {"status": "skipped", "reason": reason}))
        return replace(cell, record=cell.record.model_copy(update=fields))

    def _why_not(self, choices: list[Choice[Any]], threat: Threat) -> str | None:
        trainable = isinstance(self.recommender.value, GradientRecommender)
        for choice in choices:
            method = choice.value
            if method.needs_ratings and self.scenario.dataset.ratings.scale.implicit:
                return f"{choice.label} needs ratings of more than one value, and this log has only interactions"
            if isinstance(method, Attack) and threat.goal not in method.goals:
                return f"{choice.label} cannot pursue the goal '{threat.goal}'"
            if isinstance(method, Defense) and method.needs_gradients and not trainable:
                return f"{choice.label} changes gradient training, which {self.recommender.label} does not use"
        return None


def _cover(models: range, known: set[range]) -> Iterator[range]:
    """Consecutive chunks that make up ``models``. Known ones are reused, and new ones become known."""
    step = max(SMALLEST_CHUNK, -(-len(models) // CHUNKS_OF_VOTES))
    start = 0
    while start < models.stop:
        stops = [chunk.stop for chunk in known if chunk.start == start and chunk.stop <= models.stop]
        chunk = range(start, max(stops, default=min(start + step, models.stop)))
        known.add(chunk)
        yield chunk
        start = chunk.stop
