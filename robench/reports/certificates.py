"""Certifiers by their curves, and the ceiling on the hit ratio over the attacks that were tried."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from robench.reports.boards import ENSEMBLE, Board, Budget, Key
from robench.reports.cells import RANK, Row, listed, measured, metric_name, number, scope, standings, unranked
from robench.reports.contests import Contest, Trial, contests
from robench.reports.document import Block, Cell, Plot, Series, Table
from robench.reports.victims import flag, problem_of
from robench.results import NONE

MOST_COLUMNS = 5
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
        found = contests({key: _outcomes(board, key, sizes, metric) for key, sizes in curves.items()})
        yield from (_table(board, contest, top, name) for contest in found)
        series = [
            _curve(board, _name(key), key, curves[key], metric, seeds)
            for key, seeds in {key: c.seeds for c in reversed(found) for key in c.scores}.items()
        ]
        if series:
            yield Plot(f"{name} against the number of fake users", E_LABEL, metric_name(metric), series)
        if board.goal == "promote":
            yield from _ceilings(board, curves, top)


def _outcomes(board: Board, key: Key, sizes: Sequence[int], metric: str) -> dict[Trial, float | str]:
    return {
        Trial(Budget(), e, seed): problem_of(record, metric) or record.metrics[metric]
        for e in sizes
        for seed, record in board.cells[_at(key, e)].items()
        if record.status != "ok" or metric in record.metrics
    }


def _table(board: Board, contest: Contest[Key], top: int, name: str) -> Table:
    averaged = [e for e in contest.ordeals if e] or contest.ordeals
    samples = {
        key: [fmean(curve) for curve in zip(*(scores[e] for e in averaged), strict=True)]
        for key, scores in contest.scores.items()
    }
    barred = {key: reason for key in samples if (reason := flag(board, key))} | contest.problems
    # Certificates fade quickly, so the small values of e say the most.
    shown = contest.ordeals[:MOST_COLUMNS]
    rows: list[Row] = []
    for key, (rank, _) in standings(samples, barred).items():
        row: Row = {RANK: rank, "Certifier": Cell(_name(key), remark=unranked(barred.get(key, "")))}
        row["Mean"] = number(samples.get(key, []), ".4f")
        row |= {f"e = {e}": number(contest.scores.get(key, {}).get(e, []), ".4f", interval=False) for e in shown}
        rows.append(row | measured(board, key, [f"precision@{top}"], contest.seeds, interval=False))
    note = f"The mean is over e = {listed(averaged)}. The last column is the ensemble's plain accuracy."
    return Table(f"{name} against e fake users{scope(contest)}", rows, note if samples else "")


def _ceilings(board: Board, curves: Curves, top: int) -> Iterator[Plot]:
    """Over the attacks where there are any, and otherwise all in one plot."""
    metric, label = f"certified_target_hr@{top}", f"Target HR@{top}"
    alone = []
    for key, sizes in curves.items():
        seeds = {seed for e in sizes for seed, record in board.cells[_at(key, e)].items() if metric in record.metrics}
        attacked = [
            cell
            for cell in board.cells
            if _attacks_the_certified(board, cell, key) and seeds & board.cells[cell].keys()
        ]
        # Targets change with the seed, so the attacks and their ceiling need the same ones.
        if shared := sorted(seeds.intersection(*(board.cells[cell] for cell in attacked))):
            tried: dict[str, dict[int, float]] = defaultdict(dict)
            for cell in attacked:
                if values := board.values(cell, f"target_hr@{top}", shared):
                    name = f"{cell.attack} on {cell.defense}"
                    tried[name][cell.budget.fake_users] = fmean(values)
            ceiling = _curve(
                board, "certified ceiling" if tried else _name(key), key, sizes, metric, shared, dashed=True
            )
            if tried:
                points = [Series(name, list(hits), list(hits.values()), style="points") for name, hits in tried.items()]
                yield Plot(f"The ceiling of {_name(key)} over the real attacks", E_LABEL, label, [ceiling, *points])
            else:
                alone.append(ceiling)
    if alone:
        yield Plot(f"The certified ceiling on the targets' HR@{top}, under any attack", E_LABEL, label, alone)


def _attacks_the_certified(board: Board, cell: Key, certified: Key) -> bool:
    """The bound is on the ensemble of all possible models, so their number is the one parameter that may differ."""
    if cell.recommender != certified.recommender or NONE in (cell.attack, cell.defense) or cell.tau is not None:
        return False
    defense = board.methods["defense"][cell.defense].parameters
    certifier = board.methods["certifier"][certified.certifier].parameters
    shared = (defense.keys() & certifier.keys()) - {"name", "models"}
    return defense.get("name") == ENSEMBLE and all(defense[name] == certifier[name] for name in shared)


def _curve(
    board: Board, label: str, key: Key, sizes: Sequence[int], metric: str, seeds: Sequence[int], *, dashed: bool = False
) -> Series:
    points = {e: fmean(values) for e in sorted(sizes) if (values := board.values(_at(key, e), metric, seeds))}
    return Series(label, list(points), list(points.values()), style="dashed" if dashed else "line")


def _at(key: Key, e: int) -> Key:
    return key._replace(budget=Budget(e))


def _name(key: Key) -> str:
    return f"{key.certifier} on {key.recommender}"
