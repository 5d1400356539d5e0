"""Numbers, names and ranks as the cells of a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from robench.analysis.boards import Board, Key
from robench.analysis.comparisons import Comparison
from robench.analysis.names import metric_name
from robench.analysis.statistics import Entrant, Standing, estimate, places
from robench.reports.document import BLANK, TableCell
from robench.results import KINDS, NONE
from robench.rounding import rounded

Row = dict[str, TableCell | str]
RANK, BEATS = "Rank", "Beats"


def number(values: Sequence[float], style: str = ".3f", *, interval: bool = True) -> TableCell:
    """The mean over seeds, with its interval."""
    if not values:
        return BLANK
    mean, margin = estimate(values)
    aside = f"± {margin:{style.lstrip('+')}}" if interval and margin is not None else ""
    return TableCell(format(mean, style.replace(".", "z.")), mean, margin, aside)


def figure(metric: str, values: Sequence[float], style: str = "", *, interval: bool = True) -> TableCell:
    """As ``number``. A certified bound is rounded so that it stays true."""
    style = style or style_of(metric)
    cell = number(values, style, interval=interval)
    if not values or not metric.startswith("certified_"):
        return cell
    return replace(cell, text=format(rounded(metric, fmean(values), int(style[-2])), style))


def count(value: int) -> TableCell:
    return TableCell(f"{value:,}", value)


def described(key: Key) -> Row:
    """The columns that say which cell a row is about."""
    row: Row = {kind.title(): name if (name := getattr(key, kind)) != NONE else "" for kind in KINDS}
    row["Fake users"] = TableCell(
        str(key.budget) if any(key.budget) else "0", key.budget.power or key.budget.fake_users
    )
    return row | {"tau": BLANK if key.tau is None else TableCell(f"{key.tau:g}", key.tau)}


def measured(board: Board, key: Key, metrics: Iterable[str], seeds: Sequence[int], *, interval: bool = True) -> Row:
    return {
        metric_name(metric): figure(metric, board.values(key, metric, seeds), interval=interval) for metric in metrics
    }


def style_of(metric: str) -> str:
    """The accuracy of a list is often a few hundredths, so it gets another digit."""
    return ".4f" if "@" in metric and "target" not in metric else ".3f"


def accuracy_metrics(board: Board) -> list[str]:
    return ["rmse", *board.metrics("ndcg")[:1]]


def standings(
    samples: Mapping[Entrant, Sequence[float]], barred: Mapping[Entrant, str], *, lower_is_better: bool = False
) -> dict[Entrant, tuple[TableCell, TableCell]]:
    """Each entry's rank and the number that it beats, in order. Barred entries have neither, and come last."""
    ranked = places({e: values for e, values in samples.items() if e not in barred}, lower_is_better=lower_is_better)
    cells = rank_cells(ranked)
    unranked = [*places(samples, lower_is_better=lower_is_better), *barred]
    return cells | {entry: (BLANK, BLANK) for entry in unranked if entry not in cells}


def rank_cells(ranked: Mapping[Entrant, Standing]) -> dict[Entrant, tuple[TableCell, TableCell]]:
    ranks = [place.rank for place in ranked.values()]
    return {
        entry: (TableCell(f"{rank}{'=' * (ranks.count(rank) > 1)}", rank), count(beats))
        for entry, (rank, beats) in ranked.items()
    }


def unranked(reason: str) -> str:
    return reason and f"not ranked ({reason})"


def scope(comparison: Comparison[Entrant]) -> str:
    """The end of a caption."""
    if not comparison.seeds:
        return ""
    budget = f" at {comparison.budget}" if comparison.budget.fake_users else ""
    attacks = f", {counted(len(comparison.conditions), 'attack')}" if isinstance(comparison.conditions[0], str) else ""
    return f"{budget}{attacks}, {counted(len(comparison.seeds), 'seed')}"


def counted(size: int, noun: str) -> str:
    return f"{size:,} {noun}{'' if size == 1 else 's'}"


def listed(names: Iterable[object]) -> str:
    return ", ".join(map(str, names))


def sentence(opening: str, names: Sequence[object]) -> str:
    """Nothing if there are no names."""
    return f"{opening}: {listed(names)}. " if names else ""
