"""Finished work: one file per task, named by its key."""

import hashlib
import io
import shutil
import weakref
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from robench.files import write_atomically
from robench.results import Provenance, Status

LAYOUT = "v2"
THIS_RUN = "once-"  # starts the keys that do not hold beyond one run
CHECKSUM_BYTES = 32
CURVE = "curve "


class Outcome(BaseModel):
    """What a task returns."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    status: Status = "ok"
    reason: str = ""
    facts: dict[str, Any] = {}
    curves: dict[str, np.ndarray] = Field(default={}, exclude=True)  # small, and so kept in memory during a run
    arrays: dict[str, np.ndarray] = Field(default={}, exclude=True)
    provenance: Provenance | None = None


class Store:
    """It needs no lock: files appear whole, and two writers of one key write the same numbers."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, key: str, outcome: Outcome) -> None:
        archive = io.BytesIO()
        summary = np.frombuffer(outcome.model_dump_json().encode(), dtype=np.uint8)
        curves = {CURVE + name: curve for name, curve in outcome.curves.items()}
        np.savez_compressed(archive, allow_pickle=False, outcome=summary, **outcome.arrays, **curves)
        write_atomically(self._path(key), archive.getvalue() + hashlib.sha256(archive.getvalue()).digest())

    def get(self, key: str) -> Outcome | None:
        """None if the task is not stored, or if its file is damaged: either way it has to be done."""
        try:
            content = self._path(key).read_bytes()
        except FileNotFoundError, NotADirectoryError:
            return None
        archive = content[:-CHECKSUM_BYTES]
        if hashlib.sha256(archive).digest() != content[-CHECKSUM_BYTES:]:
            return None
        arrays = dict(np.load(io.BytesIO(archive), allow_pickle=False))
        outcome = Outcome.model_validate_json(arrays.pop("outcome").tobytes())
        curves = {name.removeprefix(CURVE): arrays.pop(name) for name in list(arrays) if name.startswith(CURVE)}
        return outcome.model_copy(update={"arrays": arrays, "curves": curves})

    def keys(self, prefix: str) -> list[str]:
        return [path.stem for path in self._path(prefix).parent.glob(f"{prefix}*.npz")]

    def _path(self, key: str) -> Path:
        return (self._scratch if key.startswith(THIS_RUN) else self.folder / LAYOUT) / f"{key}.npz"

    @cached_property
    def _scratch(self) -> Path:
        scratch = Path(mkdtemp(prefix="robench-"))
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        return scratch
