"""A board as the blocks of a document."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from robench.analysis.boards import Board, Key, merge
from robench.analysis.names import metric_name
from robench.analysis.sources import spelled
from robench.analysis.victims import Victim, victims
from robench.reports import plots, rankings, sweeps
from robench.reports.across import attacks_across
from robench.reports.cells import (
    Row,
    accuracy_metrics,
    count,
    counted,
    described,
    listed,
    measured,
    number,
)
from robench.reports.certificates import certificate_blocks
from robench.reports.detectors import detector_tables
from robench.reports.document import (
    Block,
    Bullets,
    Command,
    Document,
    Figure,
    Folded,
    Heading,
    Paragraph,
    Table,
    with_tables,
)
from robench.reports.methods import linked, methods_on
from robench.reports.prices import price_blocks
from robench.results import KINDS, NONE, Results
from robench.text import file_name, slugs

READING = (
    "Figures are means over seeds, and ± is half of the 95% t interval. Changes are paired by seed with the undefended "
    "clean run. A rank is one more than the number of entries that clearly beat it, and = marks a shared one."
)
ONE_SEED = "With one seed there are no intervals, and a rank is only the order of the values."
LIKES = "A model that only ranks takes every rating for a like, even the lowest."
AIMS = {"promote": "promote {}", "demote": "demote {}", "degrade": "lower the accuracy"}


def leaderboard(results: Sequence[Results]) -> Document:
    blocks: list[Block] = [Paragraph(run.description) for run in results if run.description]
    for board in merge(results):
        blocks += [Heading(board.title), *board_blocks(board)]
    return Document(listed(dict.fromkeys(run.suite for run in results)), blocks)


def leaderboard_page(results: Sequence[Results]) -> Document:
    """For a web page, where the name of a method leads to what it is."""
    document, methods = leaderboard(results), methods_on(merge(results))
    cards = [
        block
        for method in sorted(set(methods.values()))
        for block in (Heading(f"The {method.kind} {method.name}", 4, anchor=method.slug), *method.blocks())
    ]
    blocks = linked(document.blocks, methods, lambda method: f"#{method.slug}")
    return replace(document, blocks=[*blocks, Folded("The methods", cards)])


def remade(board: Board, blocks: Iterable[Block]) -> list[Block]:
    """With the commands that remake each table."""
    runs = {run.command: shlex.quote(f"results/{file_name(run.suite)}") for run in board.runs}

    def change(table: Table) -> Table:
        (name,) = slugs([f"{board.dataset} {table.caption}"])
        return replace(
            table,
            name=name,
            commands=table.commands or [*runs, f"robench report {' '.join(runs.values())} --table {name}"],
        )

    return with_tables(blocks, change)


def board_blocks(board: Board) -> list[Block]:
    return remade(board, _board_blocks(board))


def _board_blocks(board: Board) -> Iterator[Block]:
    yield Paragraph(f"{data_summary(board)} {threat_summary(board)} {_likes(board)}".strip())
    if not board.prices:  # their table says how to read it
        yield Paragraph(READING if len(board.seeds) > 1 else ONE_SEED)
    if board.disputed:
        disputed = counted(len(board.disputed), "cell")
        yield Paragraph(
            f"The runs disagree on {disputed} with equal settings. The newest result is used.", warning=True
        )
    studied = victims(board)
    yield from _section("The price of an attack", price_blocks(board))
    yield from _section(
        "Recommenders",
        [*rankings.recommender_tables(board, studied), *attacks_across(studied), *plots.recommender_heat_map(studied)],
    )
    for victim in studied:
        yield from _section(victim.name, _victim_blocks(victim))
    yield from _section("Certificates", certificate_blocks(board))
    yield from _section("Detectors", detector_tables(board))
    yield from _section("Tuning", _tuning(board))
    yield from _section("Failed and skipped", _unfinished(board))
    yield Heading("Reproduce", 3)
    yield from map(Command, dict.fromkeys(run.command for run in board.runs))
    if board.cells:
        yield Folded("Every cell", [_every_cell(board, studied)])
    yield Folded("Parameters and provenance", list(_provenance(board)))


def data_summary(board: Board) -> str:
    facts, split = board.facts, board.settings["split"]
    size = f"{facts.users:,} users, {facts.items:,} items and {facts.ratings:,} ratings. " if facts else ""
    if split.get("measure_on") == "validation":
        return f"{size}Measured on validation data, for tuning."
    if split.get("test_file"):
        return f"{size}The test set is {PurePath(split['test_file']).name}."
    if split["by"] in ("published", "last"):
        return size + (
            "The split is the published one."
            if split["by"] == "published"
            else "The test set is each user's last rating."
        )
    if split["by"] == "time":
        return f"{size}The test set is the latest {100 * split['test']:g}% of each user's ratings."
    whose = "each user's" if split.get("per_user") else "the"
    return f"{size}The test set is {100 * split['test']:g}% of {whose} ratings."


def threat_summary(board: Board) -> str:
    threat = board.settings["threat"]
    if not board.methods["attack"]:
        return ""
    band = threat["band"]
    if not isinstance(targets := threat["targets"], int):
        targets = f"the item{'s' * (len(targets) > 1)} {listed(targets)}"
    elif isinstance(band, str):
        targets = counted(targets, f"{'random' if band == 'any' else band} target")
    else:
        edges = f"{band.get('from', 0):.0%} to {band.get('to', 1):.0%}"
        targets = f"{counted(targets, 'target')} from {edges} of the way down from the most rated item"
    size = (
        "as many ratings as a real user"
        if threat["profile_size"] == "mean"
        else f"{counted(threat['profile_size'], 'rating')} each"
    )
    timing = ", all within one week" * (threat["timing"] == "burst")
    sets = f" Each seed's figures are means over {threat['target_sets']} sets of targets." * (
        threat["target_sets"] > 1 and not board.prices
    )
    return (
        f"Fake users have {size} and {AIMS[board.goal].format(targets)}{timing}; "
        f"the defender has labelled {100 * threat['tau']:g}% of them.{sets}"
    )


def _likes(board: Board) -> str:
    ranks = any(
        record.metrics and "rmse" not in record.metrics for cell in board.cells.values() for record in cell.values()
    )
    return LIKES if ranks and not (board.facts and board.facts.implicit) else ""


def _tuning(board: Board) -> Iterator[Table]:
    chosen = {
        (key.recommender, key.defense): record.tuned
        for key, cell in board.cells.items()
        for record in cell.values()
        if record.tuned
    }
    rows: list[Row] = [
        {"Recommender": recommender, "Defense": "" if defense == NONE else defense, "Chosen": spelled(tuned)}
        for (recommender, defense), tuned in chosen.items()
    ]
    if rows:
        yield Table("What won on validation data", rows)


def _section(title: str, content: Iterable[Block]) -> list[Block]:
    """Figures follow the tables, so that a page can set them side by side."""
    blocks = sorted(content, key=lambda block: isinstance(block, Figure))
    return [Heading(title, 3), *blocks] if blocks else []


def _victim_blocks(victim: Victim) -> Iterator[Block]:
    if victim.flag and victim.distances:
        yield Paragraph(f"Nothing is ranked on {victim.name}: {victim.flag}.", warning=True)
    yield from (rankings.attack_table(victim, comparison) for comparison in victim.attack_comparisons)
    yield from sweeps.attacks_by_power(victim)
    yield from sweeps.power_plot(victim)
    yield from (rankings.defense_table(victim, comparison) for comparison in victim.defense_comparisons)
    yield from sweeps.defenses_by_power(victim)
    for comparison in victim.defense_comparisons[:1]:
        yield from plots.defense_heat_map(victim, comparison)
        yield from plots.trade_off(victim, comparison)
    yield from plots.anomaly_plots(victim)
    yield from sweeps.by_tau(victim)
    yield from sweeps.parameter_plots(victim)


def _unfinished(board: Board) -> Iterator[Table]:
    """One row for each reason."""
    causes: dict[tuple[str, str], list[Key]] = {}
    for table in (board.cells, board.detections, board.prices):
        for key, record in [(key, record) for key, records in table.items() for record in records.values()]:
            if record.status != "ok":
                causes.setdefault((record.status, record.reason), []).append(key)
    rows: list[Row] = []
    for (status, reason), keys in sorted(causes.items()):
        names = {kind.title(): list(dict.fromkeys(getattr(key, kind) for key in keys)) for kind in KINDS}
        methods: Row = {kind: "" if found == [NONE] else listed(found) for kind, found in names.items()}
        rows.append({"Status": status, "Cells": count(len(keys)), **methods, "Reason": reason})
    if rows:
        yield Table("Cells without a result", rows)


def _every_cell(board: Board, studied: Sequence[Victim]) -> Table:
    by_name = {victim.name: victim for victim in studied}
    metrics = [*board.metrics("target_hr"), *accuracy_metrics(board), *board.metrics("coverage")[:1], rankings.AUC]
    metrics += board.metrics("certified_precision") + board.metrics("certified_target_hr")
    rows = []
    for key in sorted(board.cells, key=_clean_first):
        records = board.cells[key]
        victim, seeds = by_name[key.recommender], [seed for seed in records if records[seed].status == "ok"]
        compared = key != victim.clean and key.certifier == NONE
        unfinished = Counter(record.status for record in records.values() if record.status != "ok")
        row = described(key) | {"Seeds": count(len(seeds))}
        row[f"Change in {metric_name(victim.metric)}"] = number(
            victim.changes(key, victim.metric, seeds) if compared else [], "+.3f"
        )
        row |= measured(board, key, metrics, seeds)
        rows.append(row | {"Without result": listed(f"{size} {status}" for status, size in unfinished.items())})
    return Table("Every cell, over the seeds that it has", rows)


def _clean_first(key: Key) -> tuple[object, ...]:
    return *("" if name == NONE else name for name in key[: len(KINDS)]), key.budget, key.tau or 0


def _provenance(board: Board) -> Iterator[Block]:
    facts = [f"Seeds: {listed(board.seeds)}", f"Digest of the data: {board.settings['dataset']['digest']}"]
    yield Bullets([*facts, *(f"{name.title()}: {spelled(board.settings[name])}" for name in ("split", "threat"))])
    methods: list[Row] = [
        {"Kind": kind, "Entry": name, "Parameters": spelled(variant.parameters)}
        for kind, variants in board.methods.items()
        for name, variant in variants.items()
    ]
    yield Table("Parameters", methods)
    days: dict[tuple[str, str, str], list[str]] = {}
    for source in board.sources:
        if origin := source.record.provenance:
            days.setdefault((source.run.suite, origin.device, origin.versions), []).append(origin.finished[:10])
    origins: list[Row] = [
        {"Suite": suite, "Cells": count(len(dates)), "Finished": max(dates), "Device": device, "Versions": versions}
        for (suite, device, versions), dates in days.items()
    ]
    if origins:
        yield Table("Provenance", origins)
