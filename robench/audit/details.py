"""The tables behind an audit's answers, and the ways to act on them."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from robench.audit.findings import ACCURACY, COVERAGE, Findings, Item, Tested
from robench.audit.plan import PRICE, TOP
from robench.audit.runner import Runner
from robench.data.dataset import Dataset
from robench.reports.cells import Row, count, counted, number
from robench.reports.document import Block, Command, Paragraph, Plot, Script, Series, Table, TableCell

ACCOUNTS, LISTS = "Fake accounts", "Lists that show it, %"
METHOD = (
    "The recommender was trained on 70% of your log, with fake accounts no longer than an average real one. Shares "
    "are of the users who have not rated the item. All figures are from one split, and the recommender that you serve "
    "may differ."
)
LIKES = " A model that ranks takes every rating for a like: --min-rating keeps only the good ones."
COSTS = (
    "The costs are shares of what the model has without the defense, when nobody attacks. Accuracy is NDCG@{top}: how "
    "high the users' held-out items stand in their lists. Coverage is the share of your items that are in some list."
)


def share(value: float) -> str:
    return f"{100 * value:z.1f}".removesuffix(".0") + "%"


def price_of(item: Item) -> str:
    if item.price.status != "ok":
        return f"no price, since {item.price.reason}"
    if not item.has_room:
        return f"no price, since it is in {share(item.reach[0])} of the lists already"
    return "more than " * (not item.is_reached) + counted(item.price.fake_users, "account")


def prices(findings: Findings, dataset: Dataset) -> Iterator[Block]:
    yield Paragraph(METHOD + LIKES * (not dataset.ratings.scale.implicit and "rmse" not in findings.clean.metrics))
    rows: list[Row] = [
        {
            "Item": item.id,
            "Users": count(item.ratings),
            "In lists now": _share([item.reach[0]] if item.reach else []),
            "Price": TableCell(price_of(item), item.price.fake_users if item.is_reached else None),
            "Least price with shortlist": counted(item.floor, "account") if item.floor else "",
            "How": item.price.note,
        }
        for item in findings.items
    ]
    note = "The least price with shortlist is proved: it holds for every attack, whatever the accounts rate."
    yield Table(
        f"The fake accounts that gain {share(PRICE.reach)} of the lists",
        rows,
        note * any(item.floor for item in findings.items),
    )
    curves = {item.id: {budget: 100 * hits for budget, hits in item.reach.items() if budget} for item in findings.items}
    if series := [Series(f"Item {name}", list(curve), list(curve.values())) for name, curve in curves.items() if curve]:
        yield Plot("Every attack that was tried", ACCOUNTS, LISTS, series, log_x=True)
    yield _models(findings)


def _models(findings: Findings) -> Table:
    records = sorted(findings.models or [findings.clean], key=lambda record: -record.metrics.get(ACCURACY, -1))
    accuracies = {record.recommender: record.metrics.get(ACCURACY) for record in records}
    accuracies["most-popular"] = records[0].baseline.get(ACCURACY)
    rows: list[Row] = [
        {"Recommender": name, f"NDCG@{TOP}": "failed" if value is None else number([value], ".4f")}
        for name, value in accuracies.items()
    ]
    return Table(f"Accuracy on {'validation' if findings.models else 'test'} data", rows)


def defenses(findings: Findings, run: Runner) -> Iterator[Block]:
    if item := findings.defended:
        size = counted(findings.defenses[0].attacked.fake_users, "fake account")
        yield Table(f"{size} pushing item {item.id}", list(map(_defense_row, findings.defenses)), COSTS.format(top=TOP))
    advised = [findings.advised.name] if findings.advised else []
    for name in dict.fromkeys([*advised, *["shortlist"] * any(item.floor for item in findings.items)]):
        yield Paragraph(f"This serves the lists of {findings.clean.recommender} with {name}:")
        yield Script(script(findings.recommender, name, run))


def _defense_row(defense: Tested) -> Row:
    if defense.problem:
        return {"Defense": defense.name, "Verdict": f"not tested, since {defense.problem}"}
    verdict = "holds" if defense.is_advised else "holds, but spoils the lists" if defense.holds else "fails"
    return {
        "Defense": defense.name,
        "Verdict": verdict,
        "Lists gained": _share([defense.gain]),
        "Accuracy lost": _share([defense.cost(ACCURACY)]),
        "Coverage lost": _share([defense.cost(COVERAGE)]),
        "Real ratings deleted": _share([defense.dropped]),
        "Attack": TableCell(defense.attacked.attack, aside=defense.attacked.note and f"({defense.attacked.note})"),
    }


def script(recommender: str, defense: str, run: Runner) -> list[str]:
    options = (f"{key}={value!r}" for key, value in run.source.items() if key not in ("name", "path", "label"))
    file, _, name = recommender.rpartition(":")
    own = ["import runpy, sys", f"sys.path.append({str(Path(file).parent)!r})"]
    own += [f"recommender = runpy.run_path({file!r})[{name!r}]()"]
    return [
        "import torch, robench",
        "from robench.reading import ReadOptions, read_ratings",
        *(own if file else [f"recommender = robench.method('recommender', {name!r})"]),
        f"log = read_ratings({run.source['path']!r}, ReadOptions({', '.join(options)}))",
        f"model = robench.method('defense', {defense!r}).fit(recommender, robench.TrainingData.of(log.ratings))",
        "user = 0  # a place in log.user_ids",
        "scores = torch.as_tensor(model.scores(torch.tensor([user])))[0]",
        "scores[log.ratings.items[log.ratings.users == user].tolist()] = -torch.inf",
        f"print(log.item_ids[scores.topk({TOP}).indices.numpy()])",
    ]


def next_steps(run: Runner) -> Iterator[Block]:
    yield Paragraph(
        "These suites produced the figures. Edit one for other items, methods or more seeds, and run it. What the "
        "audit has computed is reused, except for a class of your own that has no code_version."
    )
    for path in run.runs:
        yield Command(shlex.join(["robench", "run", str(path), "--store", str(run.store)]))


def _share(values: list[float]) -> TableCell | str:
    return TableCell(share(values[0]), values[0]) if values else ""
