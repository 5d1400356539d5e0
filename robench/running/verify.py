"""Rerunning published cells, to see whether they still hold."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from robench.errors import InputError
from robench.results import KINDS, NONE, Record, Results
from robench.running.run import Run
from robench.suites.methods import entry_for
from robench.suites.suite import load_suite


@dataclass(frozen=True)
class Verdict:
    suite: str
    record: Record
    problem: str  # empty if the cell reproduces


def sample_records(
    published: list[Results], count: int, max_seconds: float, seed: int | None
) -> list[tuple[Results, list[Record]]]:
    """A random choice among the records that took at most so long to compute."""
    candidates = [
        (index, record)
        for index, results in enumerate(published)
        for record in results.records
        if record.provenance and record.provenance.seconds <= max_seconds
    ]
    chosen = random.Random(seed).sample(candidates, min(count, len(candidates)))
    by_suite = [(results, [record for at, record in chosen if at == index]) for index, results in enumerate(published)]
    return [(results, records) for results, records in by_suite if records]


def verify(
    results: Results, records: list[Record], tolerance: float, device: str, jobs: int | None, suite: Path | None = None
) -> Iterator[Verdict]:
    """Compute these records from scratch, each under the settings that it carries.

    ``suite`` is the file that made them, which says where any local methods are.
    """
    with TemporaryDirectory() as scratch:
        for record in records:
            try:
                run = Run(
                    load_suite(_with_local_methods(_suite_of(results, record), suite)),
                    Path(scratch),
                    device=device,
                    jobs=jobs,
                )
            except InputError as error:
                yield Verdict(results.suite, record, f"cannot be rerun: {error}")
                continue
            rerun = run.compute([cell for cell in run.plan.cells if _is_like(cell.record, record)], progress=False)
            again = next((each for each in rerun.records if each.fake_users == record.fake_users), rerun.records[0])
            if again.settings["dataset"]["digest"] not in record.settings["dataset"]["digest"]:
                yield Verdict(results.suite, record, "the data differs from that of the published run")
            else:
                yield Verdict(results.suite, record, _difference(record, again, tolerance))


def _suite_of(results: Results, record: Record) -> dict[str, Any]:
    settings = record.settings
    source = results.methods["dataset"][record.dataset] | settings["dataset"]
    suite: dict[str, Any] = {f"{kind}s": [dict(settings[kind])] for kind in KINDS if settings[kind]}
    if settings["certifier"]:
        suite["certifiers"][0]["fake_users"] = [record.fake_users]
    threat = {"profile_size": "mean", "fake_users": record.fake_users} | settings["threat"]
    if settings["certifier"] and "price" in results.settings:
        del threat["fake_users"]
        suite["price"] = results.settings["price"]
    if record.is_price:  # each attack's search depends on those before it
        del threat["fake_users"]
        attacks = {label: results.methods["attack"][label] for label in record.tried} | {
            record.attack: settings["attack"]
        }
        suite |= {"price": threat.pop("price"), "attacks": [each | {"label": label} for label, each in attacks.items()]}
    return suite | {
        "datasets": [{name: value for name, value in source.items() if name != "digest"}],
        "threat": threat,
        "split": settings["split"],
        "cutoffs": results.settings["cutoffs"],
        "seeds": [record.seed],
    }


def _with_local_methods(content: dict[str, Any], suite: Path | None) -> dict[str, Any]:
    for kind, choices in load_suite(suite).methods().items() if suite else ():
        located = {choice.name: entry_for(kind, type(choice.value), Path()) for choice in choices}
        for entry in content.get(f"{kind}s", []):
            entry["name"] = located.get(entry["name"], entry["name"])
    return content


def _is_like(planned: Record, record: Record) -> bool:
    has_same_kinds = all((getattr(planned, kind) == NONE) == (getattr(record, kind) == NONE) for kind in KINDS)
    return has_same_kinds and planned.target_set == record.target_set


def _difference(published: Record, again: Record, tolerance: float) -> str:
    if again.status != "ok":
        return f"{again.status}: {again.reason}"
    moved = [
        f"{name} was {value}, and is {again.metrics.get(name, 'missing')}"
        for name, value in published.metrics.items()
        if name not in again.metrics or abs(again.metrics[name] - value) > tolerance
    ]
    then, now = published.provenance, again.provenance
    if moved and then and now and (then.versions, then.device) != (now.versions, now.device):
        moved.append(f"it was made with {then.versions} on {then.device}")
    return "; ".join(moved)
