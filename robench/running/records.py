"""From the outcomes of tasks to the results of a suite."""

from collections.abc import Iterator, Mapping

from robench.results import DatasetFacts, Record, Results
from robench.running.plan import Cell, Plan
from robench.running.store import Outcome
from robench.suites.suite import Suite
from robench.suites.sweeps import shown


def results_of(suite: Suite, plan: Plan, outcomes: Mapping[str, Outcome]) -> Results:
    """Cells whose tasks have no outcome are left out."""
    datasets: dict[str, list[DatasetFacts]] = {}
    for source, dataset in plan.datasets:
        ratings = dataset.ratings
        facts = DatasetFacts(digest=dataset.digest, users=ratings.n_users, items=ratings.n_items, ratings=len(ratings))
        datasets.setdefault(source.label, []).append(facts)
    split = suite.splits[0].value
    done = [cell for cell in plan.cells if all(task.key in outcomes for task in cell.tasks)]
    return Results(
        suite=suite.heading.name,
        description=suite.heading.description,
        command=suite.command,
        settings={
            "threat": shown(suite.threats[0].value, suite.place),
            "split": shown(split, suite.place) | {"validation": split.validation_share},
            "cutoffs": shown(suite.cutoffs, suite.place),
        },
        methods={
            kind: {choice.label: {"name": choice.name} | shown(choice.value, suite.place) for choice in choices}
            for kind, choices in suite.methods().items()
        },
        datasets=datasets,
        records=[record for cell in done for record in records_of(cell, outcomes)],
    )


def records_of(cell: Cell, outcomes: Mapping[str, Outcome]) -> Iterator[Record]:
    """One record, or for a certificate one per number of fake users."""
    if cell.task is None:
        yield cell.record
        return
    outcome = outcomes[cell.task.key]
    facts = dict(outcome.facts)
    curve = facts.pop("curve", None)
    baseline = {
        name: value
        for metric, task in cell.baselines.items()
        for name, value in outcomes[task.key].facts.get("metrics", {}).items()
        if name.startswith(metric)
    }
    state = {"status": outcome.status, "reason": outcome.reason, "provenance": outcome.provenance}
    record = cell.record.model_copy(update=facts | state | {"baseline": baseline})
    if curve is None:
        yield record
    for e, metrics in (curve or {}).items():
        yield record.model_copy(update={"fake_users": int(e), "metrics": metrics})
