"""Numbers, names and ranks as the cells of a table."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from robench.analysis.boards import Board, Key
from robench.analysis.comparisons import Comparison
from robench.analysis.names import metric_name
from robench.analysis.statistics import Standing, estimate, places
from robench.reports.document import BLANK, TableCell
from robench.results import KINDS, NONE
from robench.rounding import rounded

Row = dict[str, TableCell | str]
RANK, BEATEN = "Rank", "Beaten by"
MOST_NAMED = 3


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


@dataclass(frozen=True)
class Ranking[Entrant: Hashable]:
    standings: Mapping[Entrant, Standing]
    unranked: Sequence[Entrant] = ()
    name: Callable[[Entrant], str] = str

    @classmethod
    def of(
        cls,
        samples: Mapping[Entrant, Sequence[float]],
        barred: Mapping[Entrant, str],
        name: Callable[[Entrant], str] = str,
        *,
        lower_is_better: bool = False,
    ) -> Ranking[Entrant]:
        ranked = {entry: values for entry, values in samples.items() if entry not in barred}
        others = dict.fromkeys([*places(samples, lower_is_better=lower_is_better), *barred])
        return cls(places(ranked, lower_is_better=lower_is_better), [each for each in others if each in barred], name)

    @property
    def order(self) -> list[Entrant]:
        return [*self.standings, *self.unranked]

    def rank(self, entry: Entrant) -> TableCell:
        if entry not in self.standings:
            return BLANK
        rank = self.standings[entry].rank
        return TableCell(f"{rank}{'=' * (sum(each.rank == rank for each in self.standings.values()) > 1)}", rank)

    def beaten_by(self, entry: Entrant) -> str:
        """Their names or, where that is shorter, how far down the ranking they reach."""
        if entry not in self.standings or not (better := self.standings[entry].beaten_by):
            return ""
        above = self.order[: self.order.index(better[-1]) + 1]
        level = [each for each in above if each not in better]
        if len(better) <= MOST_NAMED + len(level):
            return listed(map(self.name, better))
        return f"all down to {self.name(better[-1])}" + f", but not {listed(map(self.name, level))}" * bool(level)

    def lead(self, quality: str, trials: int) -> str:
        """Who is first, and whether that is clear."""
        if len(self.standings) < 2:
            return ""
        first, *others = self.standings
        level = [each for each in others if first not in self.standings[each].beaten_by]
        opening = f"{self.name(first)} {quality}"
        if trials < 2:
            return f"{opening}, but one trial cannot show that a lead is clear."
        if not level:
            beaten = "the other" if len(others) == 1 else f"all {len(others)} others"
            return f"{opening}, and its lead is clear: it beats {beaten}."
        more = f" or {len(level) - MOST_NAMED} more" * (len(level) > MOST_NAMED)
        rivals = listed(map(self.name, level[:MOST_NAMED])) + more
        return f"{opening}, but its lead is not clear: it does not beat {rivals}."


def unranked(reason: str) -> str:
    return reason and f"not ranked ({reason})"


def scope[Entrant: Hashable](comparison: Comparison[Entrant]) -> str:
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
