"""The full settings behind a record, which tell a repeat from another experiment under the same labels."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from robench.results import CELL_COLUMNS, NONE, Record, Results

KINDS = ("recommender", "attack", "defense", "certifier")
Settings = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Sourced:
    """A record and the run that it comes from."""

    record: Record
    run: Results

    @cached_property
    def settings(self) -> dict[str, Settings]:
        """By section, all that the record depends on, apart from its budget and seed."""
        record, run = self.record, self.run
        sections = {name: dict(run.settings.get(name, {})) for name in ("threat", "split")}
        sections["dataset"] = {"digest": " ".join(facts.digest for facts in run.datasets.get(record.dataset, []))}
        for kind in KINDS:
            sections[kind] = dict(run.methods.get(kind, {}).get(getattr(record, kind), {}))
        for key, value in record.swept.items():
            section, _, name = key.partition(".")
            sections.setdefault(section, {})[name] = value
        for section, name in ("threat", "power"), ("threat", "fake_users"), ("certifier", "fake_users"):
            sections[section].pop(name, None)
        if record.attack == NONE:
            sections["threat"] = {name: sections["threat"].get(name) for name in ("targets", "band")}
        return sections

    def sweeps(self, section: str) -> bool:
        return any(key.startswith(f"{section}.") for key in self.record.swept)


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
        }
        cell = [getattr(record, column) for column in CELL_COLUMNS]
        key = identity([cell, item.settings, record.status, record.metrics])
        records.setdefault(key, record.model_copy(update={"swept": record.swept | swept}))
    return list(records.values())


def _scope(record: Record, section: str) -> tuple[str, ...]:
    """The records among which a section's settings must be equal."""
    if section == "threat":
        return section, record.dataset, "clean" if record.attack == NONE else "attacked"
    return section, record.dataset, getattr(record, section, "")
