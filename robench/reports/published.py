"""The papers' figures, beside ours."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from pydantic import BaseModel, ConfigDict

from robench.analysis.boards import Board, Budget, Key
from robench.analysis.names import metric_name
from robench.analysis.victims import accuracy_metric
from robench.reports import cells
from robench.reports.cells import Row, described, listed, measured, number
from robench.reports.document import Block, Link, Table, TableCell
from robench.results import NONE


class Published(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    source: str
    dataset: str
    recommender: str
    attack: str = NONE
    defense: str = NONE
    certifier: str = NONE
    power: float = 0.0
    fake_users: int = 0
    split: dict[str, Any] = {}  # if it is known; the figure is then compared only where the split has these settings
    metric: str
    value: float


def published_blocks(board: Board, figures: Sequence[Published]) -> Iterator[Block]:
    """A source appears only on the boards that repeat one of its attacks or certificates."""
    if board.goal != "promote":
        return
    matches = [(figure, *_ours(board, figure)) for figure in figures if _is_about(figure, board)]
    repeated = [figure for figure, _, values in matches if values and (figure.attack, figure.certifier) != (NONE, NONE)]
    for source in dict.fromkeys(figure.source for figure in repeated):
        rows = [_row(board, figure, key, values) for figure, key, values in matches if figure.source == source]
        # What all rows have in common goes into the caption, so that the figures fit on a phone.
        common = {name: rows[0][name] for name in ("Metric", "Recommender") if len({row[name] for row in rows}) == 1}
        rows = [{name: cell for name, cell in row.items() if name not in common} for row in rows]
        note = "The paper has its own split, targets and code."
        commands = [*dict.fromkeys(run.command for run in board.runs), "robench leaderboard build"]
        yield Table(listed([source, *common.values()]), rows, note, commands=commands)


def accuracy_table(boards: dict[str, Board], figures: Sequence[Published]) -> Iterator[Table]:
    """Plain recommenders on the very splits of the published figures. The boards come by their links."""
    rows: list[Row] = []
    for figure in (figure for figure in figures if figure.split and (figure.attack, figure.certifier) == (NONE, NONE)):
        found = [(link, _ours(board, figure)[1]) for link, board in boards.items() if _is_about(figure, board)]
        for link, values in [(link, values) for link, values in found if values][:1]:
            rows.append(
                {
                    "Data set": TableCell(boards[link].title, links=[Link(boards[link].title, link)]),
                    "Recommender": figure.recommender,
                    "Metric": metric_name(figure.metric),
                    "Published": number([figure.value], ".4f"),
                    "Ours": number(values, ".4f"),
                    "Share": number([fmean(values) / figure.value], ".0%"),
                    "Source": figure.source,
                }
            )
    if rows:
        yield Table("Accuracy with robench's defaults, beside published figures on the same splits", rows)


def _is_about(figure: Published, board: Board) -> bool:
    split = board.settings["split"]
    return figure.dataset == board.dataset and all(split.get(name) == value for name, value in figure.split.items())


def _ours(board: Board, figure: Published) -> tuple[Key, list[float]]:
    wanted = Key(
        figure.recommender,
        figure.attack,
        figure.defense,
        figure.certifier,
        budget=Budget(figure.fake_users, figure.power),
    )
    for key, records in board.cells.items():
        same_budget = key.budget.power == figure.power if figure.power else key.budget.fake_users == figure.fake_users
        if same_budget and key._replace(budget=wanted.budget) == wanted:
            return key, board.values(key, figure.metric, list(records))
    return wanted, []


def _row(board: Board, figure: Published, key: Key, values: list[float]) -> Row:
    accuracy = measured(board, key, [accuracy_metric(board, key)], list(board.cells[key])) if values else {}
    return described(key) | {
        "Metric": metric_name(figure.metric),
        "Paper": cells.figure(figure.metric, [figure.value]),
        "Ours": cells.figure(figure.metric, values) if values else TableCell("not run"),
        **{f"Our {name}": cell for name, cell in accuracy.items()},
    }
