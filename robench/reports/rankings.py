"""The rankings of recommenders, attacks and defenses."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from robench.reports.boards import Board, Key
from robench.reports.cells import (
    BEATS,
    RANK,
    Row,
    accuracy_metrics,
    measured,
    metric_name,
    number,
    scope,
    sentence,
    standings,
    style_of,
    unranked,
)
from robench.reports.contests import Contest, Outcomes, contests, mean_score, ordeals_at
from robench.reports.document import BLANK, Cell, Table
from robench.reports.victims import Victim, accuracy_metric, undefended
from robench.results import NONE

AUC = "detection_auc"
WORST = "Worst case"


def recommender_tables(board: Board, victims: Sequence[Victim]) -> Iterator[Table]:
    by_name = {victim.name: victim for victim in victims}
    entries = undefended(victims)
    for contest in contests(entries):
        flags = {name: by_name[name].flag for name in contest.scores if by_name[name].flag}
        samples = {name: contest.worst(name) for name in contest.scores}
        rows = [
            {RANK: rank, "Recommender": Cell(name, remark=_remark(contest, entries, name, flags))}
            | _worst_case(contest, name, beats)
            | _clean_accuracy(by_name[name], contest.seeds)
            for name, (rank, beats) in standings(samples, flags | contest.problems, lower_is_better=True).items()
        ]
        caption = f"Undefended recommenders by the worst change in {metric_name(victims[0].metric)}{scope(contest)}"
        yield Table(caption, rows, _coverage(contest, entries), minor=["Baseline"], score=WORST)
    others: list[Row] = [
        {"Recommender": Cell(name, remark=victim.flag and f"flagged: {victim.flag}")}
        | measured(board, victim.clean, board.metrics("target_hr"), list(board.cells[victim.clean]))
        | _clean_accuracy(victim, list(board.cells[victim.clean]))
        for name, victim in by_name.items()
        if name not in entries and victim.clean in board.cells
    ]
    if others:
        yield Table("Recommenders on clean data", others)


def attack_table(victim: Victim, contest: Contest[str]) -> Table:
    board, seeds = victim.board, contest.seeds
    samples = {attack: contest.worst(attack) for attack in contest.scores}
    barred = contest.problems | dict.fromkeys(samples if victim.flag else (), "")

    def outcome(key: Key) -> Row:
        row = measured(board, key, [] if board.goal == "degrade" else board.metrics("target_hr"), seeds)
        row |= measured(board, key, accuracy_metrics(board), seeds, interval=board.goal == "degrade")
        return row | measured(board, key, [AUC], seeds, interval=False)

    rows: list[Row] = []
    for attack, (rank, beats) in standings(samples, barred).items():
        key = Key(victim.name, attack, budget=contest.budget)
        notes = sorted({record.note for record in board.cells.get(key, {}).values()} - {""})
        row: Row = {RANK: rank, "Attack": Cell(attack, remark=unranked(barred.get(attack, "")))}
        row[victim.effect] = number(samples.get(attack, []), "+.3f")
        rows.append(row | {BEATS: beats} | outcome(key) | {"Note": ", ".join(notes)})
    rows.append({"Attack": NONE} | outcome(victim.clean))
    caption = f"Attacks on {victim.name} by {victim.effect.lower()} in {metric_name(victim.metric)}{scope(contest)}"
    return Table(caption, rows, _elsewhere(contest, victim.attacks), minor=_spare(victim), score=victim.effect)


def defense_table(victim: Victim, contest: Contest[str]) -> Table:
    board, seeds = victim.board, contest.seeds
    samples = {defense: contest.worst(defense) for defense in contest.scores}
    flags = {defense: reason for defense in samples if (reason := victim.defense_flag(defense))}
    if victim.flag:
        flags = dict.fromkeys(samples, "")  # said once, above the tables
    rows: list[Row] = []
    for defense, (rank, beats) in standings(samples, flags | contest.problems, lower_is_better=True).items():
        clean = Key(victim.name, defense=defense)
        row: Row = {RANK: rank, "Defense": Cell(defense, remark=_remark(contest, victim.defenses, defense, flags))}
        row |= _worst_case(contest, defense, beats)
        row["Clean shift"] = BLANK if defense == NONE else number(victim.changes(clean, victim.metric, seeds), "+.3f")
        row["Accuracy cost"] = BLANK if defense == NONE else number(victim.accuracy_costs(defense, seeds), "+.1%")
        row |= measured(board, clean, accuracy_metrics(board), seeds, interval=False)
        if defense in samples:
            attacked = clean._replace(attack=contest.worst_ordeal(defense), budget=contest.budget)
            row |= measured(board, attacked, [AUC], seeds, interval=False)
        rows.append(row)
    caption = f"Defenses of {victim.name} by the worst distance from its clean {metric_name(victim.metric)}"
    return Table(
        caption + scope(contest), rows, _coverage(contest, victim.defenses), minor=[BEATS, *_spare(victim)], score=WORST
    )


def _spare(victim: Victim) -> list[str]:
    """The measures of accuracy other than the one that the recommender is judged by."""
    own = accuracy_metric(victim.board, victim.clean)
    return [metric_name(metric) for metric in accuracy_metrics(victim.board) if metric != own]


def _worst_case(contest: Contest[str], entry: str, beats: Cell) -> Row:
    if entry not in contest.scores:
        return {WORST: BLANK, BEATS: BLANK, "Under": BLANK}
    return {WORST: number(contest.worst(entry)), BEATS: beats, "Under": contest.worst_ordeal(entry)}


def _clean_accuracy(victim: Victim, seeds: Sequence[int]) -> Row:
    board, metric = victim.board, accuracy_metric(victim.board, victim.clean)
    records = board.cells.get(victim.clean, {}).items()
    baselines = [record.baseline[metric] for seed, record in records if seed in seeds and metric in record.baseline]
    baseline = f"{metric_name(metric)} {fmean(baselines):{style_of(metric)}}" if baselines else ""
    return measured(board, victim.clean, accuracy_metrics(board), seeds) | {"Baseline": baseline}


def _remark(contest: Contest[str], entries: Mapping[str, Outcomes], entry: str, flags: Mapping[str, str]) -> str:
    """Why an entry has no rank, or that it is known to do worse than the shared attacks show."""
    if entry in contest.problems or entry in flags:
        return unranked(contest.problems.get(entry) or flags[entry])
    others = {attack: mean_score(entries[entry], contest, attack) or 0 for attack in _other_attacks(contest, entries)}
    if max(others.values(), default=0) <= fmean(contest.worst(entry)):
        return ""
    attack = max(others, key=others.__getitem__)
    return f"{others[attack]:.3f} under {attack}, which not all here have faced"


def _other_attacks(contest: Contest[str], entries: Mapping[str, Outcomes]) -> list[str]:
    return sorted(ordeals_at(entries.values(), contest.budget) - set(contest.ordeals))


def _coverage(contest: Contest[str], entries: Mapping[str, Outcomes]) -> str:
    shared = sentence("Attacks", contest.ordeals)
    others = sentence("Left out, since not all have a result", _other_attacks(contest, entries))
    return (shared + others + _elsewhere(contest, entries)).strip()


def _elsewhere(contest: Contest[str], entries: Mapping[str, Outcomes]) -> str:
    absent = [entry for entry in entries if entries[entry] and entry not in contest.scores | contest.problems]
    return sentence("Not run on all of these cells", absent).strip()
