"""Three views of a contest between defenses."""

from collections.abc import Iterator
from statistics import fmean

from robench.reports.boards import Key
from robench.reports.cells import metric_name, scope
from robench.reports.contests import Contest, mean_score, ordeals_at
from robench.reports.document import HeatMap, Plot, Series
from robench.reports.statistics import estimate
from robench.reports.sweeps import DISTANCE
from robench.reports.victims import Victim
from robench.results import NONE


def heat_map(victim: Victim, contest: Contest[str]) -> Iterator[HeatMap]:
    """Every pair that has the contest's seeds, also those outside the contest."""
    if not contest.scores:
        return
    defenses = [*sorted(contest.scores, key=lambda defense: fmean(contest.worst(defense))), *contest.problems]
    faced = ordeals_at([victim.defenses[name] for name in defenses if name != NONE], contest.budget)
    undefended = victim.defenses.get(NONE, {})
    attacks = sorted(
        faced | set(contest.ordeals), key=lambda name: (-(mean_score(undefended, contest, name) or 0), name)
    )
    values = [[mean_score(victim.defenses[defense], contest, attack) for attack in attacks] for defense in defenses]
    caption = f"Distance of {victim.name} from its clean {metric_name(victim.metric)}, by attack and defense"
    yield HeatMap(caption + scope(contest), list(map(victim.marked, defenses)), attacks, values)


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


def anomaly_plots(victim: Victim, contest: Contest[str]) -> Iterator[Plot]:
    """One for each label that keeps a history of its scores, under the attack that is worst for it."""
    plots: dict[str, Plot] = {}
    for defense in contest.scores:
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
            caption = f"Anomaly scores of {detector} by type of user, under {attack}{scope(contest)}"
            plots.setdefault(records[contest.seeds[0]].defense, Plot(caption, "Epoch", "Mean anomaly score", series))
    yield from plots.values()
