"""Choosing the cells on which entries can be compared fairly."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from robench.analysis.boards import USUAL_POWER, Budget
from robench.analysis.statistics import ENOUGH_TRIALS


class Observation(NamedTuple):
    budget: Budget
    condition: Any  # an attack's name, a certificate's e, or None where there is only one
    seed: int


Outcomes = Mapping[Observation, float | str]  # a score, or why there is none


@dataclass(frozen=True)
class Comparison[Entrant: Hashable]:
    """Entries that have all been through the same conditions, on the same seeds, at one budget."""

    budget: Budget = field(default_factory=Budget)
    conditions: tuple[Any, ...] = ()
    seeds: tuple[int, ...] = ()
    scores: dict[Entrant, dict[Any, list[float]]] = field(default_factory=dict)  # by condition, one per seed
    problems: dict[Entrant, str] = field(default_factory=dict)  # why the others have no score

    def worst_condition(self, entry: Entrant) -> Any:
        return max(self.conditions, key=lambda condition: fmean(self.scores[entry][condition]))

    def worst(self, entry: Entrant) -> list[float]:
        return self.scores[entry][self.worst_condition(entry)]


def comparisons[Entrant: Hashable](
    entries: Mapping[Entrant, Outcomes], reference: Entrant | None = None
) -> list[Comparison[Entrant]]:
    """The largest block of cells that entries have in common, then further ones for the entries that are left.

    A failed or skipped cell counts as part of a block, so that it costs its entry the score and cannot shrink the
    block. The reference joins every comparison that it can, and no other entry is in two.
    """
    tried, hopeless = _tried(entries)
    blocks = [(block, [entry for entry in tried if tried[entry] >= block]) for block in _blocks(tried.values())]
    waiting, found = tried.keys() - {reference} or set(tried), []

    def merit(candidate: tuple[set[Observation], list[Entrant]]) -> tuple[bool, bool, int, float]:
        block, members = candidate
        size = len(block) * len(waiting.intersection(members))
        is_full = size > 0 and len({observation.seed for observation in block}) >= ENOUGH_TRIALS
        return is_full, size > 0 and len(members) > 1, size, -abs(next(iter(block)).budget.power - USUAL_POWER)

    while waiting:
        left = [(block, [each for each in members if each in waiting | {reference}]) for block, members in blocks]
        block, members = max(left, key=merit)
        found.append(_comparison(block, {entry: entries[entry] for entry in members}))
        waiting -= set(members)
    if hopeless:
        found = found or [Comparison()]
        found[0].problems.update(hopeless)
    return found


def widest_comparison[Entrant: Hashable](entries: Mapping[Entrant, Outcomes]) -> Comparison[Entrant]:
    """The one with the most entries, for a curve through them."""
    tried, hopeless = _tried(entries)
    blocks = [(block, [entry for entry in tried if tried[entry] >= block]) for block in _blocks(tried.values())]
    if not blocks:
        return Comparison(problems=hopeless)
    block, members = max(blocks, key=lambda candidate: (len(candidate[1]), len(candidate[0])))
    comparison = _comparison(block, {entry: entries[entry] for entry in members})
    comparison.problems.update(hopeless)
    return comparison


def _tried[Entrant: Hashable](
    entries: Mapping[Entrant, Outcomes],
) -> tuple[dict[Entrant, set[Observation]], dict[Entrant, str]]:
    """What each entry was run on, less what none has a score for. Then why some have no score at all."""
    scored = {
        observation
        for outcomes in entries.values()
        for observation, score in outcomes.items()
        if not isinstance(score, str)
    }
    hopeless = {
        entry: str(next(iter(outcomes.values())))
        for entry, outcomes in entries.items()
        if outcomes and all(isinstance(score, str) for score in outcomes.values())
    }
    tried = {entry: scored & set(outcomes) for entry, outcomes in entries.items() if outcomes and entry not in hopeless}
    return tried, hopeless


def mean_score[Entrant: Hashable](outcomes: Outcomes, comparison: Comparison[Entrant], condition: Any) -> float | None:
    """At a comparison's budget and on all of its seeds, for a condition that need not be part of it."""
    found = [outcomes.get(Observation(comparison.budget, condition, seed)) for seed in comparison.seeds]
    scores = [score for score in found if isinstance(score, float)]
    return fmean(scores) if len(scores) == len(found) else None


def conditions_at(entries: Iterable[Outcomes], budget: Budget) -> set[Any]:
    return {observation.condition for outcomes in entries for observation in outcomes if observation.budget == budget}


def at_budget[Entrant: Hashable](entries: Mapping[Entrant, Outcomes], budget: Budget) -> dict[Entrant, Outcomes]:
    return {
        entry: {observation: score for observation, score in outcomes.items() if observation.budget == budget}
        for entry, outcomes in entries.items()
    }


def _blocks(tried: Iterable[set[Observation]]) -> Iterator[set[Observation]]:
    """Every full grid of conditions by seeds that some of the entries share, from the largest budget down."""
    grids: dict[Budget, list[dict[Any, set[int]]]] = defaultdict(list)
    for observations in tried:
        for budget in {observation.budget for observation in observations}:
            grid: dict[Any, set[int]] = defaultdict(set)
            grids[budget].append(grid)
            for observation in observations:
                if observation.budget == budget:
                    grid[observation.condition].add(observation.seed)
    for budget in sorted(grids, reverse=True):
        for seeds in _intersections(seeds for grid in grids[budget] for seeds in grid.values()):
            complete = ({condition for condition in grid if grid[condition] >= seeds} for grid in grids[budget])
            for conditions in _intersections(complete):
                yield {Observation(budget, condition, seed) for condition in conditions for seed in seeds}


def _intersections(sets: Iterable[set[Any]]) -> list[frozenset[Any]]:
    """The sets, what any two share and what all share, in a fixed order."""
    distinct = {frozenset(members) for members in sets if members}
    shared = {first & second for first in distinct for second in distinct} | {frozenset.intersection(*distinct)}
    return sorted(filter(None, shared), key=sorted)


def _comparison[Entrant: Hashable](block: set[Observation], entries: Mapping[Entrant, Outcomes]) -> Comparison[Entrant]:
    (budget,), conditions, seeds = (tuple(sorted(set(column))) for column in zip(*block, strict=True))
    comparison: Comparison[Entrant] = Comparison(budget, conditions, seeds)
    for entry, outcomes in entries.items():
        if problems := [score for observation in sorted(block) if isinstance(score := outcomes[observation], str)]:
            comparison.problems[entry] = problems[0]
        else:
            comparison.scores[entry] = {
                condition: [float(outcomes[Observation(budget, condition, seed)]) for seed in seeds]
                for condition in conditions
            }
    return comparison
