"""Rerunning published cells, to see whether they still hold."""

import math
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

DRAWS = 5
CHANCE = 2  # times the largest move of the draws; at 1, a sound cell would be the farthest one time in six


@dataclass(frozen=True)
class Verdict:
    suite: str
    record: Record
    problem: str  # empty if the cell reproduces
    within_chance: bool = False  # it was made elsewhere, and other random numbers move it about as far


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
    results: Results,
    records: list[Record],
    tolerance: float,
    device: str,
    jobs: int | None,
    suite: Path | None = None,
    draws: int = DRAWS,
) -> Iterator[Verdict]:
    """Compute these records from scratch, each under the settings that it carries.

    ``suite`` is the file that made them, which says where any local methods are.
    """

    def rerun(record: Record, draw: int = 0) -> Record:
        loaded = load_suite(_with_local_methods(_suite_of(results, record), suite))
        run = Run(loaded, Path(scratch), device=device, jobs=jobs, draw=draw)
        found = run.compute([cell for cell in run.plan.cells if _is_like(cell.record, record)], progress=False).records
        return next((each for each in found if each.fake_users == record.fake_users), found[0])

    with TemporaryDirectory() as scratch:
        for record in records:
            try:
                again = rerun(record)
            except InputError as error:
                yield Verdict(results.suite, record, f"cannot be rerun: {error}")
                continue
            redrawn = (rerun(record, draw) for draw in range(1, draws + 1))
            yield Verdict(results.suite, record, *_compared(record, again, redrawn, tolerance))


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


def _compared(published: Record, again: Record, redrawn: Iterator[Record], tolerance: float) -> tuple[str, bool]:
    """What differs, and whether that is within chance."""
    if again.settings["dataset"]["digest"] not in published.settings["dataset"]["digest"]:
        return "the data differs from that of the published run", False
    if again.status != "ok":
        return f"{again.status}: {again.reason}", False
    gaps = {name: abs(again.metrics.get(name, math.inf) - value) for name, value in published.metrics.items()}
    excess = {name: gap - tolerance for name, gap in gaps.items() if gap > tolerance}
    moved = [f"{name} was {published.metrics[name]}, and is {again.metrics.get(name, 'missing')}" for name in excess]
    then, now = published.provenance, again.provenance
    if not (moved and then and now) or (then.versions, then.device) == (now.versions, now.device):
        return "; ".join(moved), False
    moved.append(f"it was made with {then.versions} on {then.device}")
    return "; ".join(moved), _is_within_chance(excess, again, redrawn)


def _is_within_chance(excess: dict[str, float], again: Record, redrawn: Iterator[Record]) -> bool:
    """A search or a long training amplifies rounding, at worst until its result is that of other random numbers."""
    for other in redrawn:
        moves = {name: abs(other.metrics.get(name, value) - value) for name, value in again.metrics.items()}
        if not (excess := {name: gap for name, gap in excess.items() if gap > CHANCE * moves.get(name, 0)}):
            return True
    return False
