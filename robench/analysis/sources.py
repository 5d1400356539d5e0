"""Records with the runs that they come from, and telling a repeat from another experiment under the same labels."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, geometric_mean
from typing import Any

from robench.results import NONE, Record, Results, Section

TUNED = "tuned"


@dataclass(frozen=True, eq=False)
class Sourced:
    record: Record
    run: Results

    @cached_property
    def settings(self) -> dict[str, Section]:
        """The record's. A tuned method is one entry, whatever value won for each recommender."""
        settings = dict(self.record.settings)
        for section, _, name in (key.partition(".") for key in self.record.tuned):
            settings[section] = settings[section] | {name: TUNED}
        return settings

    def sweeps(self, section: str) -> bool:
        return any(key.startswith(f"{section}.") for key in self.record.swept)


def over_target_sets(records: Sequence[Record]) -> list[Record]:
    """One record for each seed, with the means over its sets of targets, which share a split and so are no repeats."""
    groups: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        pooled = record if record.is_price else record.model_copy(update={"target_set": 0})  # prices pair by target
        groups[repr((pooled.cell, record.swept))].append(record)
    return [group[0] if len(group) == 1 else _mean_of(group) for group in groups.values()]


def _mean_of(records: list[Record]) -> Record:
    if unfinished := [record for record in records if record.status != "ok"]:
        return unfinished[0]
    names = dict.fromkeys(name for record in records for name in record.metrics)
    metrics = {name: mean_of(name, [each.metrics[name] for each in records if name in each.metrics]) for name in names}
    targets = [target for record in records for target in record.targets]
    return records[0].model_copy(update={"metrics": metrics, "targets": targets})


def mean_of(metric: str, values: Sequence[float]) -> float:
    """Floors are averaged like the prices that they lie under."""
    return geometric_mean(values) if metric.startswith("certified_price") else fmean(values)


def sourced(results: Iterable[Results]) -> list[Sourced]:
    return [Sourced(record, run) for run in results for record in run.records]


def identity(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def differing(variants: Sequence[Mapping[str, Any]]) -> list[str]:
    names = dict.fromkeys(name for variant in variants for name in variant)
    return [name for name in names if len({identity(variant.get(name)) for variant in variants}) > 1]


def spelled(settings: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={value if isinstance(value, str) else identity(value)}" for name, value in settings.items()
    )


def agree(first: Record, second: Record) -> bool:
    shared = first.metrics.keys() & second.metrics.keys()
    return first.status == second.status and all(first.metrics[name] == second.metrics[name] for name in shared)


def distinct_records(results: Sequence[Results]) -> list[Record]:
    """The records of several runs without exact repeats. A setting on which a label's runs differ counts as swept."""
    if len(results) == 1:
        return results[0].records
    items = sourced(results)
    variants = defaultdict(list)
    for item in items:
        for section, settings in item.settings.items():
            variants[_scope(item.record, section)].append(settings)
    varied = {scope: differing(settings) for scope, settings in variants.items()}
    records: dict[str, Record] = {}
    for item in items:
        record = item.record
        swept = {
            f"{section}.{name}": settings.get(name)
            for section, settings in item.settings.items()
            for name in varied[_scope(record, section)]
            if f"{section}.{name}" not in record.tuned
        }
        key = identity([record.cell, item.settings, record.status, record.metrics])
        records.setdefault(key, record.model_copy(update={"swept": record.swept | swept}))
    return list(records.values())


def _scope(record: Record, section: str) -> tuple[str, ...]:
    """The records among which a section's settings must be equal."""
    if section == "threat":
        return section, record.dataset, "clean" if record.attack == NONE else "attacked"
    return section, record.dataset, getattr(record, section, "")
