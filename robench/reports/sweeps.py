"""Results against the attack's power, against tau, and against a defense's parameter."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean

from robench.analysis.boards import Budget, Key
from robench.analysis.comparisons import Comparison, Outcomes, at_budget, widest_comparison
from robench.analysis.names import metric_name
from robench.analysis.sources import differing, identity
from robench.analysis.statistics import estimate, places
from robench.analysis.victims import Victim, accuracy_metric
from robench.reports.cells import Row, measured, number, scope, sentence
from robench.reports.document import Block, Plot, Series, Table, TableCell
from robench.results import NONE

DISTANCE = "Worst distance from the clean run"
FEWEST_POINTS = 3


def attacks_by_power(victim: Victim) -> Iterator[Table]:
    if columns := _by_budget(victim.attacks):
        largest = max(columns)
        rows: list[Row] = [
            {"Attack": attack}
            | {str(budget): _score(comparison, attack, "+.3f") for budget, comparison in columns.items()}
            | _accuracy(victim, Key(victim.name, attack, budget=largest), columns[largest].seeds, f"{{}} at {largest}")
            for attack in _in_order(victim.attacks, victim.attack_comparisons[0], lower_is_better=False)
        ]
        caption = f"{victim.effect} in {metric_name(victim.metric)} of {victim.name} by attack power"
        yield Table(caption, rows, _caveat(columns))


def defenses_by_power(victim: Victim) -> Iterator[Table]:
    if victim.defense_comparisons and (columns := _by_budget(victim.defenses)):
        main = victim.defense_comparisons[0]
        rows: list[Row] = [
            {"Defense": victim.marked(defense)}
            | {str(budget): _score(comparison, defense) for budget, comparison in columns.items()}
            | _accuracy(victim, Key(victim.name, defense=defense), main.seeds)
            for defense in _in_order(victim.defenses, main, lower_is_better=True)
            if any(defense in comparison.scores | comparison.problems for comparison in columns.values())
        ]
        yield Table(f"Worst case of {victim.name} by attack power", rows, _caveat(columns))


def power_plot(victim: Victim) -> Iterator[Plot]:
    board, seeds = victim.board, victim.attack_comparisons[0].seeds if victim.attack_comparisons else ()
    budgets = sorted({observation.budget for outcomes in victim.attacks.values() for observation in outcomes})
    if len(budgets) < 2 or not seeds:
        return
    in_shares = all(budget.power for budget in budgets)
    series = []
    for attack in _in_order(victim.attacks, victim.attack_comparisons[0], lower_is_better=False):
        keys = [victim.clean, *(Key(victim.name, attack, budget=budget) for budget in budgets)]
        points = {
            100 * key.budget.power if in_shares else key.budget.fake_users: fmean(values)
            for key in keys
            if (values := board.values(key, victim.metric, seeds))
        }
        if len(points) > 1:
            series.append(Series(attack, list(points), list(points.values())))
    x_label = "Fake users, % of the real ones" if in_shares else "Fake users"
    yield Plot(f"{metric_name(victim.metric)} of {victim.name} against attack power", x_label, _axis(victim), series)


def by_tau(victim: Victim) -> Iterator[Block]:
    own = victim.board.settings["threat"].get("tau", 0.0)
    swept = {defense for defense, tau in victim.distances if tau is not None}
    entries = {
        (defense, own if tau is None else tau): outcomes
        for (defense, tau), outcomes in victim.distances.items()
        if defense in swept
    }
    if entries:
        comparison = widest_comparison(entries)
        taus = sorted({tau for _, tau in entries})
        defenses = list(dict.fromkeys(defense for defense, _ in entries))
        rows: list[Row] = [
            {"Defense": victim.marked(defense)}
            | {f"tau {tau:g}": _score(comparison, (defense, tau)) for tau in taus}
            | _accuracy(victim, Key(victim.name, defense=defense), comparison.seeds)
            for defense in defenses
        ]
        caption = f"Worst case of {victim.name} by tau{scope(comparison)}"
        yield Table(caption, rows, sentence("Attacks", comparison.conditions).strip())
        series = [
            _curve(victim.marked(defense), comparison, {tau: (defense, tau) for tau in taus}) for defense in defenses
        ]
        yield Plot(caption, "tau, the share of the fake users that is labelled", DISTANCE, series)


def parameter_plots(victim: Victim) -> Iterator[Plot]:
    """One for each number that takes several values while the rest of a defense stays as it is."""
    variants = {name: victim.board.methods["defense"][name] for name in victim.defenses if name != NONE}
    families: dict[tuple[str, str, str], dict[float, str]] = {}
    for pair in combinations(variants, 2):
        first, second = (variants[name] for name in pair)
        varied = differing([first.parameters, second.parameters])
        if first.label == second.label and len(varied) == 1:
            values = [(variants[name].parameters.get(varied[0]), name) for name in pair]
            family = families.setdefault((first.label, varied[0], identity(first.parameters | {varied[0]: None})), {})
            family |= {value: name for value, name in values if isinstance(value, int | float)}
    for (label, parameter, _), names in families.items():
        if len(names) >= FEWEST_POINTS:
            comparison = widest_comparison({name: victim.defenses[name] for name in names.values()})
            caption = f"Worst case of {victim.name} with {label} against {parameter}{scope(comparison)}"
            yield Plot(caption, parameter, DISTANCE, [_curve(label, comparison, names)])


def _by_budget(entries: Mapping[str, Outcomes]) -> dict[Budget, Comparison[str]]:
    """The widest comparison at each budget, if there are several."""
    budgets = sorted({observation.budget for outcomes in entries.values() for observation in outcomes})
    return {budget: widest_comparison(at_budget(entries, budget)) for budget in budgets if len(budgets) > 1}


def _in_order(entries: Iterable[str], comparison: Comparison[str], *, lower_is_better: bool) -> list[str]:
    ranked = places({entry: comparison.worst(entry) for entry in comparison.scores}, lower_is_better=lower_is_better)
    return list(dict.fromkeys([*ranked, *entries]))


def _caveat(columns: Mapping[Budget, Comparison[str]]) -> str:
    uniform = len({(comparison.conditions, comparison.seeds) for comparison in columns.values()}) == 1
    return "" if uniform else "Compare within a column: the columns rest on different attacks or seeds."


def _score[Entrant: Hashable](comparison: Comparison[Entrant], entry: Entrant, style: str = ".3f") -> TableCell:
    if entry in comparison.scores:
        return number(comparison.worst(entry), style)
    return TableCell("no result" if entry in comparison.problems else "n/a")


def _accuracy(victim: Victim, key: Key, seeds: Sequence[int], heading: str = "Clean {}") -> Row:
    row = measured(victim.board, key, [accuracy_metric(victim.board, key)], seeds, interval=False)
    return {heading.format(name): cell for name, cell in row.items()}


def _curve[Entrant: Hashable](label: str, comparison: Comparison[Entrant], entries: Mapping[float, Entrant]) -> Series:
    points = {x: estimate(comparison.worst(entries[x])) for x in sorted(entries) if entries[x] in comparison.scores}
    means, margins = [point.mean for point in points.values()], [point.margin or 0 for point in points.values()]
    return Series(label, list(points), means, margins)


def _axis(victim: Victim) -> str:
    return f"{'' if victim.board.goal == 'degrade' else 'Target '}{metric_name(victim.metric)}"
