"""Content keys: equal if and only if every input is."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle
from pydantic import BaseModel

from robench.running.sources import core_digest, source_digest


def key_of(*inputs: object) -> str:
    text = json.dumps([core_digest(), *inputs], default=_describe, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _describe(value: object) -> Any:
    if isinstance(value, BaseModel):
        model = type(value)
        return [model.__module__, model.__qualname__, source_digest(model), dict(value)]
    if isinstance(value, Path):
        files = sorted(file for file in value.rglob("*") if file.is_file()) if value.is_dir() else [value]
        return [_file_digest(file, file.stat().st_size, file.stat().st_ctime_ns) for file in files if file.exists()]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()


@cache
def _file_digest(path: Path, _size: int, _changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
