"""The code behind stored results: robench and its built-in methods, hashed as a whole."""

import hashlib
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

import psutil

from robench.registry import built_in_packages

PRESENTATION = (
    "analysis",
    "audit",
    "cli",
    "reports",
    "scan",
    "submission.py",
)  # the parts of the core that cannot change a number
LIBRARIES = ("duckdb", "numba", "numpy", "scipy", "torch")


def code_digest() -> str:
    """Of the files as they are now."""
    digests = [*map(file_digest, _sources()), *map(version_of, LIBRARIES)]
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()


def edited_since_start() -> bool:
    """If so, this process may hold other code than the files do."""
    return max(file.stat().st_ctime for file in _sources()) > psutil.Process().create_time()


def file_digest(path: Path) -> str:
    status = path.stat()
    return _file_digest(path, status.st_size, status.st_ctime_ns)


@cache
def version_of(package: str) -> str:
    """Without the build tag, which differs between a login node and its workers."""
    try:
        return metadata.version(package).partition("+")[0]
    except metadata.PackageNotFoundError:
        return ""


@cache
def _sources() -> list[Path]:
    roots = [Path(str(import_module(package).__file__)).parent for package in sorted(built_in_packages())]
    files = [(file, file.relative_to(root).parts[0]) for root in roots for file in sorted(root.rglob("*.py"))]
    return [file for file, part in files if part not in PRESENTATION]


@cache
def _file_digest(path: Path, _size: int, _changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
