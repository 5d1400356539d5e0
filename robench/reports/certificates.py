"""Certifiers by their curves, and the ceiling on the hit ratio over the attacks that were tried."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from robench.analysis.boards import Board, Budget, Key, certified_systems
from robench.analysis.comparisons import Comparison, Observation, comparisons
from robench.analysis.names import metric_name
from robench.analysis.sources import mean_of
from robench.analysis.victims import flag, problem_of
from robench.reports.cells import BEATEN, RANK, Ranking, Row, counted, figure, listed, measured, scope, unranked
from robench.reports.document import BLANK, Block, Plot, Series, Table, TableCell
from robench.results import NONE

USUAL_E = (0, 1, 2, 5, 10)  # a table has room for so many, and prefers these
UNATTACKED = "Precision and coverage are those without an attack."
CEILINGS = (
    "Ceilings are rounded up. The certified price is the fewest fake users whose ceiling allows the hit ratio to rise "
    "by the suite's `price.reach`, which is 0.05 by default."
)
E_LABEL = "Fake users, e"
Curves = dict[Key, list[int]]  # by the key of a certifier's cell for e = 0, its values of e


def certificate_blocks(board: Board) -> Iterator[Block]:
    """Certificates about other lists or other items cannot be compared, so each kind has its own tables."""
    kinds: dict[tuple[int, str], Curves] = defaultdict(lambda: defaultdict(list))
    for key, records in board.cells.items():
        if key.certifier != NONE and any(record.status != "skipped" for record in records.values()):
            parameters = board.methods["certifier"][key.certifier].parameters
            kind = parameters.get("top", 10), parameters.get("reference", "test")
            kinds[kind][key._replace(budget=Budget())].append(key.budget.fake_users)
    for (top, reference), curves in kinds.items():
        metric = f"certified_precision@{top}"
        name = metric_name(metric) + ("" if reference == "test" else " on the clean lists")
        found = comparisons(
            {key: each for key, sizes in curves.items() if (each := _outcomes(board, key, sizes, metric))}
        )
        yield from (_table(board, comparison, top, name) for comparison in found)
        seeds = {key: comparison.seeds for comparison in reversed(found) for key in comparison.scores}
        if series := [_curve(board, key, sizes, metric, seeds[key]) for key, sizes in curves.items() if key in seeds]:
            yield Plot(f"{name} against the number of fake users", E_LABEL, metric_name(metric), series)
        if board.goal == "promote":
            yield from _ceiling_table(board, curves, top)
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
    shown, metric = _shown(comparison.conditions), f"certified_precision@{top}"
    rows: list[Row] = []
    for key in (ranking := Ranking.of(samples, barred, _name)).order:
        row: Row = {RANK: ranking.rank(key), "Certifier": TableCell(_name(key), remark=unranked(barred.get(key, "")))}
        row["Mean"] = figure(metric, samples.get(key, []))
        row |= {f"e = {e}": figure(metric, comparison.scores.get(key, {}).get(e, []), interval=False) for e in shown}
        rows.append(row | _model(board, key, top, comparison.seeds) | {BEATEN: ranking.beaten_by(key)})
    note = f"Floors are rounded down. The mean is over e = {listed(averaged)}. {UNATTACKED}"
    caption, lead = (
        f"{name} against e fake users{scope(comparison)}",
        ranking.lead("certifies most", len(comparison.seeds)),
    )
    return Table(caption, rows, note if samples else "", [BEATEN], "Mean", bars=True, lead=lead)


def _ceiling_table(board: Board, curves: Curves, top: int) -> Iterator[Table]:
    metric, price = f"certified_target_hr@{top}", f"certified_price@{top}"
    bounded = {key: list(board.cells[key]) for key in curves if key in board.cells}
    bounded = {
        key: seeds
        for key, seeds in bounded.items()
        if any(board.values(_at(key, e), metric, seeds) for e in curves[key])
    }
    shown, rows = _shown(sorted({e for key in bounded for e in curves[key]})), []
    for key, seeds in bounded.items():
        row: Row = {"Certifier": _name(key), metric_name(price): certified_price(board.values(key, price, seeds))}
        row |= {f"e = {e}": figure(metric, board.values(_at(key, e), metric, seeds), interval=False) for e in shown}
        rows.append(row | _model(board, key, top, seeds))
    if rows:
        yield Table(f"The ceiling on the targets' HR@{top} against e fake users", rows, f"{CEILINGS} {UNATTACKED}")


def certified_price(values: Sequence[float], holds_for: str = "") -> TableCell:
    """Their geometric mean, as for prices."""
    if not values:
        return BLANK
    mean = mean_of("certified_price", values)
    return replace(
        figure("certified_price", [mean], ".1f" if mean < 10 else ".0f"), aside=holds_for and f"({holds_for})"
    )


def _shown(sizes: Sequence[int]) -> list[int]:
    spread = [sizes[round(share * (len(sizes) - 1))] for share in (0, 1, 0.5, 0.25, 0.75)] if sizes else []
    preferred = dict.fromkeys([*(e for e in USUAL_E if e in sizes and sizes[-1] <= 2 * USUAL_E[-1]), *spread])
    return sorted(list(preferred)[: len(USUAL_E)])


def _model(board: Board, key: Key, top: int, seeds: Sequence[int]) -> Row:
    notes = [record.note or "the ideal ensemble" for record in board.cells.get(key, {}).values() if record.metrics]
    plain = measured(board, key, [f"precision@{top}", f"coverage@{top}"], seeds, interval=False)
    return plain | {"Holds for": notes[0] if notes else ""}


def _ceilings(board: Board, curves: Curves, top: int) -> Iterator[Plot]:
    """Each over the attacks on its system. Those that have none share a plot."""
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
                name = cell.attack if cell.defense == key.defense else f"{cell.attack} on {cell.defense}"
                hits[name][cell.budget.fake_users] = fmean(values)
        if hits:
            points = [Series(name, list(by_e), list(by_e.values()), style="points") for name, by_e in hits.items()]
            caption = f"The ceiling of {_name(key)} over the real attacks, {counted(len(shared), 'seed')}"
            yield Plot(caption, E_LABEL, label, [replace(ceiling, label="certified ceiling"), *points])
        else:
            alone.append(ceiling)
    if alone:
        yield Plot(f"The certified ceiling on the targets' HR@{top}, under any attack", E_LABEL, label, alone)


def _attacks_the_certified(board: Board, cell: Key, certified: Key) -> bool:
    system = Key(cell.recommender, defense=cell.defense)
    return cell.attack != NONE and cell.tau is None and system in certified_systems(board, certified)


def _curve(board: Board, key: Key, sizes: Sequence[int], metric: str, seeds: Sequence[int]) -> Series:
    points = {e: fmean(values) for e in sorted(sizes) if (values := board.values(_at(key, e), metric, seeds))}
    return Series(_name(key), list(points), list(points.values()))


def _at(key: Key, e: int) -> Key:
    return key._replace(budget=Budget(e))


def _name(key: Key) -> str:
    return f"{key.certifier} on {key.recommender}" + f" + {key.defense}" * (key.defense != NONE)
