"""A board as the blocks of a document."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from robench.reports import plots, rankings, sweeps
from robench.reports.boards import Board, Key, merge
from robench.reports.cells import (
    Row,
    accuracy_metrics,
    count,
    counted,
    described,
    listed,
    measured,
    metric_name,
    number,
)
from robench.reports.certificates import certificate_blocks
from robench.reports.document import Block, Bullets, Command, Document, Figure, Folded, Heading, Paragraph, Table
from robench.reports.published import Published, published_blocks
from robench.reports.settings import KINDS, spelled
from robench.reports.victims import Victim, victims
from robench.results import NONE, Results

READING = (
    "Figures are means over seeds, and ± is half of the 95% t interval. Changes are paired by seed with the undefended "
    "clean run. Entries that the paired intervals cannot separate share a rank, marked =. Beats counts the "
    "entries that the intervals do show to be worse."
)
ONE_SEED = "With one seed there are no intervals, and a rank is only the order of the values."
AIMS = {"promote": "promote {}", "demote": "demote {}", "degrade": "lower the accuracy"}


def leaderboard(results: Sequence[Results]) -> Document:
    blocks: list[Block] = [Paragraph(run.description) for run in results if run.description]
    for board in merge(results):
        blocks += [Heading(board.title), *board_blocks(board)]
    return Document(listed(dict.fromkeys(run.suite for run in results)), blocks)


def board_blocks(board: Board, published: Sequence[Published] = ()) -> Iterator[Block]:
    yield Paragraph(f"{data_summary(board)} {threat_summary(board)}".strip())
    yield Paragraph(READING if len(board.seeds) > 1 else ONE_SEED)
    if board.disputed:
        disputed = counted(len(board.disputed), "cell")
        yield Paragraph(
            f"The runs disagree on {disputed} with equal settings. The newest result is used.", warning=True
        )
    studied = victims(board)
    yield from _section(
        "Recommenders", [*rankings.recommender_tables(board, studied), *plots.recommender_heat_map(studied)]
    )
    for victim in studied:
        yield from _section(victim.name, _victim_blocks(victim))
    yield from _section("Certificates", certificate_blocks(board))
    yield from _section("Failed and skipped", _unfinished(board))
    yield from _section("Beside the papers", published_blocks(board, published))
    yield Heading("Reproduce", 3)
    yield from map(Command, dict.fromkeys(run.command for run in board.runs))
    yield Folded("Every cell", [_every_cell(board, studied)])
    yield Folded("Parameters and provenance", list(_provenance(board)))


def data_summary(board: Board) -> str:
    facts, split = board.facts, board.settings["split"]
    size = f"{facts.users:,} users, {facts.items:,} items and {facts.ratings:,} ratings. " if facts else ""
    if split.get("measure_on") == "validation":
        return f"{size}Measured on validation data, for tuning."
    if split.get("test_file"):
        return f"{size}The test set is {PurePath(split['test_file']).name}."
    whose = "each user's" if split.get("per_user") else "the"
    return f"{size}The test set is {100 * split['test']:g}% of {whose} ratings."


def threat_summary(board: Board) -> str:
    threat = board.settings["threat"]
    if not board.methods["attack"]:
        return ""
    if isinstance(targets := threat["targets"], int):
        targets = counted(targets, f"{'random' if threat['band'] == 'any' else threat['band']} target")
    else:
        targets = f"the item{'s' * (len(targets) > 1)} {listed(targets)}"
    return (
        f"Fake users have {counted(threat['profile_size'], 'rating')} each and {AIMS[board.goal].format(targets)}; "
        f"the defender has labelled {100 * threat['tau']:g}% of them."
    )


def _section(title: str, content: Iterable[Block]) -> list[Block]:
    """Figures follow the tables, so that a page can set them side by side."""
    blocks = sorted(content, key=lambda block: isinstance(block, Figure))
    return [Heading(title, 3), *blocks] if blocks else []


def _victim_blocks(victim: Victim) -> Iterator[Block]:
    if victim.flag and victim.distances:
        yield Paragraph(f"Nothing is ranked on {victim.name}: {victim.flag}.", warning=True)
    yield from (rankings.attack_table(victim, contest) for contest in victim.attack_contests)
    yield from sweeps.attacks_by_power(victim)
    yield from sweeps.power_plot(victim)
    yield from (rankings.defense_table(victim, contest) for contest in victim.defense_contests)
    yield from sweeps.defenses_by_power(victim)
    for contest in victim.defense_contests[:1]:
        yield from plots.defense_heat_map(victim, contest)
        yield from plots.trade_off(victim, contest)
    yield from plots.anomaly_plots(victim)
    yield from sweeps.by_tau(victim)
    yield from sweeps.parameter_plots(victim)


def _unfinished(board: Board) -> Iterator[Table]:
    """One row for each reason."""
    causes: dict[tuple[str, str], list[Key]] = {}
    for key, records in board.cells.items():
        for record in records.values():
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
    metrics = [*board.metrics("target_hr"), *accuracy_metrics(board), rankings.AUC]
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
