"""The hooks through which a package offers its methods. They only register: nothing heavy is imported."""

from collections.abc import Iterable
from typing import NamedTuple

import pluggy

hookspec = pluggy.HookspecMarker("robench")
hookimpl = pluggy.HookimplMarker("robench")


class Entry(NamedTuple):
    """A method's name in suites, its class as ``"module:Class"``, and one line about it."""

    name: str
    target: str
    summary: str


@hookspec
def robench_recommenders() -> Iterable[Entry]:  # type: ignore[empty-body]
    """Subclasses of ``robench.Recommender``."""


@hookspec
def robench_attacks() -> Iterable[Entry]:  # type: ignore[empty-body]
    """Subclasses of ``robench.Attack``."""


@hookspec
def robench_defenses() -> Iterable[Entry]:  # type: ignore[empty-body]
    """Subclasses of ``robench.Defense``."""


@hookspec
def robench_certifiers() -> Iterable[Entry]:  # type: ignore[empty-body]
    """Subclasses of ``robench.Certifier``."""


@hookspec
def robench_detectors() -> Iterable[Entry]:  # type: ignore[empty-body]
    """Subclasses of ``robench.Detector``."""


@hookspec
def robench_datasets() -> Iterable[Entry]:  # type: ignore[empty-body]
    """Subclasses of ``robench.DataSource``."""
