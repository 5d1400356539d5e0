"""From an entry in a suite to a method: by name, from a local file, or as a Python object."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import PrivateAttr

from robench import registry
from robench.contracts.method import Method
from robench.contracts.source import DataSource
from robench.data.dataset import Dataset
from robench.errors import InputError
from robench.results import NONE
from robench.suites.local import beside, class_in_file
from robench.suites.source import Place, plain_key
from robench.suites.sweeps import Variant, as_list, known_keys, sweep, validated

M = TypeVar("M", bound=Method, covariant=True)


@dataclass(frozen=True, eq=False)
class Choice(Variant[M]):
    name: str
    label: str
    place: Place

    @contextmanager
    def called(self, circumstances: str = "") -> Iterator[None]:
        """For calling the method in this process, before any work."""
        with self.place.blamed(circumstances), beside([type(self.value)]):
            yield


class InMemory(DataSource):
    """Data that was handed over as a Python object."""

    _dataset: Dataset = PrivateAttr()

    def load(self) -> Dataset:
        return self._dataset


def choices(kind: str, entries: object, place: Place) -> list[Choice[Any]]:
    found: list[Choice[Any]] = []
    for index, entry in enumerate(as_list(entries)):
        if kind in ("attack", "defense", "certifier") and (entry is None or _is_text(entry, NONE)):
            continue  # the runs without one are always there
        variants = _variants(kind, entry, place / index)
        if any(other.label == variants[0].label for other in found):
            raise (place / index).error(f"'{variants[0].label}' is listed twice: give one of them its own label")
        found += variants
    return found


def _variants(kind: str, entry: object, place: Place) -> list[Choice[Any]]:
    is_mapping = isinstance(entry, Mapping) and not hasattr(entry, "tocsr")  # a DOK matrix is a dict too
    parameters: dict[Any, Any] = dict(entry) if is_mapping else {"name": entry}  # type: ignore[call-overload]
    own = {plain_key(key): parameters.pop(key) for key in list(parameters) if plain_key(key) in ("name", "label")}
    if own.get("name") is None:
        raise place.error("expected a name, or a mapping such as {name: mf, dim: 32}")
    source = own["name"]
    variants: list[Variant[Any]]
    if kind == "dataset" and not isinstance(source, str | int | float | list | type | Method):
        name, variants = "data", [Variant(_in_memory(source, parameters, place), {})]
    else:
        with place.blamed():
            name, model = _resolve(kind, source, place.folder)
        preset = {key: getattr(source, key) for key in source.model_fields_set} if isinstance(source, Method) else {}
        with beside([model]):
            variants = sweep(model, preset | known_keys(parameters, model.model_fields, place), kind, place)
    label = name if own.get("label") is None else own["label"]
    if not isinstance(label, str | int | float) or str(label).strip() in ("", NONE):
        raise (place / "label").error(f"a label must be some text other than '{NONE}'")
    return [Choice(variant.value, variant.swept, name, str(label), place) for variant in variants]


def _resolve(kind: str, source: object, folder: Path) -> tuple[str, type[Method]]:
    if not isinstance(source, str | type | Method):
        raise InputError(f"expected the name of a {kind}, but it is {source!r:.60}")
    if isinstance(source, str):
        if not (local := re.fullmatch(r"(.+\.py)(?::(\w+))?", source.strip())):
            name = source.strip()
            return (name if "/" in name else registry.find(kind, name).entry.name), registry.method_class(kind, name)
        source = class_in_file(folder / Path(local[1]).expanduser(), local[2])
    model = registry.checked_class(kind, type(source) if isinstance(source, Method) else source)
    target = f"{model.__module__}:{model.__name__}"
    registered = [offer.entry.name for offer in registry.catalogue().offers if offer.entry.target == target]
    return next(
        iter(registered), re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", model.__name__).lower()
    ), model


def _in_memory(data: object, options: dict[str, Any], place: Place) -> InMemory:
    from robench.reading import ReadOptions, as_dataset

    if isinstance(data, Dataset) and options:
        raise place.error("a Dataset has been read already, and takes no options")
    read_options = validated(ReadOptions, known_keys(options, ReadOptions.model_fields, place), place)
    source = InMemory()
    with place.blamed():
        source._dataset = data if isinstance(data, Dataset) else as_dataset(data, read_options)
    return source


def _is_text(value: object, text: str) -> bool:
    return isinstance(value, str) and value.lower() == text
