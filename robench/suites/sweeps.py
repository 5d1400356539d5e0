"""From a mapping of parameters, some of them swept, to validated settings."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import numpy as np
from pydantic import BaseModel, ValidationError

from robench.contracts.method import Method, Parameters
from robench.errors import suggest
from robench.suites.source import Location, plain_key

MAX_VARIANTS = 10_000
Listed = list | tuple | range | np.ndarray
LIST_TAKERS = (list, tuple, set, frozenset, BaseModel)


@dataclass(frozen=True, eq=False)
class Variant[P: Parameters]:
    value: P
    swept: dict[str, Any]  # by keys such as "threat.tau"
    shown: dict[str, Any]  # all of its parameters, as results record them


def known_keys(given: object, valid: Collection[str], place: Location) -> dict[str, Any]:
    """The mapping under its proper keys, in whatever letter case they were written."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise place.error(f"expected a mapping with keys such as {', '.join(list(valid)[:3])}")
    by_plain_key = {plain_key(key): key for key in valid}
    proper = {}
    for key, value in given.items():
        name = key if key in valid else by_plain_key.get(plain_key(key))
        if name is None:
            hint = "write decimals with a point" if str(key).isdigit() else suggest(str(key), valid)
            raise (place / str(key)).error(f"unknown key; {hint}")
        if name in proper:
            raise (place / str(key)).error("the key is repeated")
        proper[name] = value
    return proper


def as_list(value: object) -> list[Any]:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return [] if value is None else list(value) if isinstance(value, Listed) else [value]


def sweep[P: Parameters](model: type[P], given: object, kind: str, place: Location) -> list[Variant[P]]:
    """Every combination. A list sweeps a parameter, unless that takes a list itself: then write ``{sweep: [...]}``."""
    fixed = known_keys(given, model.model_fields, place)
    axes = {}
    for key, value in fixed.items():
        annotation = model.model_fields[key].annotation
        if isinstance(value, Mapping) and list(value) == ["sweep"]:
            axes[key] = _axis(value["sweep"], place / key)
        elif annotation is Any or (_allows(annotation, LIST_TAKERS) and not _allows(annotation, (Method,))):
            fixed[key] = as_list(value) if get_origin(annotation) in (list, tuple) else value
        elif isinstance(value, Listed):
            axes[key] = _axis(value, place / key)
    if (count := math.prod(map(len, axes.values()))) > MAX_VARIANTS:
        raise place.error(f"the sweep has {count:,} combinations, and the limit is {MAX_VARIANTS:,}")
    varied = {key for key, values in axes.items() if len(values) > 1}
    variants = {}
    for values in product(*axes.values()):
        chosen = validated(model, fixed | dict(zip(axes, values, strict=True)), place)
        parameters = shown(chosen, place)
        swept = {f"{kind}.{key}": value for key, value in parameters.items() if key in varied}
        variants[repr(swept)] = Variant(chosen, swept, parameters)
    return list(variants.values())


def validated[P: Parameters](model: type[P], values: dict[str, Any], place: Location) -> P:
    for key, value in values.items():
        if _allows(model.model_fields[key].annotation, (Path,)) and isinstance(value, str | Path):
            values[key] = place.folder / Path(value).expanduser()
            if not values[key].exists():
                raise (place / key).error(f"{values[key]} does not exist; a path is relative to the suite file")
    try:
        return model(**values)
    except ValidationError as failure:
        errors = failure.errors()
        if isinstance(values.get(_key_of(failure)), Listed):
            # Of a union, the list is the last member. A list whose entries are refused is also called too short.
            errors = [error for error in reversed(errors) if error["type"] != "too_short"] or errors
        error = errors[0]
        message = error["msg"].removeprefix("Value error, ")
        if not error["loc"]:
            raise place.error(message) from None
        got = "" if error["type"] == "missing" else f", but it is {error['input']!r:.60}"
        raise (place / str(error["loc"][0])).error(f"{message[0].lower()}{message[1:]}{got}") from None


def shown(parameters: Parameters, place: Location) -> dict[str, Any]:
    """Parameters as results record them: paths stay relative, as results travel to other machines."""
    paths = {
        key: str(value.relative_to(place.folder) if value.is_relative_to(place.folder) else value)
        for key, value in parameters
        if isinstance(value, Path)
    }
    return parameters.model_dump(mode="json", fallback=repr) | paths


def _key_of(failure: ValidationError) -> str:
    return str(next(iter(failure.errors()[0]["loc"]), ""))


def _axis(values: object, place: Location) -> list[Any]:
    if not (listed := as_list(values)):
        raise place.error("the list is empty")
    if any(isinstance(value, str) and re.fullmatch(r"0\d+", value) for value in listed) and 0 in listed:
        raise place.error("this looks like a decimal comma: write 0.01, not 0,01")
    return listed


def _allows(annotation: Any, types: tuple[type, ...]) -> bool:
    origin = get_origin(annotation)
    if origin in (Union, UnionType, Annotated):
        return any(_allows(member, types) for member in get_args(annotation))
    return isinstance(origin or annotation, type) and issubclass(origin or annotation, types)
