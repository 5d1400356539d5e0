"""Sorting the records of any number of runs into boards: one for each data set, split and threat model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from robench.analysis.names import in_words
from robench.analysis.sources import Sourced, agree, differing, identity, over_target_sets, spelled
from robench.results import KINDS, NONE, DatasetFacts, Record, Results, Section, threat_section

# The settings of Lai et al. A sweep is ranked at its value nearest to them.
USUAL_POWER = 0.01
USUAL_TAU = 0.3


class Budget(NamedTuple):
    fake_users: int = 0
    power: float = 0.0  # 0 if the suite gave the number of fake users

    def __str__(self) -> str:
        if self.power:
            return f"{100 * self.power:g}%"
        return f"{self.fake_users} fake{'' if self.fake_users == 1 else 's'}"


class Key(NamedTuple):
    """A cell of a board. Methods appear under their names on that board."""

    recommender: str
    attack: str = NONE
    defense: str = NONE
    certifier: str = NONE
    detector: str = NONE
    budget: Budget = Budget()
    tau: float | None = None  # only where it is not the board's own


class ListedMethod(NamedTuple):
    label: str
    parameters: Section  # with the method's ``name``


@dataclass(eq=False)
class Board:
    dataset: str
    settings: dict[str, Section]  # ``dataset``, ``split`` and ``threat``
    title: str = ""
    sources: list[Sourced] = field(default_factory=list)
    methods: dict[str, dict[str, ListedMethod]] = field(default_factory=dict)  # by kind and name
    cells: dict[Key, dict[int, Record]] = field(default_factory=dict)  # by seed
    detections: dict[Key, dict[int, Record]] = field(default_factory=dict)  # the detectors' cells, likewise
    prices: dict[Key, dict[tuple[int, int], Record]] = field(default_factory=dict)  # by seed and set of targets
    disputed: set[tuple[Key, int]] = field(default_factory=set)  # where two runs disagree

    @property
    def goal(self) -> str:
        return self.settings["threat"].get("goal", "promote")

    @cached_property
    def runs(self) -> list[Results]:
        return list({id(source.run): source.run for source in self.sources}.values())

    @property
    def facts(self) -> DatasetFacts | None:
        """None if the data set is swept, or could not be read."""
        facts = self.runs[0].datasets.get(self.dataset, [])
        return facts[0] if len(facts) == 1 else None

    @cached_property
    def seeds(self) -> list[int]:
        return sorted({seed for records in (self.cells | self.detections).values() for seed in records})

    def metrics(self, family: str) -> list[str]:
        """The measured cut-offs of a metric such as ``ndcg``: the most often measured first, then the shortest."""
        return [name for name in self._measured if name.partition("@")[0] == family]

    def values(self, key: Key, metric: str, seeds: Sequence[int]) -> list[float]:
        """One value for each of the seeds, or none at all."""
        records = self.cells.get(key, {})
        if all(seed in records and metric in records[seed].metrics for seed in seeds):
            return [records[seed].metrics[metric] for seed in seeds]
        return []

    @cached_property
    def _measured(self) -> list[str]:
        counts: dict[str, int] = defaultdict(int)
        for key, records in self.cells.items():
            for name in {name for record in records.values() for name in record.metrics}:
                counts[name] += key.certifier == NONE
        return sorted(counts, key=lambda name: (-counts[name], len(name), name))


def merge(results: Sequence[Results], titles: Mapping[str, str] | None = None) -> list[Board]:
    """The boards by data set, each one's largest first. ``titles`` are names for the data sets' labels."""
    boards: dict[str, Board] = {}
    for run in results:
        _sort_into_boards(run, boards)
    ordered = _join_certificates(list(boards.values()))
    for board in ordered:
        _fill(board)
    ordered.sort(key=lambda board: (board.dataset, not board.prices, -len(board.cells)))
    for board in ordered:
        main = next(
            each for each in ordered if (each.dataset, bool(each.prices)) == (board.dataset, bool(board.prices))
        )
        name, details = (titles or {}).get(board.dataset, board.dataset), ", ".join(_details(board, main))
        board.title = "Prices on " * bool(board.prices) + name + f": {details}" * bool(details)
    return ordered


def _sort_into_boards(run: Results, boards: dict[str, Board]) -> None:
    """An attacked record has one board. A clean one serves all of its run's boards that have its split and targets."""
    sources = [Sourced(record, run) for record in over_target_sets(run.records)]
    taus = sorted({record.swept["threat.tau"] for record in run.records if "threat.tau" in record.swept})
    own_tau = {"tau": min(taus, key=lambda tau: abs(tau - USUAL_TAU))} if taus else {}
    usual = threat_section(run.settings.get("threat", {}), attacked=True)

    def board_of(source: Sourced) -> Board:
        settings = {section: source.settings[section] for section in ("dataset", "split")}
        settings["threat"] = usual | source.settings["threat"] | ({} if source.record.is_price else own_tau)
        return boards.setdefault(identity([source.record.dataset, settings]), Board(source.record.dataset, settings))

    attacked: dict[str, dict[Board, None]] = defaultdict(dict)
    for source in sources:
        if source.record.attack != NONE:
            board = board_of(source)
            board.sources.append(source)
            attacked[_clean_identity(board.dataset, board.settings)][board] = None
    for source in sources:
        if source.record.attack == NONE:
            for board in attacked[_clean_identity(source.record.dataset, source.settings)] or [board_of(source)]:
                board.sources.append(source)


def _clean_identity(dataset: str, settings: dict[str, Section]) -> str:
    return identity(
        [dataset, settings["dataset"], settings["split"], threat_section(settings["threat"], attacked=False)]
    )


def _join_certificates(boards: list[Board]) -> list[Board]:
    """A certificate holds under every threat, so a board of them moves to wherever its ensemble is attacked."""
    kept = []
    for board in boards:
        certifiers = {identity(s.settings["certifier"]): s.settings["certifier"] for s in board.sources}.values()
        hosts = [
            host
            for host in boards
            if all(source.record.attack == NONE for source in board.sources)
            and _clean_identity(host.dataset, host.settings) == _clean_identity(board.dataset, board.settings)
            and any(
                source.record.attack != NONE and is_certified_by(source.settings["defense"], certifier)
                for source in host.sources
                for certifier in certifiers
            )
        ]
        for host in hosts:
            host.sources += board.sources
        if not hosts:
            kept.append(board)
    return kept


def is_certified_by(defense: Section, certifier: Section) -> bool:
    """Whether it is the certifier's ensemble. The bound is on all possible models, so their number may differ."""
    own = defense.keys() - {"name", "models"}
    return (
        "models" in defense and "models" in certifier and all(certifier.get(name, ...) == defense[name] for name in own)
    )


def certified_systems(board: Board, certified: Key) -> list[Key]:
    """Those that a certifier's cell is about: its own, or else the ensembles with its parameters."""
    parameters = board.methods["certifier"][certified.certifier].parameters
    defenses = [certified.defense]
    if "models" in parameters:
        defenses = [
            name for name, each in board.methods["defense"].items() if is_certified_by(each.parameters, parameters)
        ]
    return [Key(certified.recommender, defense=name) for name in defenses]


def _fill(board: Board) -> None:
    names = {kind: _names(board, kind) for kind in KINDS}
    for source in board.sources:
        record, tau = source.record, source.settings["threat"].get("tau")
        counted = source.run.settings.get("threat", {}).get("fake_users") is not None or record.certifier != NONE
        methods = {kind: names[kind].get(source, NONE) for kind in KINDS}
        budget = Budget(record.fake_users, 0.0 if counted else record.power)
        own_tau = tau == board.settings["threat"].get("tau") or "threat.tau" not in record.swept
        key = Key(**methods, budget=budget, tau=None if own_tau else tau)
        if record.is_price:
            _add_price(board, Key(methods["recommender"], defense=methods["defense"]), record)
            continue
        if board.settings["threat"].get("price") not in (None, source.run.settings.get("price")):
            record = _without_floor(record)
        records = (board.cells if record.detector == NONE else board.detections).setdefault(key, {})
        if (earlier := records.get(record.seed)) is None:
            records[record.seed] = record
        elif agree(earlier, record):
            records[record.seed] = earlier.model_copy(update={"metrics": record.metrics | earlier.metrics})
        else:
            board.disputed.add((key, record.seed))
            records[record.seed] = max(earlier, record, key=lambda r: r.provenance.finished if r.provenance else "")


def _without_floor(record: Record) -> Record:
    """A certified price for another goal is no floor under this board's prices."""
    metrics = {name: value for name, value in record.metrics.items() if not name.startswith("certified_price")}
    return record.model_copy(update={"metrics": metrics})


def _add_price(board: Board, system: Key, record: Record) -> None:
    """Where several runs have priced a system, the cheapest attack of any of them counts."""
    records, trial = board.prices.setdefault(system, {}), (record.seed, record.target_set)
    both = [records.get(trial, record), record]

    def dearness(each: Record) -> tuple[bool, bool, int]:
        reached = any(value for name, value in each.metrics.items() if name.startswith("price_reached"))
        return each.status != "ok", not reached, each.fake_users

    cheapest = min(both, key=dearness)
    records[trial] = cheapest.model_copy(update={"tried": both[0].tried | record.tried | cheapest.tried})


def _names(board: Board, kind: str) -> dict[Sourced, str]:
    """Methods that share a label are told apart by their parameters. If only one is unswept, it is the norm."""
    by_label: dict[str, dict[str, list[Sourced]]] = defaultdict(lambda: defaultdict(list))
    for source in board.sources:
        if (label := getattr(source.record, kind)) != NONE:
            by_label[label][identity(source.settings[kind])].append(source)
    names: dict[Sourced, str] = {}
    board.methods[kind] = {}
    for label, groups in by_label.items():
        variants = {key: group[0].settings[kind] for key, group in groups.items()}
        unswept = [variants[key] for key, group in groups.items() if any(not source.sweeps(kind) for source in group)]
        rivals = unswept if len(unswept) == 1 else list(variants.values())
        for key, parameters in variants.items():
            shown = {name: parameters.get(name) for name in differing([parameters, *rivals])}
            name = f"{label} ({spelled(shown)})" if shown else label
            while name in board.methods[kind]:  # a label can look like the name of a variant
                name += "'"
            board.methods[kind][name] = ListedMethod(label, parameters)
            names |= dict.fromkeys(groups[key], name)
    return names


def _details(board: Board, main: Board) -> list[str]:
    """What sets a board apart from its data set's largest."""
    shown: Section = {"goal": board.goal} if board.goal != "promote" else {}
    shown |= {name: value for name, value in board.settings["dataset"].items() if name != "digest"}
    for section, settings in board.settings.items():
        shown |= {name: settings.get(name) for name in differing([settings, main.settings[section]])}
    if shown.pop("price", None):
        price = board.settings["threat"]["price"]
        shown |= {name: price[name] for name in differing([price, main.settings["threat"]["price"]])}
    sources = [each.runs[0].methods.get("dataset", {}).get(each.dataset, {}) for each in (board, main)]
    if "digest" in shown and (
        read := [name for name in differing(sources) if all(name in each for each in sources) and name != "path"]
    ):
        del shown["digest"]
        shown = {name: sources[0][name] for name in read} | shown
    return [in_words(name, value) for name, value in shown.items()]
