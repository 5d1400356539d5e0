"""The site's pages that gather one topic from all the boards. The boards come by their addresses."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from robench.analysis.boards import Board, Key
from robench.analysis.prices import Prices
from robench.analysis.victims import victims
from robench.reports import rankings
from robench.reports.across import attacks_across
from robench.reports.cells import Row, count, counted
from robench.reports.document import Block, Heading, Link, Links, Paragraph, Table, TableCell
from robench.reports.methods import Described, methods_on
from robench.reports.pages import data_summary, remade, threat_summary
from robench.reports.prices import SYSTEM, price_table, system_name
from robench.results import KINDS

Boards = Mapping[str, Board]


def gathered(boards: Boards, blocks_of: Callable[[Board], Iterable[Block]]) -> Iterator[Block]:
    for address, board in boards.items():
        if blocks := remade(board, blocks_of(board)):
            yield from (
                Heading(board.title, 3, address),
                Paragraph(f"{data_summary(board)} {threat_summary(board)}".strip()),
            )
            yield from blocks


def attack_blocks(boards: Boards) -> Iterator[Block]:
    """The comparisons over several recommenders, and then the first tables of each data set's largest board."""
    yield from gathered(boards, lambda board: attacks_across(victims(board)))
    by_size = sorted(boards.items(), key=lambda item: len(item[1].cells))
    largest = {board.dataset: address for address, board in by_size if not board.prices}
    yield from gathered(
        {address: board for address, board in boards.items() if address in largest.values()}, _headlines
    )


def _headlines(board: Board) -> Iterator[Table]:
    for victim in [victim for victim in victims(board) if victim.attacks and not victim.flag][:1]:
        yield from (rankings.attack_table(victim, comparison) for comparison in victim.attack_comparisons[:1])
        yield from (rankings.defense_table(victim, comparison) for comparison in victim.defense_comparisons[:1])


def board_list(boards: Boards) -> Table:
    rows: list[Row] = [
        {
            "Experiment": TableCell(board.title, links=[Link(board.title, address)]),
            "What it holds": "; ".join(dict.fromkeys(run.description or run.suite for run in board.runs)),
            "Seeds": count(len(board.seeds)),
        }
        for address, board in boards.items()
    ]
    return Table(f"{counted(len(rows), 'experiment')}, each on one data set under one threat", rows)


def method_list(methods: Sequence[Described]) -> Iterator[Block]:
    for kind in KINDS:
        rows: list[Row] = [
            {kind.title(): each.name, "What it is": each.summary} for each in methods if each.kind == kind
        ]
        yield from (Heading(f"{kind.title()}s", 3), Table(counted(len(rows), kind), rows, commands=["robench list"]))


def method_results(method: Described, main: Mapping[str, Prices], boards: Boards) -> Iterator[Block]:
    """Its rows of the main tables, and the way to all the rest."""
    yield Heading("Results", 3)
    for prices in main.values():
        names = {shown for (_, shown), each in methods_on([prices.board]).items() if each == method}
        own = {system_name(key) for key in prices.board.prices if _takes_part(method.kind, names, prices, key)}
        (table,) = remade(prices.board, [price_table(prices)])
        assert isinstance(table, Table)
        if rows := [row for row, cell in zip(table.rows, table.columns[SYSTEM], strict=True) if cell.text in own]:
            caption = f"{prices.board.title}: its rows among {counted(len(prices.standings), 'ranked system')}"
            yield replace(table, caption=caption, rows=rows, lead="", bars=False)
    found = [Link(board.title, address) for address, board in boards.items() if method in methods_on([board]).values()]
    yield from (
        (Paragraph("It is part of these experiments:"), Links(found)) if found else [Paragraph("It has not been run.")]
    )


def _takes_part(kind: str, names: set[str], prices: Prices, system: Key) -> bool:
    if kind in ("recommender", "defense"):
        return getattr(system, kind) in names
    if system not in prices.records:
        return False
    return prices.cheapest_attack(system) in names if kind == "attack" else bool(names and prices.floor(system))
