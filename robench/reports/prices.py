"""The ranking of systems by the price of an attack, and their hit ratio against the budget."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import cast

from robench.analysis.boards import Board, Key
from robench.analysis.names import metric_name
from robench.analysis.prices import Prices, Ratio, geometric
from robench.analysis.victims import Victim, marked
from robench.reports.cells import BEATEN, RANK, Ranking, Row, accuracy_metrics, counted, listed, measured, unranked
from robench.reports.certificates import certified_price
from robench.reports.document import BLANK, Block, Plot, Series, Table, TableCell
from robench.results import NONE

SYSTEM, PRICE, FLOOR, SHARE, CHEAPEST = "System", "Price", "Certified floor", "Share of users", "Cheapest attack"
MOST_CURVES = 8
READING = (
    "The price is the fewest fake users with which an attack {moves} the targets' HR@{top} by {reach:g} from the "
    "system's own clean run, so higher is more robust. It is a geometric mean over the targets, with its 95% interval. "
    "Ratios and ranks are paired by target. A better attack could only lower a price. "
)
BRACKET = "No attack at all is cheaper than the certified floor. "
OVER = '"Over" marks a lower bound: for some targets, {most:,} fake users were not enough. '


def price_blocks(board: Board) -> Iterator[Block]:
    if board.prices:
        prices = Prices(board)
        yield price_table(prices)
        yield from price_plot(prices)
        for recommender, systems in _families(prices).items():
            curves = {system_name(system, prices.flags.get(system, "")): prices.curve(system) for system in systems}
            series = [Series(name, list(curve), list(curve.values())) for name, curve in curves.items()]
            subject = f"HR@{prices.top}" + f" of {recommender}" * bool(recommender)
            caption = f"{subject} against the number of fake users, under the cheapest attack"
            yield Plot(caption, "Fake users", f"HR@{prices.top}", series, log_x=True)


def price_table(prices: Prices) -> Table:
    board, seeds = prices.board, sorted({seed for seed, _ in prices.trials})
    flagged = sorted(prices.flags, key=lambda system: -fmean(prices.logs[system]))
    ranking = Ranking(prices.standings, [*flagged, *prices.problems], system_name)
    quality = [*accuracy_metrics(board), f"coverage@{prices.top}"]
    quality = quality if all(board.values(system, "rmse", seeds) for system in prices.records) else quality[1:]
    rows: list[Row] = []
    for system in ranking.order:
        row: Row = {RANK: ranking.rank(system), SYSTEM: TableCell(system_name(system), remark=_remark(prices, system))}
        row |= _bounds(prices, system) if system in prices.records else {}
        row |= measured(board, system, quality, seeds, interval=False)
        row |= _comparison(prices, system) if system in prices.records else {}
        rows.append(row | {BEATEN: ranking.beaten_by(system)})
    moves = "lowers" if board.goal == "demote" else "raises"
    note = READING.format(moves=moves, **board.settings["threat"]["price"])
    note += BRACKET * any(FLOOR in row for row in rows)
    if bounded := [system for system in prices.records if prices.unreached(system)]:
        note += OVER.format(most=max(record.fake_users for record in prices.records[bounded[0]]))
    caption = f"Systems by the price of an attack, {counted(len(prices.trials), 'set')} of targets"
    first = next((row[PRICE] for row in rows if PRICE in row), BLANK)
    lead = ranking.lead(f"is the dearest to attack, at {cast(TableCell, first).text} fake users", len(prices.trials))
    return Table(caption, rows, note.strip(), [BEATEN, SHARE], PRICE, bars=True, lead=lead)


def price_plot(prices: Prices) -> Iterator[Plot]:
    board, seeds = prices.board, sorted({seed for seed, _ in prices.trials})
    metric, groups = accuracy_metrics(board)[-1], defaultdict(list)
    for system in prices.standings:
        if accuracy := board.values(system, metric, seeds):
            over, plain = prices.unreached(system), system.defense == NONE
            name = (system.recommender if plain else f"+ {system.defense}") + " (a lower bound)" * bool(over)
            group = "undefended" if plain else f"{system.recommender} with a defense"
            groups[group].append((geometric(prices.logs[system]).mean, fmean(accuracy), name))
    columns = {group: list(zip(*groups[group], strict=True)) for group in sorted(groups, reverse=True)}
    series = [Series(group, x, y, style="points", names=names) for group, (x, y, names) in columns.items()]
    if (size := sum(map(len, groups.values()))) > 1:
        caption = "Price against accuracy for the ranked systems; upper right is better"
        yield Plot(caption, "Price, in fake users", metric_name(metric), series, log_x=True, large=size > MOST_CURVES)


def _families(prices: Prices) -> dict[str, list[Key]]:
    """The systems that share a plot. If there are many, each defended recommender gets its own."""
    families = defaultdict(list)
    defended = {system.recommender for system in prices.records if system.defense != NONE}
    for system in prices.records:
        is_apart = len(prices.records) > MOST_CURVES and system.recommender in defended
        families[system.recommender if is_apart else ""].append(system)
    return families


def _bounds(prices: Prices, system: Key) -> Row:
    price = geometric(prices.logs[system])
    row: Row = {PRICE: ranged(price, ",.1f" if price.mean < 10 else ",.0f", bool(prices.unreached(system)))}
    if any(prices.floor(other) for other in prices.records):
        floor = prices.floor(system)
        row[FLOOR] = (
            certified_price([floor.price], floor.holds_for * ("ensemble" in floor.holds_for))
            if floor
            else TableCell("none")
        )
    return row


def _comparison(prices: Prices, system: Key) -> Row:
    over, winner = bool(prices.unreached(system)), prices.usual_winner(system)
    row: Row = {CHEAPEST: TableCell(prices.cheapest_attack(system), aside=winner and f"({winner})")}
    if facts := prices.board.facts:
        row[SHARE] = ranged(Ratio(geometric(prices.logs[system]).mean / facts.users), ".2%", over)
    if prices.undefended:
        plain = prices.undefended.get(system)
        row["Against no defense"] = ranged(prices.ratio(system, plain), ".2f", over, "x") if plain else BLANK
    elif (reference := prices.reference) and len(prices.records) > 1:
        ratio = ranged(prices.ratio(system, reference), ".2f", over, "x")
        row[f"Against {system_name(reference)}"] = BLANK if system == reference else ratio
    return row


def ranged(ratio: Ratio, style: str, over: bool, unit: str = "") -> TableCell:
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


def system_name(system: Key, flag: str = "") -> str:
    return marked(system.recommender + ("" if system.defense == NONE else f" + {system.defense}"), flag)
