"""The lists in YAML that stand beside a leaderboard's records."""

from pathlib import Path

import yaml
from pydantic import BaseModel, TypeAdapter, ValidationError

from robench.errors import InputError


def read_entries[Listed: BaseModel](folder: Path, prefix: str, model: type[Listed]) -> list[Listed]:
    return [entry for path in sorted(folder.glob(f"{prefix}*.yaml")) for entry in _read(path, model)]


def _read[Listed: BaseModel](path: Path, model: type[Listed]) -> list[Listed]:
    try:
        return TypeAdapter(list[model]).validate_python(yaml.safe_load(path.read_bytes()) or [])  # type: ignore[valid-type]
    except ValidationError as error:
        first = error.errors()[0]
        place = [f"entry {part + 1}" if isinstance(part, int) else part for part in first["loc"]]
        raise InputError(": ".join([str(path), *place, first["msg"]])) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
