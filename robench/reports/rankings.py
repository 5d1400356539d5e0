"""The rankings of recommenders, attacks and defenses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from robench.analysis.boards import Board, Key
from robench.analysis.comparisons import Comparison, Outcomes, comparisons, conditions_at, mean_score
from robench.analysis.names import cost_name, metric_name
from robench.analysis.victims import Victim, accuracy_metric, undefended
from robench.reports.cells import (
    BEATEN,
    RANK,
    Ranking,
    Row,
    accuracy_metrics,
    measured,
    number,
    scope,
    sentence,
    style_of,
    unranked,
)
from robench.reports.document import BLANK, Table, TableCell
from robench.results import NONE

AUC = "detection_auc"
WORST = "Worst case"
APART = ", for those that the table before could not compare"


def recommender_tables(board: Board, victims: Sequence[Victim]) -> Iterator[Table]:
    by_name = {victim.name: victim for victim in victims}
    entries = undefended(victims)
    for at, comparison in enumerate(comparisons(entries)):
        flags = {name: by_name[name].flag for name in comparison.scores if by_name[name].flag}
        samples = {name: comparison.worst(name) for name in comparison.scores}
        ranking = Ranking.of(samples, flags | comparison.problems, lower_is_better=True)
        remarks = {
            name: _joined(_remark(comparison, entries, name, flags), by_name[name].caveat)
            for name in entries
            if name in ranking.order
        }
        rows = [
            {RANK: ranking.rank(name), "Recommender": TableCell(name, remark=remarks[name])}
            | _worst_case(comparison, name)
            | _clean_accuracy(by_name[name], comparison.seeds)
            | {BEATEN: ranking.beaten_by(name)}
            for name in ranking.order
        ]
        caption = f"Undefended recommenders by the worst change in {metric_name(victims[0].metric)}"
        lead = ranking.lead("moves least", len(comparison.seeds))
        note = _faced(comparison, entries)
        yield Table(caption + scope(comparison) + APART * bool(at), rows, note, ["Baseline", BEATEN], WORST, lead=lead)
    others: list[Row] = [
        {"Recommender": TableCell(name, remark=f"flagged: {victim.flag}" if victim.flag else victim.caveat)}
        | measured(board, victim.clean, board.metrics("target_hr"), list(board.cells[victim.clean]))
        | _clean_accuracy(victim, list(board.cells[victim.clean]))
        for name, victim in by_name.items()
        if name not in entries and victim.clean in board.cells
    ]
    if others:
        yield Table("Recommenders on clean data", others)


def attack_table(victim: Victim, comparison: Comparison[str]) -> Table:
    board, seeds = victim.board, comparison.seeds
    samples = {attack: comparison.worst(attack) for attack in comparison.scores}
    barred = comparison.problems | dict.fromkeys(samples if victim.flag else (), "")

    def outcome(key: Key) -> Row:
        row = measured(board, key, [] if board.goal == "degrade" else board.metrics("target_hr"), seeds)
        row |= measured(board, key, accuracy_metrics(board), seeds, interval=board.goal == "degrade")
        return row | measured(board, key, [AUC], seeds, interval=False)

    rows: list[Row] = []
    for attack in (ranking := Ranking.of(samples, barred)).order:
        key = Key(victim.name, attack, budget=comparison.budget)
        notes = sorted({record.note for record in board.cells.get(key, {}).values()} - {""})
        row: Row = {RANK: ranking.rank(attack), "Attack": TableCell(attack, remark=unranked(barred.get(attack, "")))}
        row[victim.effect] = number(samples.get(attack, []), "+.3f")
        rows.append(row | outcome(key) | {"Note": "; ".join(notes), BEATEN: ranking.beaten_by(attack)})
    rows.append({"Attack": NONE} | outcome(victim.clean))
    caption = f"Attacks on {victim.name} by {victim.effect.lower()} in {metric_name(victim.metric)}{scope(comparison)}"
    return Table(
        caption + APART * (comparison is not victim.attack_comparisons[0]),
        rows,
        _cautioned(victim, _elsewhere(comparison, victim.attacks)),
        minor=[BEATEN, *_spare(victim)],
        score=victim.effect,
        bars=True,
        lead=ranking.lead("is the strongest attack", len(seeds)),
    )


def defense_table(victim: Victim, comparison: Comparison[str]) -> Table:
    board, seeds = victim.board, comparison.seeds
    samples = {defense: comparison.worst(defense) for defense in comparison.scores}
    flags = {defense: reason for defense in samples if (reason := victim.defense_flag(defense))}
    if victim.flag:
        flags = dict.fromkeys(samples, "")  # said once, above the tables
    rows: list[Row] = []
    for defense in (ranking := Ranking.of(samples, flags | comparison.problems, lower_is_better=True)).order:
        clean = Key(victim.name, defense=defense)
        row: Row = {
            RANK: ranking.rank(defense),
            "Defense": TableCell(defense, remark=_remark(comparison, victim.defenses, defense, flags)),
        }
        row |= _worst_case(comparison, defense)
        row["Clean shift"] = BLANK if defense == NONE else number(victim.changes(clean, victim.metric, seeds), "+.3f")
        for metric in accuracy_metrics(board):
            costs = [] if defense == NONE else victim.accuracy_costs(defense, metric, seeds)
            row |= {cost_name(metric): number(costs, "+.1%")} | measured(board, clean, [metric], seeds, interval=False)
        if defense in samples:
            attacked = clean._replace(attack=comparison.worst_condition(defense), budget=comparison.budget)
            row |= measured(board, attacked, [AUC], seeds, interval=False)
        rows.append(row | {BEATEN: ranking.beaten_by(defense)})
    caption = f"Defenses of {victim.name} by the worst distance from its clean {metric_name(victim.metric)}"
    return Table(
        caption + scope(comparison) + APART * (comparison is not victim.defense_comparisons[0]),
        rows,
        _cautioned(victim, _faced(comparison, victim.defenses)),
        minor=[BEATEN, *_spare(victim)],
        score=WORST,
        lead=replace(ranking, name=_as_defense).lead("keeps closest to the clean run", len(seeds)),
    )


def _as_defense(name: str) -> str:
    return "the undefended model" if name == NONE else name


def _joined(*remarks: str) -> str:
    return "; ".join(filter(None, remarks))


def _cautioned(victim: Victim, note: str) -> str:
    return f"{note} Few would serve {victim.name}: {victim.caveat}.".strip() if victim.caveat else note


def _spare(victim: Victim) -> list[str]:
    """The measures of accuracy other than the one that the recommender is judged by."""
    own = accuracy_metric(victim.board, victim.clean)
    return [
        name(metric) for metric in accuracy_metrics(victim.board) if metric != own for name in (metric_name, cost_name)
    ]


def _worst_case(comparison: Comparison[str], entry: str) -> Row:
    if entry not in comparison.scores:
        return {WORST: BLANK, "Under": BLANK}
    return {WORST: number(comparison.worst(entry)), "Under": comparison.worst_condition(entry)}


def _clean_accuracy(victim: Victim, seeds: Sequence[int]) -> Row:
    board, metric = victim.board, accuracy_metric(victim.board, victim.clean)
    records = board.cells.get(victim.clean, {}).items()
    baselines = [record.baseline[metric] for seed, record in records if seed in seeds and metric in record.baseline]
    baseline = f"{metric_name(metric)} {fmean(baselines):{style_of(metric)}}" if baselines else ""
    return measured(board, victim.clean, accuracy_metrics(board), seeds) | {"Baseline": baseline}


def _remark(comparison: Comparison[str], entries: Mapping[str, Outcomes], entry: str, flags: Mapping[str, str]) -> str:
    """Why an entry has no rank, or that it is known to do worse than the shared attacks show."""
    if entry in comparison.problems or entry in flags:
        return unranked(comparison.problems.get(entry) or flags[entry])
    others = {
        attack: mean_score(entries[entry], comparison, attack) or 0 for attack in _other_attacks(comparison, entries)
    }
    if max(others.values(), default=0) <= fmean(comparison.worst(entry)):
        return ""
    attack = max(others, key=others.__getitem__)
    return f"{others[attack]:.3f} under {attack}, which not all here have faced"


def _other_attacks(comparison: Comparison[str], entries: Mapping[str, Outcomes]) -> list[str]:
    return sorted(conditions_at(entries.values(), comparison.budget) - set(comparison.conditions))


def _faced(comparison: Comparison[str], entries: Mapping[str, Outcomes]) -> str:
    shared = sentence("Attacks", comparison.conditions)
    others = sentence("Left out, since not all have a result", _other_attacks(comparison, entries))
    return (shared + others + _elsewhere(comparison, entries)).strip()


def _elsewhere(comparison: Comparison[str], entries: Mapping[str, Outcomes]) -> str:
    absent = [entry for entry in entries if entries[entry] and entry not in comparison.scores | comparison.problems]
    return sentence("Not run on all of these cells", absent).strip()
