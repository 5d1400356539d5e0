"""Attacks compared over several recommenders at once."""

from collections.abc import Iterator, Sequence
from statistics import fmean, geometric_mean

from robench.analysis.comparisons import at_budget, widest_comparison
from robench.analysis.names import metric_name
from robench.analysis.victims import Victim
from robench.reports.cells import Row, counted, listed, number
from robench.reports.document import Table

FEWEST_VICTIMS, LEAST_LIFT = 3, 0.001
NOTE = (
    "Geometric means over {}, in which a lift below 0.001 counts as 0.001. The lead is an attack's lift over that of "
    "the best other attack on each recommender."
)


def attacks_across(victims: Sequence[Victim]) -> Iterator[Table]:
    victims = [victim for victim in victims if victim.attacks and not victim.flag and victim.board.goal == "promote"]
    if len(victims) < FEWEST_VICTIMS:
        return
    rows: dict[str, Row] = {}
    for budget in sorted({each.budget for victim in victims for seen in victim.attacks.values() for each in seen}):
        compared = [widest_comparison(at_budget(victim.attacks, budget)) for victim in victims]
        lifts = [{name: max(fmean(each.worst(name)), LEAST_LIFT) for name in each.scores} for each in compared]
        shared = sorted(set(lifts[0]).intersection(*lifts))
        means = {attack: geometric_mean(each[attack] for each in lifts) for attack in shared}
        for attack in sorted(means, key=lambda attack: -means[attack]) if len(means) > 1 else ():
            lead = geometric_mean(each[attack] / max(each[name] for name in each if name != attack) for each in lifts)
            row = rows.setdefault(attack, {"Attack": attack})
            row |= {f"Lift at {budget}": number([means[attack]], ".4f"), f"Lead at {budget}": number([lead], ".2f")}
    if rows:
        caption = (
            f"Attacks by their lift in {metric_name(victims[0].metric)} over {counted(len(victims), 'recommender')}"
        )
        yield Table(caption, list(rows.values()), NOTE.format(listed(victim.name for victim in victims)))
