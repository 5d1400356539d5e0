"""Heat maps, robustness against accuracy, and anomaly scores."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from robench.analysis.boards import Key
from robench.analysis.comparisons import Comparison, Outcomes, comparisons, conditions_at, mean_score
from robench.analysis.names import cost_name, metric_name
from robench.analysis.statistics import estimate
from robench.analysis.victims import Victim, marked, undefended
from robench.reports.cells import accuracy_metrics, counted, scope
from robench.reports.document import HeatMap, Plot, Series
from robench.reports.sweeps import DISTANCE
from robench.results import NONE


def recommender_heat_map(victims: Sequence[Victim]) -> Iterator[HeatMap]:
    entries = undefended(victims)
    names = {
        victim.name: marked(victim.name, victim.flag) + " (poor lists)" * bool(victim.caveat) for victim in victims
    }
    for comparison in comparisons(entries)[:1]:
        caption = f"Change in {metric_name(victims[0].metric)} by attack and recommender"
        yield from _heat_map(caption, comparison, {victim.name: victim.shifts for victim in victims}, names)


def defense_heat_map(victim: Victim, comparison: Comparison[str]) -> Iterator[HeatMap]:
    caption = f"Distance of {victim.name} from its clean {metric_name(victim.metric)}, by attack and defense"
    yield from _heat_map(caption, comparison, victim.defenses, {name: victim.marked(name) for name in victim.defenses})


def trade_off(victim: Victim, comparison: Comparison[str]) -> Iterator[Plot]:
    """In the first measure of accuracy that all the defenses have."""
    series, seeds, metrics = [], comparison.seeds, accuracy_metrics(victim.board)
    shared = (each for each in metrics if all(victim.accuracy_costs(name, each, seeds) for name in comparison.scores))
    metric = next(shared, metrics[-1])
    for defense in comparison.scores:
        if costs := victim.accuracy_costs(defense, metric, seeds):
            worst = estimate(comparison.worst(defense))
            cost = 100 * fmean(costs)
            series.append(Series(victim.marked(defense), [cost], [worst.mean], [worst.margin or 0], "points"))
    if series:
        caption = f"Robustness of {victim.name} against accuracy{scope(comparison)}; lower left is better"
        yield Plot(caption, f"{cost_name(metric)} on clean data, %", DISTANCE, series)


def anomaly_plots(victim: Victim) -> Iterator[Plot]:
    """One for each label that keeps a history of its scores, under the attack that is worst for it."""
    plots: dict[str, Plot] = {}
    for comparison, defense in [(each, name) for each in comparisons(victim.defenses, NONE) for name in each.scores]:
        attack = comparison.worst_condition(defense)
        records = victim.board.cells[Key(victim.name, attack, defense, budget=comparison.budget)]
        histories = [records[seed].anomaly for seed in comparison.seeds]
        series = []
        for kind in histories[0]:
            # Training may stop earlier on some seeds: the mean ends with the shortest.
            curve = [fmean(epoch) for epoch in zip(*(history.get(kind, []) for history in histories), strict=False)]
            if len(curve) > 1:
                series.append(Series(kind, range(1, len(curve) + 1), curve))
        if series:
            detector = victim.name if defense == NONE else f"{defense} on {victim.name}"
            caption = f"Anomaly scores of {detector} by type of user, under {attack} at {comparison.budget}"
            plots.setdefault(records[comparison.seeds[0]].defense, Plot(caption, "Epoch", "Mean anomaly score", series))
    yield from plots.values()


def _heat_map(
    caption: str, comparison: Comparison[str], entries: Mapping[str, Outcomes], names: Mapping[str, str]
) -> Iterator[HeatMap]:
    """With every attack that two of the entries have faced, and the most harmful first."""
    if not comparison.scores:
        return
    rows = [*sorted(comparison.scores, key=lambda entry: fmean(comparison.worst(entry))), *comparison.problems]
    faced = Counter(attack for row in rows for attack in conditions_at([entries[row]], comparison.budget))
    attacks = sorted({*comparison.conditions, *(attack for attack in faced if faced[attack] > 1)})
    columns = {attack: [mean_score(entries[row], comparison, attack) for row in rows] for attack in attacks}
    attacks.sort(key=lambda attack: -max(score or 0 for score in columns[attack]))
    values = [[columns[attack][index] for attack in attacks] for index in range(len(rows))]
    yield HeatMap(
        f"{caption} at {comparison.budget}, {counted(len(comparison.seeds), 'seed')}",
        [names[row] for row in rows],
        attacks,
        values,
    )
