"""Numbers, names and ranks as the cells of a table."""

from collections.abc import Iterable, Mapping, Sequence

from robench.reports.boards import Board, Key
from robench.reports.contests import Contest
from robench.reports.document import BLANK, Cell
from robench.reports.settings import KINDS
from robench.reports.statistics import Entry, estimate, places
from robench.results import NONE

Row = dict[str, Cell | str]
ACRONYMS = {"hr": "HR", "rmse": "RMSE", "ndcg": "NDCG", "f1": "F1", "auc": "AUC"}
RANK, BEATS = "Rank", "Beats"


def metric_name(metric: str) -> str:
    family, at, cutoff = metric.partition("@")
    name = " ".join(ACRONYMS.get(word, word) for word in family.split("_") if word not in ("target", "detection"))
    return f"{name[:1].upper()}{name[1:]}{at}{cutoff}"


def number(values: Sequence[float], style: str = ".3f", *, interval: bool = True) -> Cell:
    """The mean over seeds, with its interval."""
    if not values:
        return BLANK
    mean, margin = estimate(values)
    aside = f"± {margin:{style.lstrip('+')}}" if interval and margin is not None else ""
    return Cell(format(mean, style.replace(".", "z.")), mean, margin, aside)


def count(value: int) -> Cell:
    return Cell(f"{value:,}", value)


def described(key: Key) -> Row:
    """The columns that say which cell a row is about."""
    row: Row = {kind.title(): name if (name := getattr(key, kind)) != NONE else "" for kind in KINDS}
    row["Fake users"] = Cell(str(key.budget) if any(key.budget) else "0", key.budget.power or key.budget.fake_users)
    return row | {"tau": BLANK if key.tau is None else Cell(f"{key.tau:g}", key.tau)}


def measured(board: Board, key: Key, metrics: Iterable[str], seeds: Sequence[int], *, interval: bool = True) -> Row:
    return {
        metric_name(metric): number(board.values(key, metric, seeds), style_of(metric), interval=interval)
        for metric in metrics
    }


def style_of(metric: str) -> str:
    """The accuracy of a list is often a few hundredths, so it gets another digit."""
    return ".4f" if "@" in metric and "target" not in metric else ".3f"


def accuracy_metrics(board: Board) -> list[str]:
    return ["rmse", *board.metrics("ndcg")[:1]]


def standings(
    samples: Mapping[Entry, Sequence[float]], barred: Mapping[Entry, str], *, lower_is_better: bool = False
) -> dict[Entry, tuple[Cell, Cell]]:
    """Each entry's rank and the number that it beats, in order. Barred entries have neither, and come last."""
    ranked = places({e: values for e, values in samples.items() if e not in barred}, lower_is_better=lower_is_better)
    ranks = [place.rank for place in ranked.values()]
    cells = {
        entry: (Cell(f"{rank}{'=' * (ranks.count(rank) > 1)}", rank), count(beats))
        for entry, (rank, beats) in ranked.items()
    }
    unranked = [*places(samples, lower_is_better=lower_is_better), *barred]
    return cells | {entry: (BLANK, BLANK) for entry in unranked if entry not in cells}


def unranked(reason: str) -> str:
    return reason and f"not ranked ({reason})"


def scope(contest: Contest[Entry]) -> str:
    """The end of a caption."""
    if not contest.seeds:
        return ""
    budget = f" at {contest.budget}" if contest.budget.fake_users else ""
    attacks = f", {counted(len(contest.ordeals), 'attack')}" if isinstance(contest.ordeals[0], str) else ""
    return f"{budget}{attacks}, {counted(len(contest.seeds), 'seed')}"


def counted(size: int, noun: str) -> str:
    return f"{size:,} {noun}{'' if size == 1 else 's'}"


def listed(names: Iterable[object]) -> str:
    return ", ".join(map(str, names))


def sentence(opening: str, names: Sequence[object]) -> str:
    """Nothing if there are no names."""
    return f"{opening}: {listed(names)}. " if names else ""
