"""From an entry in a suite to a method: by name, from a local file, or as a Python object."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

from pydantic import PrivateAttr

from robench import registry
from robench.contracts.certifier import BaseCertifier
from robench.contracts.method import Method
from robench.contracts.parts import ByName
from robench.contracts.source import DataSource
from robench.data.dataset import Dataset
from robench.errors import InputError
from robench.results import NONE
from robench.suites.local import beside, class_in_file, origins
from robench.suites.source import Location, plain_key
from robench.suites.sweeps import Variant, as_list, known_keys, sweep, validated


@dataclass(frozen=True, eq=False)
class Choice[M: Method](Variant[M]):
    name: str
    label: str
    place: Location
    candidates: list[Variant[M]]  # to tune among; ``swept`` holds what is tuned

    @cached_property
    def settings(self) -> dict[str, Any]:
        """As a record has them. A certifier's values of e are the records' own numbers of fake users."""
        omitted = "fake_users" if isinstance(self.value, BaseCertifier) else None
        return {"name": self.name} | {key: value for key, value in self.shown.items() if key != omitted}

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


def choices(kind: str, entries: object, place: Location) -> list[Choice[Any]]:
    found: list[Choice[Any]] = []
    for index, entry in enumerate(as_list(entries)):
        if kind in ("attack", "defense", "certifier", "detector") and (entry is None or _is_text(entry, NONE)):
            continue  # the runs without one are always there
        variants = _variants(kind, entry, place / index)
        if any(other.label == variants[0].label for other in found):
            raise (place / index).error(f"'{variants[0].label}' is listed twice: give one of them its own label")
        found += variants
    return found


def _variants(kind: str, entry: object, place: Location) -> list[Choice[Any]]:
    is_mapping = isinstance(entry, Mapping) and not hasattr(entry, "tocsr")  # a DOK matrix is a dict too
    parameters: dict[Any, Any] = dict(entry) if is_mapping else {"name": entry}  # type: ignore[call-overload]
    own = {
        plain_key(key): parameters.pop(key) for key in list(parameters) if plain_key(key) in ("name", "label", "tune")
    }
    if own.get("name") is None:
        raise place.error("expected a name, or a mapping such as {name: mf, dim: 32}")
    source = own["name"]
    variants: list[Variant[Any]]
    tuned: dict[str, Any] = {}
    if kind == "dataset" and not isinstance(source, str | int | float | list | type | Method):
        name, variants = "data", [Variant(_in_memory(source, parameters, place), {}, {})]
    else:
        with place.blamed():
            name, model = resolve(kind, source, place.folder)
        preset = {key: getattr(source, key) for key in source.model_fields_set} if isinstance(source, Method) else {}
        given = known_keys(parameters, model.model_fields, place)
        tuned = _tuned(kind, known_keys(own.get("tune"), model.model_fields, place / "tune"), given, place / "tune")
        with place.blamed():
            given = {key: _with_local_parts(model, key, value, place.folder) for key, value in (given | tuned).items()}
        with beside([model]):
            variants = sweep(model, preset | given, kind, place)
    label = name if own.get("label") is None else own["label"]
    if not isinstance(label, str | int | float) or str(label).strip() in ("", NONE):
        raise (place / "label").error(f"a label must be some text other than '{NONE}'")
    by_sweep: dict[str, tuple[dict[str, Any], list[Variant[Any]]]] = {}
    for variant in variants:
        chosen = {f"{kind}.{key}": variant.shown[key] for key in tuned}
        swept = {key: value for key, value in variant.swept.items() if key not in chosen}
        by_sweep.setdefault(repr(swept), (swept, []))[1].append(replace(variant, swept=chosen))
    return [
        Choice(first.value, swept, first.shown, name, str(label), place, [first, *rest] if tuned else [])
        for swept, (first, *rest) in by_sweep.values()
    ]


def _tuned(kind: str, candidates: dict[str, Any], given: dict[str, Any], place: Location) -> dict[str, Any]:
    if candidates and kind not in ("recommender", "defense"):
        raise place.error("only recommenders and defenses are tuned. A list in place of a value sweeps it")
    for key in candidates.keys() & given.keys():
        raise (place / key).error("it has a value too: give it one value, or candidates")
    return {key: {"sweep": as_list(values)} for key, values in candidates.items()}


def _with_local_parts(model: type[Method], key: str, value: Any, folder: Path) -> Any:
    """A parameter that is a method may name a class in a local file too."""
    field = model.model_fields[key]
    optional = [mark for each in get_args(field.annotation) for mark in get_args(each)]
    part = next((mark for mark in (*field.metadata, *optional) if isinstance(mark, ByName)), None)
    if part and isinstance(value, str):
        return resolve(part.kind, value, folder)[1]
    if part and isinstance(value, Mapping):
        return {
            name: _with_local_parts(model, key, each, folder) if name in ("name", "sweep") else each
            for name, each in value.items()
        }
    return (
        [_with_local_parts(model, key, each, folder) for each in value] if part and isinstance(value, list) else value
    )


def resolve(kind: str, source: object, folder: Path) -> tuple[str, type[Method]]:
    if not isinstance(source, str | type | Method):
        raise InputError(f"expected the name of a {kind}, but it is {source!r:.60}")
    if isinstance(source, str):
        if not (local := re.fullmatch(r"(.+\.py)(?::(\w+))?", source.strip())):
            name = source.strip()
            return (name if "/" in name else registry.find(kind, name).entry.name), registry.method_class(kind, name)
        source = class_in_file(folder / Path(local[1]).expanduser(), local[2])
    model = registry.checked_class(kind, type(source) if isinstance(source, Method) else source)
    return registry.name_of(model), model


def entry_for(kind: str, source: object, folder: Path) -> str:
    """The same method as a suite in any folder can name it."""
    name, model = resolve(kind, source, folder)
    return f"{origins[model].path}:{model.__name__}" if model in origins else name


def _in_memory(data: object, options: dict[str, Any], place: Location) -> InMemory:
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
