"""Certifiers by their curves, and the ceiling on the hit ratio over the attacks that were tried."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from robench.analysis.boards import Board, Budget, Key, is_certified_by
from robench.analysis.comparisons import Comparison, Observation, comparisons
from robench.analysis.names import metric_name
from robench.analysis.victims import flag, problem_of
from robench.reports.cells import RANK, Row, counted, listed, measured, number, scope, standings, unranked
from robench.reports.document import Block, Plot, Series, Table, TableCell
from robench.results import NONE

USUAL_E = (0, 1, 2, 5, 10)  # a table has room for so many, and prefers these
E_LABEL = "Fake users, e"
Curves = dict[Key, list[int]]  # by the key of a certifier's cell for e = 0, its values of e


def certificate_blocks(board: Board) -> Iterator[Block]:
    """Certificates about other lists or other items cannot be compared, so each kind has its own tables."""
    kinds: dict[tuple[int, str], Curves] = defaultdict(lambda: defaultdict(list))
    for key in board.cells:
        if key.certifier != NONE:
            parameters = board.methods["certifier"][key.certifier].parameters
            kind = parameters.get("top", 10), parameters.get("reference", "test")
            kinds[kind][key._replace(budget=Budget())].append(key.budget.fake_users)
    for (top, reference), curves in kinds.items():
        metric = f"certified_precision@{top}"
        name = metric_name(metric) + ("" if reference == "test" else " on the clean lists")
        found = comparisons({key: _outcomes(board, key, sizes, metric) for key, sizes in curves.items()})
        yield from (_table(board, comparison, top, name) for comparison in found)
        seeds = {key: comparison.seeds for comparison in reversed(found) for key in comparison.scores}
        if series := [_curve(board, key, sizes, metric, seeds[key]) for key, sizes in curves.items() if key in seeds]:
            yield Plot(f"{name} against the number of fake users", E_LABEL, metric_name(metric), series)
        if board.goal == "promote":
            yield from _ceilings(board, curves, top)


def _outcomes(board: Board, key: Key, sizes: Sequence[int], metric: str) -> dict[Observation, float | str]:
    return {
        Observation(Budget(), e, seed): problem_of(record, metric) or record.metrics[metric]
        for e in sizes
        for seed, record in board.cells[_at(key, e)].items()
        if record.status != "ok" or metric in record.metrics
    }


def _table(board: Board, comparison: Comparison[Key], top: int, name: str) -> Table:
    averaged = [e for e in comparison.conditions if e] or comparison.conditions
    samples = {
        key: [fmean(curve) for curve in zip(*(scores[e] for e in averaged), strict=True)]
        for key, scores in comparison.scores.items()
    }
    barred = {key: reason for key in samples if (reason := flag(board, key))} | comparison.problems
    shown = sorted(sorted(comparison.conditions, key=lambda e: e not in USUAL_E)[: len(USUAL_E)])
    rows: list[Row] = []
    for key, (rank, _) in standings(samples, barred).items():
        row: Row = {RANK: rank, "Certifier": TableCell(_name(key), remark=unranked(barred.get(key, "")))}
        row["Mean"] = number(samples.get(key, []), ".4f")
        row |= {f"e = {e}": number(comparison.scores.get(key, {}).get(e, []), ".4f", interval=False) for e in shown}
        rows.append(row | measured(board, key, [f"precision@{top}"], comparison.seeds, interval=False))
    note = f"The mean is over e = {listed(averaged)}. The last column is the ensemble's plain accuracy."
    return Table(f"{name} against e fake users{scope(comparison)}", rows, note if samples else "", score="Mean")


def _ceilings(board: Board, curves: Curves, top: int) -> Iterator[Plot]:
    """Each over the attacks on its ensemble. Those that have none share a plot."""
    metric, label = f"certified_target_hr@{top}", f"Target HR@{top}"
    alone = []
    for key, sizes in curves.items():
        seeds = {seed for e in sizes for seed, record in board.cells[_at(key, e)].items() if metric in record.metrics}
        attacked = [c for c in board.cells if _attacks_the_certified(board, c, key) and seeds & board.cells[c].keys()]
        # Targets change with the seed, so the attacks and their ceiling need the same ones.
        if not (shared := sorted(seeds.intersection(*(board.cells[cell] for cell in attacked)))):
            continue
        ceiling = replace(_curve(board, key, sizes, metric, shared), style="ceiling")
        hits: dict[str, dict[int, float]] = defaultdict(dict)
        for cell in attacked:
            if values := board.values(cell, f"target_hr@{top}", shared):
                hits[f"{cell.attack} on {cell.defense}"][cell.budget.fake_users] = fmean(values)
        if hits:
            points = [Series(name, list(by_e), list(by_e.values()), style="points") for name, by_e in hits.items()]
            caption = f"The ceiling of {_name(key)} over the real attacks, {counted(len(shared), 'seed')}"
            yield Plot(caption, E_LABEL, label, [replace(ceiling, label="certified ceiling"), *points])
        else:
            alone.append(ceiling)
    if alone:
        yield Plot(f"The certified ceiling on the targets' HR@{top}, under any attack", E_LABEL, label, alone)


def _attacks_the_certified(board: Board, cell: Key, certified: Key) -> bool:
    if cell.recommender != certified.recommender or NONE in (cell.attack, cell.defense) or cell.tau is not None:
        return False
    defense, certifier = board.methods["defense"][cell.defense], board.methods["certifier"][certified.certifier]
    return is_certified_by(defense.parameters, certifier.parameters)


def _curve(board: Board, key: Key, sizes: Sequence[int], metric: str, seeds: Sequence[int]) -> Series:
    points = {e: fmean(values) for e in sorted(sizes) if (values := board.values(_at(key, e), metric, seeds))}
    return Series(_name(key), list(points), list(points.values()))


def _at(key: Key, e: int) -> Key:
    return key._replace(budget=Budget(e))


def _name(key: Key) -> str:
    return f"{key.certifier} on {key.recommender}"
