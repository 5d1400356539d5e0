"""The ranking of systems by the price of an attack, and their hit ratio against the budget."""

from collections.abc import Iterator
from statistics import fmean

from robench.analysis.boards import Board, Key
from robench.analysis.prices import Prices, Ratio, geometric
from robench.analysis.victims import Victim, marked
from robench.reports.cells import BEATS, RANK, Row, accuracy_metrics, counted, listed, measured, rank_cells, unranked
from robench.reports.certificates import certified_price
from robench.reports.document import BLANK, Block, Plot, Series, Table, TableCell
from robench.results import NONE

PRICE, FLOOR = "Price", "Certified floor"
READING = (
    "The price is the fewest fake users with which an attack {moves} the targets' HR@{top} by {reach:g} from the "
    "system's own clean run, so higher is more robust. It is a geometric mean over the targets, with its 95% interval. "
    "Ratios and ranks are paired by target. A better attack could only lower a price. "
)
BRACKET = "No attack at all is cheaper than the certified floor, on the model that it names. "
OVER = '"Over" marks a lower bound: for some targets, {most:,} fake users were not enough. '


def price_blocks(board: Board) -> Iterator[Block]:
    if board.prices:
        prices = Prices(board)
        yield price_table(prices)
        curves = {_name(system, prices.flags.get(system, "")): prices.curve(system) for system in prices.records}
        if series := [Series(name, list(curve), list(curve.values())) for name, curve in curves.items()]:
            caption = f"HR@{prices.top} against the number of fake users, under the cheapest attack"
            yield Plot(caption, "Fake users", f"HR@{prices.top}", series, log_x=True)


def price_table(prices: Prices) -> Table:
    board, ranks = prices.board, rank_cells(prices.standings)
    seeds = sorted({seed for seed, _ in prices.trials})
    order = [*ranks, *sorted(prices.flags, key=lambda system: -fmean(prices.logs[system])), *prices.problems]
    rows: list[Row] = []
    for system in order:
        rank, beats = ranks.get(system, (BLANK, BLANK))
        row: Row = {RANK: rank, "System": TableCell(_name(system), remark=_remark(prices, system))}
        row |= _figures(prices, system) if system in prices.records else {}
        quality = [*accuracy_metrics(board), f"coverage@{prices.top}"]
        rows.append(row | {BEATS: beats} | measured(board, system, quality, seeds, interval=False))
    moves = "lowers" if board.goal == "demote" else "raises"
    note = READING.format(moves=moves, **board.settings["threat"]["price"])
    note += BRACKET * any(FLOOR in row for row in rows)
    if bounded := [system for system in prices.records if prices.unreached(system)]:
        note += OVER.format(most=max(record.fake_users for record in prices.records[bounded[0]]))
    caption = f"Systems by the price of an attack, {counted(len(prices.trials), 'set')} of targets"
    return Table(caption, rows, note.strip(), minor=[BEATS, "Share of users"], score=PRICE)


def _figures(prices: Prices, system: Key) -> Row:
    over, price, facts = bool(prices.unreached(system)), geometric(prices.logs[system]), prices.board.facts
    row: Row = {PRICE: _ranged(price, ",.1f" if price.mean < 10 else ",.0f", over)}
    if any(prices.floor(other) for other in prices.records):
        floor = prices.floor(system)
        row[FLOOR] = certified_price([floor.price], floor.holds_for) if floor else TableCell("none")
    if facts:
        row["Share of users"] = _ranged(Ratio(price.mean / facts.users), ".2%", over)
    if (reference := prices.reference) and len(prices.records) > 1:
        ratio = _ranged(prices.ratio(system, reference), ".2f", over, "x")
        row[f"Against {_name(reference)}"] = BLANK if system == reference else ratio
    return row | {"Cheapest attack": prices.cheapest_attack(system)}


def _ranged(ratio: Ratio, style: str, over: bool, unit: str = "") -> TableCell:
    """A lower bound has no upper end."""
    interval = f"(at least {ratio.low:{style}})" if over and ratio.low else ""
    if ratio.low and not over:
        interval = f"({ratio.low:{style}} to {ratio.high:{style}})"
    return TableCell(f"{'over ' * over}{ratio.mean:{style}}{unit}", ratio.mean, aside=interval)


def _remark(prices: Prices, system: Key) -> str:
    if reason := prices.problems.get(system) or prices.flags.get(system):
        return unranked(reason)
    cheapest = {prices.cheapest_attack(other) for other in prices.records}
    at_floor = all(record.fake_users == 1 for record in prices.records[system])
    unfaced = [] if at_floor else sorted(cheapest - prices.attacks(system))
    remarks = [Victim(prices.board, system.recommender).caveat, f"it has not faced {listed(unfaced)}" * bool(unfaced)]
    return "; ".join(filter(None, remarks))


def _name(system: Key, flag: str = "") -> str:
    return marked(system.recommender + ("" if system.defense == NONE else f" + {system.defense}"), flag)
