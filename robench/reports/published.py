"""The papers' figures, beside ours."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from robench.errors import InputError
from robench.reports.boards import Board, Budget, Key
from robench.reports.cells import Row, described, listed, measured, metric_name, number, style_of
from robench.reports.document import Block, Cell, Folded, Table
from robench.reports.victims import accuracy_metric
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
    metric: str
    value: float


def read_published(path: Path) -> list[Published]:
    try:
        return TypeAdapter(list[Published]).validate_python(yaml.safe_load(path.read_bytes()) or [])
    except ValidationError as error:
        first = error.errors()[0]
        place = [f"entry {part + 1}" if isinstance(part, int) else part for part in first["loc"]]
        raise InputError(": ".join([str(path), *place, first["msg"]])) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None


def published_blocks(board: Board, figures: Sequence[Published]) -> Iterator[Block]:
    """A source appears only on the boards that repeat one of its attacks or certificates."""
    if board.goal != "promote":
        return
    matches = [(figure, *_ours(board, figure)) for figure in figures if figure.dataset == board.dataset]
    repeated = [figure for figure, _, values in matches if values and (figure.attack, figure.certifier) != (NONE, NONE)]
    for source in dict.fromkeys(figure.source for figure in repeated):
        rows = [_row(board, figure, key, values) for figure, key, values in matches if figure.source == source]
        # What all rows have in common goes into the caption, so that the figures fit on a phone.
        common = {name: rows[0][name] for name in ("Metric", "Recommender") if len({row[name] for row in rows}) == 1}
        rows = [{name: cell for name, cell in row.items() if name not in common} for row in rows]
        note = "The paper has its own split, targets and code."
        yield Folded(source, [Table(listed([source, *common.values()]), rows, note)])


def _ours(board: Board, figure: Published) -> tuple[Key, list[float]]:
    wanted = Key(
        figure.recommender, figure.attack, figure.defense, figure.certifier, Budget(figure.fake_users, figure.power)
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
        "Paper": number([figure.value], style_of(figure.metric)),
        "Ours": number(values, style_of(figure.metric)) if values else Cell("not run"),
        **{f"Our {name}": cell for name, cell in accuracy.items()},
    }
