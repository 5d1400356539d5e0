"""Results with known answers, for the tests of the reports."""

import json
import random
from itertools import product

from robench.reports import render
from robench.results import DatasetFacts, Provenance, Record, Results, from_format_1

THREAT = {"power": 0.01, "fake_users": None, "profile_size": 15, "targets": 5, "band": "any", "tau": 0.3}
SPLIT = {"test": 0.2, "validation": 0.1, "per_user": False, "test_file": None, "measure_on": "test"}
BASELINE = {"rmse": 1.0, "ndcg@10": 0.05}
USUAL_PARAMETERS = {"pore": {"models": 9000}, "ensemble": {"models": 100}}
KINDS = ("recommender", "attack", "defense", "certifier")


def cell(hits, attack="none", defense="none", *, rmse=1.0, ndcg=0.1, power=0.01, metrics=(), **fields):
    """One record for each seed. A hit ratio of None leaves the seed out, and a text is the reason that it failed."""
    fields = {"dataset": "shop", "recommender": "mf", "attack": attack, "defense": defense} | fields
    if attack == "none":
        fields = {"baseline": BASELINE} | fields
    else:
        fields = {"power": power, "fake_users": round(1000 * power)} | fields
    accuracy = {"ndcg@10": ndcg} | ({} if rmse is None else {"rmse": rmse})
    return [
        Record(seed=seed, **{"status": "failed", "reason": hit} | fields)
        if isinstance(hit, str)
        else Record(seed=seed, metrics={"target_hr@10": hit} | accuracy | dict(metrics), **fields)
        for seed, hit in enumerate(hits)
        if hit is not None
    ]


def curve(certifier, precisions, *, ceilings=None, ndcg=0.2, seed=0, **fields):
    """A certifier's records, from its certified precision by e."""
    fields = {"dataset": "shop", "recommender": "mf", "certifier": certifier, "seed": seed} | fields
    return [
        Record(
            fake_users=e,
            metrics={"certified_precision@10": precision}
            | ({"certified_target_hr@10": ceilings[e]} if ceilings else {})
            | ({} if e else {"precision@10": 0.33, "ndcg@10": ndcg}),
            **fields,
        )
        for e, precision in precisions.items()
    ]


def run(*cells, suite="suite", threat=(), split=(), parameters=None, digest="0123456789", finished="2030-01-01"):
    origin = Provenance(key="key", versions="robench 1", device="cpu", seconds=1, finished=finished)
    records = [record.model_copy(update={"provenance": origin}) for records in cells for record in records]
    labels = {kind: dict.fromkeys(getattr(record, kind) for record in records) for kind in KINDS}
    facts = DatasetFacts(digest=digest, users=1000, items=100, ratings=9000)
    header = {
        "suite": suite,
        "command": f"robench run {suite}",
        "settings": {"threat": THREAT | {"goal": "promote"} | dict(threat), "split": SPLIT | dict(split)},
        "methods": {
            kind: {
                label: {"name": label} | (parameters or {}).get(label, USUAL_PARAMETERS.get(label, {}))
                for label in found
                if label != "none"
            }
            for kind, found in labels.items()
        },
        "datasets": {record.dataset: [facts.model_dump()] for record in records},
    }
    return Results.model_validate(from_format_1(header, [record.model_dump() for record in records]))


def tables(*results, about=""):
    """The tables whose captions start so, as the JSON export has them."""
    return [table for table in json.loads(render(results, "json"))["tables"] if table["caption"].startswith(about)]


def column(table, name):
    """The column's values by the name of the row's entry."""
    entry = next(kind.title() for kind in KINDS if kind.title() in table["rows"][0])
    cells = {row[entry]: row.get(name) for row in table["rows"]}
    return {entry: cell["value"] if isinstance(cell, dict) else cell for entry, cell in cells.items()}


def full_run(attack="metac", defense="pdr", recommender="mf", dataset="shop", text="it diverged"):
    """A run that fills every kind of table and figure."""
    rng = random.Random(0)
    names = {"recommender": recommender, "dataset": dataset}
    scores = {"normal": [0.3, 0.2, 0.1], "unlabelled fake": [0.3, 0.5, 0.8]}

    def hits(lift):
        return [clean + lift * rng.uniform(0.9, 1.1) for clean in (0.05, 0.2, 0.1)]

    shields = {"none": 1, defense: 0.2, "ensemble": 0.1}
    cells = [cell(hits(0), defense=name, rmse=1.01 - share / 100, **names) for name, share in shields.items()]
    for (name, lift), (shield, share), power in product(
        {"random": 20, attack: 35}.items(), shields.items(), [2e-3, 1e-2]
    ):
        detector = {"anomaly": scores, "metrics": {"detection_auc": 0.9}} if shield == defense else {}
        note = text if name == attack else ""
        cells.append(cell(hits(lift * share * power), name, shield, power=power, note=note, **detector, **names))
    cells.append(cell([text] * 3, "broken", **names))
    cells.append(curve("pore", {0: 0.28, 2: 0.1, 10: 0.0}, ceilings={0: 0.06, 2: 0.3, 10: 1.0}, **names))
    return run(*cells, suite=dataset)
