"""The results of a suite: its records, with the settings behind them."""

from robench.results import DatasetFacts, Record, Results
from robench.running.plan import Plan
from robench.suites.suite import Suite
from robench.suites.sweeps import shown


def results_of(suite: Suite, plan: Plan, records: list[Record]) -> Results:
    datasets: dict[str, list[DatasetFacts]] = {}
    for source, dataset in plan.datasets:
        ratings = dataset.ratings
        facts = DatasetFacts(
            digest=dataset.digest,
            users=ratings.n_users,
            items=ratings.n_items,
            ratings=len(ratings),
            implicit=ratings.scale.implicit,
        )
        datasets.setdefault(source.label, []).append(facts)
    split = suite.splits[0].value
    return Results(
        suite=suite.heading.name,
        description=suite.heading.description,
        command=suite.command,
        settings={
            "threat": suite.threats[0].shown,
            "split": suite.splits[0].shown | {"validation": split.validation_share},
            "cutoffs": shown(suite.cutoffs, suite.place),
        }
        | ({"price": suite.price.model_dump()} if suite.price else {}),
        methods={
            kind: {choice.label: {"name": choice.name} | choice.shown for choice in choices}
            for kind, choices in suite.methods().items()
        },
        datasets=datasets,
        records=records,
    )
