"""Expanding a suite into cells."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

from robench.contracts.source import DataSource
from robench.data.dataset import Dataset
from robench.protocol.scenario import Scenario
from robench.protocol.split import Split
from robench.protocol.threat import Threat
from robench.results import KINDS, NONE, Record, Section, threat_section
from robench.running.cells import AttackedCell, Cell, CertifiedCell, CleanCell, DetectorCell, PriceCell, as_power
from robench.running.chunks import VoteChunks
from robench.running.code import code_digest
from robench.running.compatibility import is_certifiable, why_not
from robench.running.steps import Bench
from robench.running.store import Store
from robench.running.tasks import Aim
from robench.running.tuning import Tuner
from robench.suites.methods import Choice
from robench.suites.suite import Suite
from robench.suites.sweeps import Variant

MAX_CELLS = 200_000
ThreatAndSet = tuple[Variant[Threat], int]


@dataclass(frozen=True)
class Plan:
    datasets: list[tuple[Choice[DataSource], Dataset]]
    cells: list[Cell]


def make_plan(suite: Suite, store: Store, draw: int = 0) -> Plan:
    """Load the data and check the suite against it. No method is trained."""
    _check_size(suite)
    datasets = [(source, _load(source, suite)) for source in suite.datasets]
    cells = [
        cell
        for (source, dataset), split in product(datasets, suite.splits)
        for cell in _Matrix(suite, source, dataset, split, VoteChunks(store), draw).cells()
    ]
    return Plan(datasets, cells)


def _check_size(suite: Suite) -> None:
    def entrants(choices: list[Choice[Any]]) -> int:
        return sum(1 + len(choice.candidates) for choice in choices)

    aims = sum(threat.value.target_sets for threat in suite.threats)
    subjects = entrants(suite.recommenders) * (entrants(suite.defenses) + 1) + len(suite.detectors)
    per_scenario = subjects * (len(suite.attacks) * aims + 1) + len(suite.recommenders) * len(suite.certifiers)
    if (count := len(suite.datasets) * len(suite.splits) * len(suite.heading.seeds) * per_scenario) > MAX_CELLS:
        raise suite.place.error(f"the suite has {count:,} cells, and the limit is {MAX_CELLS:,}: split it up")


def _load(source: Choice[DataSource], suite: Suite) -> Dataset:
    with source.called():
        dataset = source.value.load()
    if not isinstance(dataset, Dataset):
        raise source.place.error(f"load returned {type(dataset).__name__}, not a Dataset")
    for choice in (choice for kind in KINDS for choice in suite.methods()[kind]):
        with choice.called(f"on {source.label}, "):
            for candidate in choice.candidates or [choice]:
                candidate.value.check(dataset)
    return dataset


@dataclass(frozen=True)
class _Matrix:
    """The cells of one data set under one split."""

    suite: Suite
    source: Choice[DataSource]
    dataset: Dataset
    split: Variant[Split]
    chunks: VoteChunks
    draw: int

    @cached_property
    def threats(self) -> list[ThreatAndSet]:
        return [(threat, at) for threat in self.suite.threats for at in range(threat.value.target_sets)]

    @cached_property
    def clean_threats(self) -> list[ThreatAndSet]:
        """One for each that differs without an attack."""
        return list({repr((threat_section(each.shown, False), at)): (each, at) for each, at in self.threats}.values())

    def cells(self) -> Iterator[Cell]:
        suite, first = self.suite, self._checked_bench()
        tuner = Tuner(suite, [first.for_tuning(seed) for seed in suite.tuning.seeds_beside(suite.heading.seeds)])
        n_users = first.scenario.dataset.ratings.n_users
        attacks = [
            (a, t) for a, t in product(suite.attacks, self.threats) if t[0].value.n_fakes(n_users) and not suite.price
        ]
        defenses = [None, *suite.defenses]
        # Fewest models first, so that larger ensembles build on their chunks.
        certifiers = sorted(suite.certifiers, key=lambda choice: getattr(choice.value, "models", 0))
        for bench in (replace(first, scenario=replace(first.scenario, seed=seed)) for seed in suite.heading.seeds):
            for recommender in suite.recommenders:
                for threat, defense in product(self.clean_threats, defenses):
                    start = self._start(bench, threat, recommender=recommender, defense=defense)
                    yield CleanCell(*start, tuner, recommender, defense)
                for (attack, threat), defense in product(attacks, defenses):
                    start = self._start(bench, threat, recommender=recommender, attack=attack, defense=defense)
                    yield AttackedCell(*start, tuner, recommender, defense, attack)
                for threat, defense in product(self.threats if suite.price and suite.attacks else [], defenses):
                    yield self._price_cell(bench, threat, tuner, recommender, defense)
                for certifier, threat, defense in product(certifiers, self.clean_threats, defenses):
                    if defense is None or is_certifiable(recommender, defense, certifier):
                        start = self._start(
                            bench, threat, recommender=recommender, defense=defense, certifier=certifier
                        )
                        yield CertifiedCell(*start, tuner, recommender, defense, certifier, suite.price, self.chunks)
            labelled = [(None, self.clean_threats[0])] * (self.dataset.fraudsters is not None)
            for detector, (shilling, threat) in product(suite.detectors, [*labelled, *attacks]):
                yield DetectorCell(*self._start(bench, threat, detector=detector, attack=shilling), detector, shilling)

    def _price_cell(
        self, bench: Bench, aimed: ThreatAndSet, tuner: Tuner, recommender: Choice[Any], defense: Choice[Any] | None
    ) -> PriceCell:
        price, attacks = self.suite.price, self.suite.attacks
        assert price
        attacks = [attack for attack in attacks if not why_not([attack], aimed[0].value, self.dataset)] or attacks
        record, *start = self._start(bench, aimed, recommender=recommender, attack=attacks[0], defense=defense)
        settings = record.settings | {"threat": record.settings["threat"] | {"price": price.model_dump()}}
        record = record.model_copy(update={"settings": settings, "power": 0.0, "fake_users": 0})
        return PriceCell(record, *start, tuner, recommender, defense, attacks, price)  # type: ignore[arg-type, call-arg]

    def _checked_bench(self) -> Bench:
        suite, circumstances = self.suite, f"on {self.source.label}, "
        with (suite.place / "split").blamed(circumstances):
            scenario = Scenario(self.dataset, suite.heading.seeds[0], self.split.value, suite.cutoffs, draw=self.draw)
            train = scenario.parts.train
        with (suite.place / "threat").blamed(circumstances):
            for threat in (variant.value for variant in suite.threats):
                threat.check_size(train)
                scenario.targets(threat, threat.target_sets - 1)
        with (suite.place / "price").blamed(circumstances):
            for threat in (variant.value for variant in suite.threats):
                if suite.price:
                    Aim(threat).with_budget(suite.price.most_fakes(train.n_users)).threat.check_size(train)
        return Bench(scenario, code_digest(), tuple(Aim(threat.value, at) for threat, at in self.clean_threats))

    def _start(self, bench: Bench, aimed: ThreatAndSet, **named: Choice[Any] | None) -> tuple[Record, Bench, Aim]:
        """What every cell begins with. A cell that cannot work has a skipped record."""
        (threat, target_set), dataset = aimed, bench.scenario.dataset
        choices = {kind: choice for kind, choice in named.items() if choice}
        settings: dict[str, Section] = {
            "dataset": {"digest": self.dataset.digest} | {k.partition(".")[2]: v for k, v in self.source.swept.items()},
            "split": self.split.shown | {"validation": self.split.value.validation_share},
            "threat": threat_section(threat.shown, "attack" in choices),
        } | {kind: choices[kind].settings if kind in choices else {} for kind in KINDS}
        swept = self.source.swept | self.split.swept
        swept |= {key: value for key, value in threat.swept.items() if key.partition(".")[2] in settings["threat"]}
        fields: dict[str, Any] = {"recommender": NONE, "seed": bench.scenario.seed, "target_set": target_set}
        for kind, choice in choices.items():
            fields[kind], swept = choice.label, swept | choice.swept
        if "attack" in choices:
            n_users = dataset.ratings.n_users
            fields["fake_users"] = n_fakes = threat.value.n_fakes(n_users)
            fields["power"] = threat.value.power if threat.value.fake_users is None else as_power(n_fakes, n_users)
        if reason := why_not(list(choices.values()), threat.value, dataset):
            fields |= {"status": "skipped", "reason": reason}
        record = Record(dataset=self.source.label, swept=swept, **fields).model_copy(update={"settings": settings})
        return record, bench, Aim(threat.value, target_set)
