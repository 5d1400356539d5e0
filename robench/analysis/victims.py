"""What the attacks did to one recommender on one board."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from robench.analysis.boards import Board, Key
from robench.analysis.comparisons import Comparison, Observation, Outcomes, comparisons
from robench.analysis.names import metric_name
from robench.results import NONE, Record

RMSE_TOLERANCE = 1.03
CLEAR_LEAD = 1.05  # times the NDCG of most-popular; a smaller lead is too little to lose
EFFECTS = {"promote": "Lift", "demote": "Fall", "degrade": "Accuracy lost"}


@dataclass(frozen=True, eq=False)
class Victim:
    board: Board
    name: str

    @property
    def clean(self) -> Key:
        """The undefended clean run, from which every change is measured."""
        return Key(self.name)

    @cached_property
    def metric(self) -> str:
        """The one that the attacker is after."""
        if self.board.goal == "degrade":
            return accuracy_metric(self.board, self.clean)
        return next(iter(self.board.metrics("target_hr")), "target_hr")

    @property
    def effect(self) -> str:
        return EFFECTS[self.board.goal]

    @cached_property
    def flag(self) -> str:
        return flag(self.board, self.clean)

    @cached_property
    def caveat(self) -> str:
        """A good RMSE does not make good lists, and the hit ratio is about lists."""
        own, baseline = list_accuracy(self.board, self.clean)
        if self.flag or self.metric == "rmse" or not own < baseline:
            return ""
        return f"its lists are worse than most-popular's, with an NDCG of {own:.4f} against {baseline:.4f}"

    @cached_property
    def attacks(self) -> dict[str, Outcomes]:
        """By attack, how far it moves the undefended recommender towards its goal."""
        sign = 1 if self.board.goal == "promote" or self.metric == "rmse" else -1
        entries: dict[str, dict[Observation, float | str]] = defaultdict(dict)
        for key, seed, change in self._changes:
            if key.defense == NONE and key.tau is None:
                entries[key.attack][Observation(key.budget, None, seed)] = (
                    change if isinstance(change, str) else sign * change
                )
        return dict(entries)

    @cached_property
    def shifts(self) -> Outcomes:
        """The undefended recommender's change under each attack, with its sign."""
        plain = ((key, seed, change) for key, seed, change in self._changes if (key.defense, key.tau) == (NONE, None))
        return {Observation(key.budget, key.attack, seed): change for key, seed, change in plain}

    @cached_property
    def distances(self) -> dict[tuple[str, float | None], Outcomes]:
        """By defense and tau, how far each attack leaves it from the undefended clean run."""
        entries: dict[tuple[str, float | None], dict[Observation, float | str]] = defaultdict(dict)
        for key, seed, change in self._changes:
            distance = f"under {key.attack}, {change}" if isinstance(change, str) else abs(change)
            entries[key.defense, key.tau][Observation(key.budget, key.attack, seed)] = distance
        return dict(entries)

    @cached_property
    def defenses(self) -> dict[str, Outcomes]:
        return {defense: outcomes for (defense, tau), outcomes in self.distances.items() if tau is None}

    @cached_property
    def attack_comparisons(self) -> list[Comparison[str]]:
        return comparisons(self.attacks)

    @cached_property
    def defense_comparisons(self) -> list[Comparison[str]]:
        return comparisons(self.defenses, reference=NONE) if self.defenses.keys() - {NONE} else []

    def defense_flag(self, defense: str) -> str:
        key = Key(self.name, defense=defense)
        (own, baseline), (plain, _) = list_accuracy(self.board, key), list_accuracy(self.board, self.clean)
        if (reason := flag(self.board, key)) or not loses_lead(own, plain, baseline):
            return reason
        return f"it gives up most of the lead over most-popular: NDCG {own:.4f}, against {plain:.4f} and {baseline:.4f}"

    def marked(self, defense: str) -> str:
        return defense if defense == NONE else marked(defense, self.defense_flag(defense))

    def changes(self, key: Key, metric: str, seeds: Sequence[int]) -> list[float]:
        """Paired by seed; empty unless both runs have every seed."""
        after, before = (self.board.values(cell, metric, seeds) for cell in (key, self.clean))
        return [a - b for a, b in zip(after, before, strict=False)]

    def accuracy_costs(self, defense: str, metric: str, seeds: Sequence[int]) -> list[float]:
        """The share by which a defense makes this measure worse on clean data."""
        changes = self.changes(Key(self.name, defense=defense), metric, seeds)
        if not changes or not (level := fmean(self.board.values(self.clean, metric, seeds))):
            return []
        return [change / level * (1 if metric == "rmse" else -1) for change in changes]

    @cached_property
    def _changes(self) -> list[tuple[Key, int, float | str]]:
        clean = self.board.cells.get(self.clean, {})
        return [
            (key, seed, self._change(record, clean.get(seed)))
            for key, records in self.board.cells.items()
            if key.recommender == self.name and key.attack != NONE
            for seed, record in records.items()
        ]

    def _change(self, record: Record, clean: Record | None) -> float | str:
        if problem := problem_of(record, self.metric):
            return problem
        if clean is None or problem_of(clean, self.metric):
            return "there is no clean run to compare with"
        return record.metrics[self.metric] - clean.metrics[self.metric]


def victims(board: Board) -> list[Victim]:
    """The most studied first."""
    sizes = {name: sum(key.recommender == name for key in board.cells) for name in board.methods["recommender"]}
    return [Victim(board, name) for name in sorted(sizes, key=lambda name: -sizes[name])]


def undefended(victims: Sequence[Victim]) -> dict[str, Outcomes]:
    """The entries that compare recommenders. There are none for `degrade`: a loss of RMSE is no loss of NDCG."""
    comparable = len(victims) > 1 and victims[0].board.goal != "degrade"
    return {victim.name: victim.defenses[NONE] for victim in victims if comparable and NONE in victim.defenses}


def loses_lead(defended: float, plain: float, most_popular: float) -> bool:
    """Nothing moves lists that are the same for everyone, so a defense must keep half of the model's lead in NDCG."""
    return plain >= CLEAR_LEAD * most_popular and defended < (plain + most_popular) / 2


def marked(name: str, flag: str) -> str:
    """A name for where there is no room for the reason of its flag."""
    return f"{name} (flagged)" if flag else name


def problem_of(record: Record, metric: str) -> str:
    if record.status != "ok":
        return f"{record.status}: {record.reason}"
    return "" if metric in record.metrics else f"{metric_name(metric)} was not measured"


def accuracy_metric(board: Board, key: Key) -> str:
    """RMSE where the cell has one, and otherwise NDCG."""
    measured = {name for record in board.cells.get(key, {}).values() for name in record.metrics}
    return next((name for name in ("rmse", *board.metrics("ndcg")) if name in measured), "ndcg")


def flag(board: Board, key: Key) -> str:
    """Why a method cannot be ranked, judging by its run on clean data: a broken recommender looks robust."""
    records = board.cells.get(key, {})
    if not records:
        return "it has no clean run"
    if unfinished := next((record for record in records.values() if record.status != "ok"), None):
        return f"its clean run {'was ' * (unfinished.status == 'skipped')}{unfinished.status}: {unfinished.reason}"
    metric = accuracy_metric(board, key)
    own, baseline = _beside_baseline(board, key, metric)
    if metric == "rmse" and own > RMSE_TOLERANCE * baseline:
        return f"its clean RMSE of {own:.3f} is over {RMSE_TOLERANCE - 1:.0%} worse than item-mean's {baseline:.3f}"
    if metric != "rmse" and own < baseline:
        return f"its clean {metric_name(metric)} of {own:.4f} is below most-popular's {baseline:.4f}"
    return ""


def list_accuracy(board: Board, key: Key) -> tuple[float, float]:
    """The NDCG of a clean cell and of most-popular."""
    return _beside_baseline(board, key, next(iter(board.metrics("ndcg")), "ndcg"))


def _beside_baseline(board: Board, key: Key, metric: str) -> tuple[float, float]:
    """Means over the same seeds, or NaN, which compares as neither better nor worse."""
    undefended = board.cells.get(Key(key.recommender), {})  # a certified record has no baseline of its own
    pairs = [
        (record.metrics[metric], undefended[seed].baseline[metric])
        for seed, record in board.cells.get(key, {}).items()
        if metric in record.metrics and seed in undefended and metric in undefended[seed].baseline
    ]
    own, baseline = map(fmean, zip(*pairs or [(math.nan, math.nan)], strict=True))
    return own, baseline
