"""Rerunning published cells, to see whether they still hold."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from robench.errors import InputError
from robench.results import CELL_COLUMNS, Record, Results
from robench.running.run import Run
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
    results: Results, records: list[Record], tolerance: float, device: str, jobs: int | None
) -> Iterator[Verdict]:
    """Compute these records of a shipped suite from scratch."""
    with TemporaryDirectory() as scratch:
        try:
            run = Run(load_suite(results.suite), Path(scratch), device=device, jobs=jobs)
        except InputError as error:
            yield from (Verdict(results.suite, record, f"cannot be rerun: {error}") for record in records)
            return
        wanted = {_cell_of(record) for record in records}
        cells = [cell for cell in run.plan.cells if _cell_of(cell.record) in wanted]
        rerun = run.compute(cells, progress=False)
    fresh = {(_cell_of(record), record.fake_users): record for record in rerun.records}
    for record in records:
        again = fresh.get((_cell_of(record), record.fake_users))
        if rerun.datasets.get(record.dataset) != results.datasets[record.dataset]:
            yield Verdict(results.suite, record, "the data differs from that of the published run")
        else:
            yield Verdict(results.suite, record, _difference(record, again, tolerance))


def _cell_of(record: Record) -> str:
    """All of a certificate's records come from one cell."""
    columns = [getattr(record, column) for column in CELL_COLUMNS if column != "fake_users"]
    return repr([columns, sorted(record.swept.items())])


def _difference(published: Record, again: Record | None, tolerance: float) -> str:
    if again is None:
        return "the suite no longer has this cell"
    if again.status != "ok":
        return f"{again.status}: {again.reason}"
    return "; ".join(
        f"{name} was {value}, and is {again.metrics.get(name, 'missing')}"
        for name, value in published.metrics.items()
        if name not in again.metrics or abs(again.metrics[name] - value) > tolerance
    )
