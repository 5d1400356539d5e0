"""A validated suite."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, NonNegativeInt

from robench.contracts.attack import Attack
from robench.contracts.certifier import BaseCertifier
from robench.contracts.defense import Defense
from robench.contracts.detector import Detector
from robench.contracts.method import Parameters
from robench.contracts.recommender import Recommender
from robench.contracts.source import DataSource
from robench.errors import suggest
from robench.evaluation.metrics import ACCURACY, Cutoffs
from robench.protocol.price import Price
from robench.protocol.split import Split
from robench.protocol.threat import Threat
from robench.protocol.tuning import Tuning
from robench.registry import CONTRACTS
from robench.suites.local import forget_local_files
from robench.suites.methods import Choice, choices
from robench.suites.shipped import find_suite
from robench.suites.source import Location, read_yaml
from robench.suites.sweeps import Variant, as_list, known_keys, sweep, validated

SuiteSource = str | Path | Mapping[str, Any]
SETTINGS: dict[str, type[Parameters]] = {
    "threat": Threat,
    "split": Split,
    "cutoffs": Cutoffs,
    "tuning": Tuning,
    "price": Price,
}


class Heading(Parameters):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Annotated[str, Field(min_length=1, max_length=100)] = "suite"
    """The title of the results and the name of their folder. By default it is the file's name."""
    description: str = ""
    """One line about the suite."""
    seeds: Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)] = (0, 1, 2, 3, 4)
    """Each seed gives its own split, targets and training."""


@dataclass(frozen=True)
class Suite:
    heading: Heading
    command: str
    file: Path | None  # None for a shipped suite or a mapping
    place: Location
    datasets: list[Choice[DataSource]]
    recommenders: list[Choice[Recommender]]
    attacks: list[Choice[Attack]]
    defenses: list[Choice[Defense]]
    certifiers: list[Choice[BaseCertifier]]
    detectors: list[Choice[Detector]]
    threats: list[Variant[Threat]]
    splits: list[Variant[Split]]
    cutoffs: Cutoffs
    tuning: Tuning
    price: Price | None

    def identity(self, folder: Path) -> str:
        """What tells it from other suites, as seen from a folder of results. It survives edits, and moving both."""
        if self.file:
            return f"the suite in {os.path.relpath(self.file, folder.resolve())}"
        return f"the suite '{self.heading.name}' of `{self.command.lower()}`"

    def methods(self) -> dict[str, list[Choice[Any]]]:
        return {kind: getattr(self, f"{kind}s") for kind in CONTRACTS}


def load_suite(source: SuiteSource) -> Suite:
    """Read and check a shipped suite's name, a YAML file or a mapping."""
    forget_local_files()
    if isinstance(source, Mapping):
        return _parse(source, Location(), "suite", "robench.run(suite)", None)
    path = find_suite(source)
    file = path.resolve() if Path(source).expanduser().is_file() else None
    return _parse(*read_yaml(path), path.stem, f"robench run {shlex.quote(str(source))}", file)


def _parse(content: object, place: Location, default_name: str, command: str, file: Path | None) -> Suite:
    given = known_keys(content, [*(f"{kind}s" for kind in CONTRACTS), *SETTINGS, *Heading.model_fields], place)
    heading = {key: value for key, value in given.items() if key in Heading.model_fields and value is not None}
    if "seeds" in heading:
        heading["seeds"] = as_list(heading["seeds"])
    checked = validated(Heading, {"name": default_name} | heading, place)
    if len(set(checked.seeds)) < len(checked.seeds):
        raise (place / "seeds").error("a seed is listed twice")
    for key in ("datasets", "detectors" if given.get("detectors") else "recommenders"):
        if not as_list(given.get(key)):
            raise (place / key).error("a suite needs at least one; `robench list` shows the names")
    price = _unswept(Price, given, "price", place) if "price" in given else None
    threat, cutoffs = given.get("threat"), _unswept(Cutoffs, given, "cutoffs", place)
    if price:
        threat = {"profile_size": "mean"} | known_keys(threat or {}, list(Threat.model_fields), place / "threat")
        cutoffs = cutoffs.model_copy(update={"target": tuple(dict.fromkeys([*cutoffs.target, price.top]))})
    suite = Suite(
        checked,
        command,
        file,
        place,
        **{f"{kind}s": choices(kind, given.get(f"{kind}s"), place / f"{kind}s") for kind in CONTRACTS},
        threats=sweep(Threat, threat, "threat", place / "threat"),
        splits=sweep(Split, given.get("split"), "split", place / "split"),
        cutoffs=cutoffs,
        price=price,
        tuning=_unswept(Tuning, given, "tuning", place),
    )
    _check_tuning(suite)
    if price:
        _check_price(suite)
    return suite


def _unswept(model: type[Parameters], given: dict[str, Any], key: str, place: Location) -> Any:
    first, *others = sweep(model, given.get(key), key, place / key)
    if others:
        raise (place / key).error("these settings cannot be swept")
    return first.value


def _check_tuning(suite: Suite) -> None:
    tuning, place = suite.tuning, suite.place / "tuning"
    if shared := set(tuning.seeds) & set(suite.heading.seeds):
        raise (place / "seeds").error(f"seed {min(shared)} is reported too: tune on other seeds")
    measured = ["rmse", *(f"{name}@{length}" for name in ACCURACY for length in suite.cutoffs.accuracy)]
    if tuning.metric and tuning.metric not in measured:
        raise (place / "metric").error(
            f"it must be a measure of accuracy under `cutoffs`; {suggest(tuning.metric, measured)}"
        )
    for defense in suite.defenses:
        if defense.candidates and not suite.attacks:
            raise (defense.place / "tune").error("a defense is tuned against the suite's attacks, and there is none")


def _check_price(suite: Suite) -> None:
    if not suite.attacks and not suite.certifiers:
        raise (suite.place / "price").error("a price is that of the cheapest attack: add `attacks: [battery]`")
    if suite.detectors:
        raise (suite.place / "detectors").error(
            "detectors are measured at a fixed power: give them a suite without `price`"
        )
    for threat in (variant.value for variant in suite.threats):
        for key in threat.model_fields_set & {"power", "fake_users"}:
            raise (suite.place / "threat" / key).error(
                "`price` searches for the number of fake users: give one or the other"
            )
        if threat.goal == "degrade":
            raise (suite.place / "threat" / "goal").error("a price is that of promoting or demoting targets")
