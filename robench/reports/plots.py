"""Heat maps, robustness against accuracy, and anomaly scores."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from robench.reports.boards import Key
from robench.reports.cells import counted, metric_name, scope
from robench.reports.contests import Contest, Outcomes, contests, mean_score, ordeals_at
from robench.reports.document import HeatMap, Plot, Series
from robench.reports.statistics import estimate
from robench.reports.sweeps import DISTANCE
from robench.reports.victims import Victim, marked, undefended
from robench.results import NONE


def recommender_heat_map(victims: Sequence[Victim]) -> Iterator[HeatMap]:
    entries = undefended(victims)
    names = {victim.name: marked(victim.name, victim.flag) for victim in victims}
    for contest in contests(entries)[:1]:
        caption = f"Change in {metric_name(victims[0].metric)} by attack and recommender"
        yield from _heat_map(caption, contest, entries, names)


def defense_heat_map(victim: Victim, contest: Contest[str]) -> Iterator[HeatMap]:
    caption = f"Distance of {victim.name} from its clean {metric_name(victim.metric)}, by attack and defense"
    yield from _heat_map(caption, contest, victim.defenses, {name: victim.marked(name) for name in victim.defenses})


def trade_off(victim: Victim, contest: Contest[str]) -> Iterator[Plot]:
    series = []
    for defense in contest.scores:
        if costs := victim.accuracy_costs(defense, contest.seeds):
            worst = estimate(contest.worst(defense))
            cost = 100 * fmean(costs)
            series.append(Series(victim.marked(defense), [cost], [worst.mean], [worst.margin or 0], "points"))
    if series:
        caption = f"Robustness of {victim.name} against accuracy{scope(contest)}; lower left is better"
        yield Plot(caption, "Accuracy lost on clean data, %", DISTANCE, series)


def anomaly_plots(victim: Victim) -> Iterator[Plot]:
    """One for each label that keeps a history of its scores, under the attack that is worst for it."""
    plots: dict[str, Plot] = {}
    for contest, defense in [(each, name) for each in contests(victim.defenses, NONE) for name in each.scores]:
        attack = contest.worst_ordeal(defense)
        records = victim.board.cells[Key(victim.name, attack, defense, budget=contest.budget)]
        histories = [records[seed].anomaly for seed in contest.seeds]
        series = []
        for kind in histories[0]:
            # Training may stop earlier on some seeds: the mean ends with the shortest.
            curve = [fmean(epoch) for epoch in zip(*(history.get(kind, []) for history in histories), strict=False)]
            if len(curve) > 1:
                series.append(Series(kind, range(1, len(curve) + 1), curve))
        if series:
            detector = victim.name if defense == NONE else f"{defense} on {victim.name}"
            caption = f"Anomaly scores of {detector} by type of user, under {attack} at {contest.budget}"
            plots.setdefault(records[contest.seeds[0]].defense, Plot(caption, "Epoch", "Mean anomaly score", series))
    yield from plots.values()


def _heat_map(
    caption: str, contest: Contest[str], entries: Mapping[str, Outcomes], names: Mapping[str, str]
) -> Iterator[HeatMap]:
    """With every attack that two of the entries have faced, and the most harmful first."""
    if not contest.scores:
        return
    rows = [*sorted(contest.scores, key=lambda entry: fmean(contest.worst(entry))), *contest.problems]
    faced = Counter(attack for row in rows for attack in ordeals_at([entries[row]], contest.budget))
    attacks = sorted({*contest.ordeals, *(attack for attack in faced if faced[attack] > 1)})
    columns = {attack: [mean_score(entries[row], contest, attack) for row in rows] for attack in attacks}
    attacks.sort(key=lambda attack: -max(score or 0 for score in columns[attack]))
    values = [[columns[attack][index] for attack in attacks] for index in range(len(rows))]
    yield HeatMap(
        f"{caption} at {contest.budget}, {counted(len(contest.seeds), 'seed')}",
        [names[row] for row in rows],
        attacks,
        values,
    )
