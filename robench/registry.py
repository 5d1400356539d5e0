"""Finding installed methods through entry points, without importing them."""

import re
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import pluggy

from robench import hookspecs
from robench.errors import InputError, suggest
from robench.hookspecs import Entry

if TYPE_CHECKING:
    from robench.contracts.method import Method

CONTRACTS = {
    "recommender": "robench.contracts.recommender:Recommender",
    "attack": "robench.contracts.attack:Attack",
    "defense": "robench.contracts.defense:Defense",
    "certifier": "robench.contracts.certifier:BaseCertifier",
    "detector": "robench.contracts.detector:Detector",
    "dataset": "robench.contracts.source:DataSource",
}


@dataclass(frozen=True)
class Offer:
    kind: str
    entry: Entry
    plugin: str

    @property
    def package(self) -> str:
        """The one that is imported, where ``plugin`` is the one that is installed."""
        return self.entry.target.partition(":")[0].partition(".")[0]

    def answers_to(self, name: str) -> bool:
        """In any letter case. ``package/name`` picks one of two methods that share a name."""
        return name.lower() in (self.entry.name.lower(), f"{self.plugin}/{self.entry.name}".lower())

    def load(self) -> type[Method]:
        try:
            found = resolve_name(self.entry.target)
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise BrokenPlugin(f"{self.kind} '{self.entry.name}' of {self.plugin} cannot be loaded: {cause}") from None
        return checked_class(self.kind, found)


@dataclass
class Catalogue:
    offers: list[Offer] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # one line per broken plugin


@cache
def catalogue() -> Catalogue:
    found = Catalogue()
    for point in sorted(entry_points(group="robench"), key=lambda point: (point.name, point.value)):
        package = point.dist.name if point.dist else point.module
        # A manager each: pluggy's own loader stops at the first bad plugin and drops a repeated name silently.
        manager = pluggy.PluginManager("robench")
        manager.add_hookspecs(hookspecs)
        try:
            manager.register(point.load())
            manager.check_pending()
            found.offers += [
                Offer(kind, Entry(*map(str, entry)), package)
                for kind in CONTRACTS
                for entries in getattr(manager.hook, f"robench_{kind}s")()
                for entry in entries
            ]
        except (Exception, SystemExit) as error:
            found.problems.append(f"plugin '{point.name}' of {package} is broken: {type(error).__name__}: {error}")
    return found


@cache
def built_in_packages() -> frozenset[str]:
    return frozenset(["robench", *(offer.package for offer in catalogue().offers if offer.plugin == "robench")])


def is_built_in(method: type) -> bool:
    return method.__module__.partition(".")[0] in built_in_packages()


def find(kind: str, name: str) -> Offer:
    offers = [offer for offer in catalogue().offers if offer.kind == kind]
    matches = [offer for offer in offers if offer.answers_to(name)]
    if len(matches) > 1:
        choices = " or ".join(f"'{offer.plugin}/{offer.entry.name}'" for offer in matches)
        raise InputError(f"more than one plugin offers the {kind} '{name}': write {choices}")
    if matches:
        return matches[0]
    elsewhere = [offer.kind for offer in catalogue().offers if offer.answers_to(name)]
    hint = f"it belongs under {elsewhere[0]}s" if elsewhere else suggest(name, (o.entry.name for o in offers))
    raise InputError(f"unknown {kind} '{name}'; {hint}")


def method_class(kind: str, name: str) -> type[Method]:
    return find(kind, name).load()


def method(kind: str, name: str, **parameters: Any) -> Any:
    """An installed method by its name in suites, as in ``method("recommender", "mf", dim=8)``."""
    return method_class(kind, name)(**parameters)


def name_of(model: type) -> str:
    """The name under which a class is installed, or else its own in lower case."""
    target = f"{model.__module__}:{model.__name__}"
    own = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", model.__name__).lower()
    return next((offer.entry.name for offer in catalogue().offers if offer.entry.target == target), own)


def checked_class(kind: str, found: object) -> type[Method]:
    contract = resolve_name(CONTRACTS[kind])
    name = getattr(found, "__name__", repr(found))
    if not (isinstance(found, type) and issubclass(found, contract)):
        raise BrokenPlugin(f"{name} is not a subclass of robench.{contract.__name__}")
    if missing := sorted(getattr(found, "__abstractmethods__", ())):
        raise BrokenPlugin(f"{name} must define {' and '.join(missing)}")
    return found


class BrokenPlugin(InputError):
    """A method is registered but cannot be used."""
