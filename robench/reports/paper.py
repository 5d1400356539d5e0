"""Tables of one metric, as a paper prints them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from robench.analysis.boards import merge
from robench.analysis.grids import Axis, Grid, Measured, Place, grids
from robench.analysis.names import metric_name
from robench.analysis.prices import geometric
from robench.analysis.sources import mean_of
from robench.analysis.statistics import places
from robench.reports.cells import BEATEN, RANK, Ranking, Row, counted, figure, listed
from robench.reports.document import Document, Table, TableCell
from robench.reports.prices import ranged
from robench.results import NONE, Results

FEWEST_DECIMALS, MOST_DECIMALS = 3, 6  # results are stored with 6
CLEAR, LEVEL = "*", "†"
MARKS = (
    "The best of each column is bold, and has a * if it beats all the others. A † marks those that it does not beat "
    "(paired t tests, with a false discovery rate of 5%). "
)
ONE_TRIAL = "With one trial there are no intervals. The best of each column is bold. "
FEWER = "An entry in brackets has fewer trials, and is not compared."


def metric_tables(
    results: Sequence[Results], metric: str | None, rows: Axis | None, columns: Axis | None, decimals: int | None
) -> Document:
    boards = merge(results)
    prices = [f"price@{board.settings['threat']['price']['top']}" for board in boards if board.prices]
    usual = next(iter([*prices, *(name for board in boards for name in board.metrics("target_hr"))]), "detection_auc")
    found = grids(boards, (metric or usual).lower(), rows, columns)
    tables = [_table(grid, _decimals(grid) if decimals is None else decimals, columns) for grid in found]
    return Document(metric_name(found[0].metric), tables)


def _table(grid: Grid, decimals: int, columns: Axis | None) -> Table:
    """Without columns, the rows are ranked."""
    rows: dict[Place, Row] = {}
    for column, cells in grid.cells.items():
        samples = grid.samples(column)
        floors = [row for row in samples if cells[row].is_floor]
        standings = places(samples, lower_is_better=grid.lower_is_better, floors=floors)
        ranking = Ranking(standings, [row for row in cells if row not in samples], _named)
        for place in cells if columns else ranking.order:
            names: Row = {axis.title(): name for axis, name in place}
            cell = _marked(_figure(grid, cells[place], decimals), place, samples, ranking)
            if columns:
                heading = column[0][1]
                rows.setdefault(place, names)[f"{heading} " if heading in names else heading] = cell
            else:
                score: Row = {metric_name(grid.metric): cell, BEATEN: ranking.beaten_by(place)}
                rows[place] = {RANK: ranking.rank(place), **names, **score}
    about = listed(name if axis == "dataset" else f"{axis} {name}" for axis, name in grid.shared if name != NONE)
    caption = metric_name(grid.metric) + f" by {columns}" * bool(columns) + f" on {about}" * bool(about)
    return Table(f"{caption}; {'lower' if grid.lower_is_better else 'higher'} is better", [*rows.values()], _note(grid))


def _note(grid: Grid) -> str:
    size = max(len(cell.values) for column in grid.cells.values() for cell in column.values())
    trials = f"{counted(size, 'set')} of targets" if grid.metric.startswith("price") else counted(size, "seed")
    intervals = f"{'Geometric means' if grid.is_price else 'Means'} over {trials}, with 95% t intervals. "
    has_short_rows = any(len(grid.samples(column)) < len(cells) for column, cells in grid.cells.items())
    return ((intervals + MARKS if size > 1 else ONE_TRIAL) + FEWER * has_short_rows).strip()


def _figure(grid: Grid, measured: Measured, decimals: int) -> TableCell:
    values = list(measured.values.values())
    if grid.metric.startswith("price@"):
        return ranged(geometric(list(map(math.log, values))), f",.{decimals}f", measured.is_floor)
    if grid.is_price:
        values = [mean_of(grid.metric, values)]
    return figure(grid.metric, values, f".{decimals}f")


def _marked(cell: TableCell, row: Place, samples: dict[Place, list[float]], ranking: Ranking[Place]) -> TableCell:
    if row not in samples:
        return replace(cell, text=f"({cell.text})")
    best, *others = ranking.standings
    if not others:
        return cell
    level = [each for each in others if best not in ranking.standings[each].beaten_by]
    mark = CLEAR * (not level) if row == best else LEVEL * (row in level)
    return replace(cell, bold=fmean(samples[row]) == fmean(samples[best]), mark=mark * (len(samples[row]) > 1))


def _decimals(grid: Grid) -> int:
    """Enough for two digits of the smallest value, and to tell the best of each column from the next."""
    if grid.is_price:
        return 1
    columns = [sorted({fmean(cell.values.values()) for cell in column.values()}) for column in grid.cells.values()]
    gaps = [
        means[1] - means[0] if grid.lower_is_better else means[-1] - means[-2] for means in columns if len(means) > 1
    ]
    smallest = min([abs(mean) / 10 for means in columns for mean in means if mean] + gaps, default=1)
    return min(max(FEWEST_DECIMALS, math.ceil(-math.log10(smallest) - 1e-9)), MOST_DECIMALS)


def _named(row: Place) -> str:
    return " / ".join(name for _, name in row if name != NONE) or NONE
