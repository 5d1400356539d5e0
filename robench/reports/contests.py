"""Choosing the cells on which entries can be compared fairly."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Generic, NamedTuple

from robench.reports.boards import USUAL_POWER, Budget
from robench.reports.statistics import Entry


class Trial(NamedTuple):
    budget: Budget
    ordeal: Any  # an attack's name, a certificate's e, or None where there is only one
    seed: int


Outcomes = Mapping[Trial, float | str]  # a score, or why there is none


@dataclass(frozen=True)
class Contest(Generic[Entry]):
    """Entries that have all been through the same ordeals, on the same seeds, at one budget."""

    budget: Budget = field(default_factory=Budget)
    ordeals: tuple[Any, ...] = ()
    seeds: tuple[int, ...] = ()
    scores: dict[Entry, dict[Any, list[float]]] = field(default_factory=dict)  # by ordeal, one per seed
    problems: dict[Entry, str] = field(default_factory=dict)  # why the others have no score

    def worst_ordeal(self, entry: Entry) -> Any:
        return max(self.ordeals, key=lambda ordeal: fmean(self.scores[entry][ordeal]))

    def worst(self, entry: Entry) -> list[float]:
        return self.scores[entry][self.worst_ordeal(entry)]


def contests(entries: Mapping[Entry, Outcomes], reference: Entry | None = None) -> list[Contest[Entry]]:
    """The largest block of cells that entries have in common, then further ones until each entry is in a contest.

    A failed or skipped cell counts as part of a block, so that it costs its entry the score and cannot shrink the
    block. The reference joins the contests that others call for.
    """
    scored = {trial for outcomes in entries.values() for trial, score in outcomes.items() if not isinstance(score, str)}
    hopeless = {
        entry: str(next(iter(outcomes.values())))
        for entry, outcomes in entries.items()
        if outcomes and all(isinstance(score, str) for score in outcomes.values())
    }
    tried = {entry: scored & set(outcomes) for entry, outcomes in entries.items() if outcomes and entry not in hopeless}
    blocks = [(block, [entry for entry in tried if tried[entry] >= block]) for block in _blocks(tried.values())]
    waiting = tried.keys() - {reference} or set(tried)

    def merit(candidate: tuple[set[Trial], list[Entry]]) -> tuple[bool, int, float]:
        block, members = candidate
        size = len(block) * len(waiting.intersection(members))
        return size > 0 and len(members) > 1, size, -abs(next(iter(block)).budget.power - USUAL_POWER)

    found = []
    while waiting:
        block, members = max(blocks, key=merit)
        found.append(_contest(block, {entry: entries[entry] for entry in members}))
        waiting -= set(members)
    if hopeless:
        found = found or [Contest()]
        found[0].problems.update(hopeless)
    return found


def mean_score(outcomes: Outcomes, contest: Contest[Entry], ordeal: Any) -> float | None:
    """At a contest's budget and on all of its seeds, for an ordeal that need not be part of it."""
    found = [outcomes.get(Trial(contest.budget, ordeal, seed)) for seed in contest.seeds]
    scores = [score for score in found if isinstance(score, float)]
    return fmean(scores) if len(scores) == len(found) else None


def ordeals_at(entries: Iterable[Outcomes], budget: Budget) -> set[Any]:
    return {trial.ordeal for outcomes in entries for trial in outcomes if trial.budget == budget}


def at_budget(entries: Mapping[Entry, Outcomes], budget: Budget) -> dict[Entry, Outcomes]:
    return {
        entry: {trial: score for trial, score in outcomes.items() if trial.budget == budget}
        for entry, outcomes in entries.items()
    }


def _blocks(tried: Iterable[set[Trial]]) -> Iterator[set[Trial]]:
    """Every full grid of ordeals by seeds that some of the entries share, from the largest budget down."""
    grids: dict[Budget, list[dict[Any, set[int]]]] = defaultdict(list)
    for trials in tried:
        for budget in {trial.budget for trial in trials}:
            grid: dict[Any, set[int]] = defaultdict(set)
            grids[budget].append(grid)
            for trial in trials:
                if trial.budget == budget:
                    grid[trial.ordeal].add(trial.seed)
    for budget in sorted(grids, reverse=True):
        for seeds in _intersections(seeds for grid in grids[budget] for seeds in grid.values()):
            complete = ({ordeal for ordeal in grid if grid[ordeal] >= seeds} for grid in grids[budget])
            for ordeals in _intersections(complete):
                yield {Trial(budget, ordeal, seed) for ordeal in ordeals for seed in seeds}


def _intersections(sets: Iterable[set[Any]]) -> list[frozenset[Any]]:
    """The sets, what any two share and what all share, in a fixed order."""
    distinct = {frozenset(members) for members in sets if members}
    shared = {first & second for first in distinct for second in distinct} | {frozenset.intersection(*distinct)}
    return sorted(filter(None, shared), key=sorted)


def _contest(block: set[Trial], entries: Mapping[Entry, Outcomes]) -> Contest[Entry]:
    (budget,), ordeals, seeds = (tuple(sorted(set(column))) for column in zip(*block, strict=True))
    contest: Contest[Entry] = Contest(budget, ordeals, seeds)
    for entry, outcomes in entries.items():
        if problems := [score for trial in sorted(block) if isinstance(score := outcomes[trial], str)]:
            contest.problems[entry] = problems[0]
        else:
            contest.scores[entry] = {
                ordeal: [float(outcomes[Trial(budget, ordeal, seed)]) for seed in seeds] for ordeal in ordeals
            }
    return contest
