"""Content keys: equal only if every input is.

What someone's own code reads cannot be known: a notebook's globals, a file, a helper, a library. So its key holds for
one run only, unless its author vouches for it with a ``code_version``.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cloudpickle
from pydantic import BaseModel

from robench.contracts.method import Parameters
from robench.registry import is_built_in
from robench.running.code import file_digest
from robench.running.store import THIS_RUN


def key_of(*inputs: object) -> str:
    key = hashlib.sha256(json.dumps(inputs, default=_describe, sort_keys=True).encode()).hexdigest()[:32]
    return key if all(map(_code_version, plugins_in(inputs))) else THIS_RUN + key


def plugins_in(value: object) -> Iterator[type]:
    """The classes among these inputs that are not robench's own. One may be a parameter of another."""
    if isinstance(value, Parameters):
        if not is_built_in(type(value)):
            yield type(value)
        value = list(vars(value).values())
    if isinstance(value, list | tuple):
        for part in value:
            yield from plugins_in(part)


def _code_version(model: type) -> str | None:
    return vars(model).get("code_version")


def _describe(value: object) -> Any:
    if isinstance(value, BaseModel):
        model = type(value)
        # Two classes of one run may have the same name, if a function made them.
        version = "" if is_built_in(model) else _code_version(model) or id(model)
        private = any(part is not None for part in (value.__pydantic_private__ or {}).values())
        return [model.__module__, model.__name__, version, dict(value), private and id(value)]
    if isinstance(value, Path):
        files = sorted(value.rglob("*")) if value.is_dir() else [value]
        return [(str(file.relative_to(value)), file_digest(file)) for file in files if file.is_file()]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
