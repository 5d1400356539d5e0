"""Writing files whole or not at all, and never over one that is somebody else's."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from robench.errors import InputError
from robench.text import file_name

LEDGER = ".robench-files"


class AnotherOwner(InputError):
    """robench wrote the file, but for another suite or command."""


@dataclass(frozen=True)
class OutputFolder:
    """A folder as one ``owner``, such as a suite, sees it.

    A ledger has a line for each content that was written: its hash, the file's name and the owner. A file
    with any other content is the user's, even if it began as ours. Lines are added before the files, and never removed,
    so neither a kill nor a second writer leaves a file of ours unlisted.
    """

    path: Path
    owner: str
    uniform: bool = False  # it holds files of one kind, which programs list, so its ledger lies beside it if it can

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse unless all these files may be written."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, and a folder is needed")
        for file in (self.path / name for name in names):
            if not file.exists() or (file.is_file() and not file.stat().st_size):
                continue
            if not (owners := self._owners(file)):
                problem = "was not written by robench, or has been edited since, and would be overwritten"
                raise InputError(f"{file} {problem}: move it, or write somewhere else")
            if self.owner not in owners:
                raise AnotherOwner(f"{file} belongs to {owners[0]} and would be overwritten: write somewhere else")

    def write(self, files: Mapping[str, bytes]) -> None:
        """All of the files, or none if one is in the way."""
        changed = {name: content for name, content in files.items() if not _holds(self.path / name, content)}
        self.require_free(changed)
        self.claim(files)
        for name, content in changed.items():
            write_atomically((self.path / name).resolve(), content)

    def claim(self, files: Mapping[str, bytes]) -> None:
        """List these contents as the owner's."""
        lines = (json.dumps([hashlib.sha256(content).hexdigest(), name, self.owner]) for name, content in files.items())
        known = set(self._ledger())
        if new := [line for line in lines if line not in known]:
            self.path.mkdir(parents=True, exist_ok=True)
            with self._ledger_file.open("a", encoding="ascii") as ledger:
                ledger.write("".join(f"\n{line}" for line in new))  # the break first, in case the last line is torn

    def remove_all_but(self, names: Iterable[str]) -> None:
        """Delete the owner's other files."""
        for file in set(self.path.iterdir()) - {self.path / name for name in names}:
            if self.owner in self._owners(file):
                file.unlink()

    def _owners(self, file: Path) -> list[str]:
        name = f', {json.dumps(file.name)}, "'
        entries = [json.loads(line) for line in self._ledger() if name in line and line.endswith('"]')]
        if not entries or not file.is_file():
            return []
        with file.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
        return [owner for listed, _, owner in entries if listed == digest]

    @property
    def _ledger_file(self) -> Path:
        beside = self.uniform and (not self.path.parent.exists() or os.access(self.path.parent, os.W_OK))
        return (self.path.parent if beside else self.path) / LEDGER

    def _ledger(self) -> list[str]:
        return self._ledger_file.read_text(encoding="ascii").splitlines() if self._ledger_file.is_file() else []


def free_folder(out: str | Path | None, name: str, opened: Callable[[Path], OutputFolder]) -> OutputFolder:
    """``out``, or else ``results/NAME``, numbered if that is another owner's."""
    if out:
        return opened(Path(out).expanduser().absolute())
    for number in count(1):
        with suppress(AnotherOwner):
            return opened(Path("results", file_name(name) + (f"-{number}" if number > 1 else "")).absolute())
    raise AssertionError


def folder_about(file: Path, command: str, out: Path | None, names: Sequence[str]) -> OutputFolder:
    """For the files of a command that reads one log."""

    def opened(path: Path) -> OutputFolder:
        folder = OutputFolder(path, f"the {command} of {os.path.relpath(file.resolve(), path.resolve())}")
        folder.require_free(names)
        return folder

    return free_folder(out, f"{command}-{file.stem}", opened)


def write_file(path: Path, content: bytes, owner: str) -> None:
    """One file that the user has named."""
    if path.is_char_device() or path.is_fifo():  # such as /dev/stdout, which keeps nothing
        path.write_bytes(content)
    else:
        OutputFolder(path.parent, owner).write({path.name: content})


def write_atomically(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, even after a kill, a full disk or a second writer."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _holds(file: Path, content: bytes) -> bool:
    return file.is_file() and file.stat().st_size == len(content) and file.read_bytes() == content
