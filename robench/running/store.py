"""Finished work: one file per task, named by its key."""

import io
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from robench.files import write_atomically
from robench.results import Provenance, Status

LAYOUT = "v1"


class Outcome(BaseModel):
    """What a task returns."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    status: Status = "ok"
    reason: str = ""
    facts: dict[str, Any] = {}
    arrays: dict[str, np.ndarray] = Field(default={}, exclude=True)
    provenance: Provenance | None = None


@dataclass(frozen=True)
class Store:
    """It needs no lock: files appear whole, and two writers of one key write the same numbers."""

    folder: Path

    def put(self, key: str, outcome: Outcome) -> None:
        content = io.BytesIO()
        summary = np.frombuffer(outcome.model_dump_json().encode(), dtype=np.uint8)
        np.savez_compressed(content, allow_pickle=False, outcome=summary, **outcome.arrays)
        write_atomically(self._path(key), content.getvalue())

    def get(self, key: str) -> Outcome | None:
        """None if the task is not stored, or if its file is damaged: either way it has to be done."""
        try:
            with self._path(key).open("rb") as file, np.load(file, allow_pickle=False) as stored:
                arrays = dict(stored)
            return Outcome.model_validate_json(arrays.pop("outcome").tobytes()).model_copy(update={"arrays": arrays})
        except (FileNotFoundError, NotADirectoryError, BadZipFile, EOFError, KeyError, ValueError, zlib.error):
            return None

    def keys(self, prefix: str) -> list[str]:
        return [path.stem for path in (self.folder / LAYOUT).glob(f"{prefix}*.npz")]

    def _path(self, key: str) -> Path:
        return self.folder / LAYOUT / f"{key}.npz"
