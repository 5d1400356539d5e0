"""One stored metric, laid out by any of the things that tell cells apart."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from robench.analysis.boards import Board, Key
from robench.errors import InputError, suggest
from robench.results import KINDS, NONE, Record

Axis = Literal["dataset", "recommender", "attack", "defense", "certifier", "detector", "power", "tau"]
AXES: tuple[Axis, ...] = get_args(Axis)
Place = tuple[tuple[Axis, str], ...]
Trials = dict[object, float]  # by seed, or by seed and set of targets


class Measured(NamedTuple):
    place: dict[Axis, str]
    values: Trials
    is_floor: bool  # a price that was not always reached
    goal: str

    def at(self, axes: Sequence[Axis]) -> Place:
        return tuple((axis, self.place[axis]) for axis in axes)


@dataclass(frozen=True)
class Grid:
    metric: str
    shared: Place
    cells: dict[Place, dict[Place, Measured]]  # by column and row

    @property
    def is_price(self) -> bool:
        return self.metric.startswith(("price@", "certified_price"))

    @property
    def lower_is_better(self) -> bool:
        """For the defender, unless the rows are attacks."""
        rows = [row for column in self.cells.values() for row in column]
        goal = next(cell.goal for column in self.cells.values() for cell in column.values())
        harms = self.metric.startswith(("rmse", "price_reached")) or ("target" in self.metric and goal != "demote")
        return harms != ({axis for axis, _ in rows[0]} - {"power"} == {"attack"})

    def samples(self, column: Place) -> dict[Place, list[float]]:
        """The rows that have all the trials of the fullest, with prices as logarithms."""
        cells = self.cells[column]
        trials = max((cell.values for cell in cells.values()), key=len)
        scale = math.log if self.is_price else float
        full = {row: cell for row, cell in cells.items() if cell.values.keys() >= trials.keys()}
        return {row: [scale(cell.values[trial]) for trial in trials] for row, cell in full.items()}


def grids(boards: Sequence[Board], metric: str, rows: Axis | None, columns: Axis | None) -> list[Grid]:
    """One for each combination of what neither axis shows. Without ``rows``, a row is whatever varies on a board."""
    if rows and rows == columns:
        raise InputError(f"the rows and the columns cannot both be by {rows}")
    if not (found := [each for board in boards for each in _measured(board, metric)]):
        stored = {
            name
            for board in boards
            for _, records in _cells(board)
            for each in records.values()
            for name in each.metrics
        }
        raise InputError(f"no cell has the metric '{metric}'; {suggest(metric, sorted(stored))}")
    varied: list[Axis] = [axis for axis in AXES if len({each.place[axis] for each in found}) > 1 and axis != columns]
    down: list[Axis] = [rows] if rows else [axis for axis in varied if axis != "dataset"] or ["recommender"]
    across = [columns] if columns else []
    rest = [axis for axis in AXES if axis not in (*down, *across)]
    cells: dict[Place, dict[Place, dict[Place, Measured]]] = defaultdict(lambda: defaultdict(dict))
    for each in _with_clean_at_every_budget(found) if "power" in rest and "attack" not in rest else found:
        cells[each.at(rest)][each.at(across)][each.at(down)] = each
    return [Grid(metric, shared, dict(table)) for shared, table in cells.items()]


def _cells(board: Board) -> Iterator[tuple[Key, dict[object, Record]]]:
    for table in board.cells, board.detections, board.prices:
        clean_first = sorted(table, key=lambda key: (key.attack != NONE, key.budget))
        yield from ((key, dict(table[key].items())) for key in clean_first)


def _measured(board: Board, metric: str) -> Iterator[Measured]:
    """A cell that failed on some seed is left out, so that it cannot win on the others."""
    for key, records in _cells(board):
        values = {trial: record.metrics[metric] for trial, record in records.items() if metric in record.metrics}
        if values and all(record.status == "ok" for record in records.values()):
            place = {"dataset": board.title} | {kind: getattr(key, kind) for kind in KINDS}
            place |= {"power": str(key.budget) if any(key.budget) else NONE}
            place |= {"tau": NONE if key.tau is None else f"{key.tau:g}"}
            reached = metric.replace("price@", "price_reached@")
            is_floor = reached != metric and not all(each.metrics.get(reached, 1) for each in records.values())
            yield Measured({axis: place[axis] for axis in AXES}, values, is_floor, board.goal)


def _with_clean_at_every_budget(found: list[Measured]) -> Iterator[Measured]:
    budgets: dict[str, dict[str, None]] = defaultdict(dict)
    for each in found:
        if each.place["attack"] != NONE:
            budgets[each.place["dataset"]][each.place["power"]] = None
    for each in found:
        is_clean = each.place["attack"] == each.place["certifier"] == NONE
        for power in (is_clean and budgets[each.place["dataset"]]) or [each.place["power"]]:
            yield each._replace(place=each.place | {"power": power})
