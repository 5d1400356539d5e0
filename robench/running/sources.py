"""Hashing the code that a method depends on, so that an edit never meets yesterday's numbers."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path

import cloudpickle

import robench
from robench.registry import catalogue

# The parts of the core that can change a number. Reports and the command line cannot.
CORE_PARTS = ("contracts", "data", "evaluation", "protocol", "reading", "training", "seeds.py", "running/tasks.py")


@cache
def core_digest() -> str:
    parts = [Path(robench.__file__).parent / part for part in CORE_PARTS]
    files = [file for part in parts for file in ([part] if part.is_file() else sorted(part.rglob("*.py")))]
    return _digest([*map(Path.read_bytes, files), *(version_of(name).encode() for name in ("numpy", "scipy", "torch"))])


def source_digest(model: type) -> str:
    """Taken once per class: a file edited later is not the code that this class runs."""
    if "__source_digest__" not in vars(model):
        found: dict[str, bytes] = {}
        for ancestor in model.__mro__:
            package = ancestor.__module__.partition(".")[0]
            if package in ("robench", "pydantic", "builtins", "abc", "typing"):
                continue
            file = getattr(sys.modules.get(ancestor.__module__), "__file__", None)
            if file and Path(file).is_file():
                _collect(ancestor.__module__, Path(file), package, found)
            if not file or package == "__main__" or "<locals>" in ancestor.__qualname__:
                # In a notebook or a closure the source is not the whole story, and the pickle is.
                found[ancestor.__qualname__] = cloudpickle.dumps(ancestor)
        model.__source_digest__ = _digest(found[name] for name in sorted(found))  # type: ignore[attr-defined]
    return vars(model)["__source_digest__"]


@cache
def version_of(package: str) -> str:
    """Without the build tag, which differs between a login node and its workers."""
    try:
        return metadata.version(package).partition("+")[0]
    except metadata.PackageNotFoundError:
        return ""


def _collect(module: str, file: Path, own_package: str, found: dict[str, bytes]) -> None:
    """Follow imports through plugins and local files. An installed library counts by its version."""
    if module in found:
        return
    found[module] = source = file.read_bytes()
    parent = module if file.name == "__init__.py" else module.rpartition(".")[0]
    for name in _imports(source, parent):
        package, *inner = name.split(".")
        if package == "robench" or package in sys.stdlib_module_names or not (root := _location(package)):
            continue
        installed = {"site-packages", "dist-packages"} & set(root.parts)
        if installed and package != own_package and package not in _plugin_packages():
            found[package] = version_of(package).encode()
            continue
        path = root.joinpath(*inner)
        for candidate in (path.with_suffix(".py"), path / "__init__.py"):
            if candidate.is_file():
                _collect(name, candidate, own_package, found)


@cache
def _imports(source: bytes, parent: str) -> list[str]:
    def names() -> Iterator[str]:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (parent or not node.level):
                base = resolve_name("." * node.level + (node.module or ""), parent)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))

    return list(names())


def _location(package: str) -> Path | None:
    try:
        spec = find_spec(package)
    except ValueError:  # a module without a spec, such as __main__
        return None
    place = spec and next(iter(spec.submodule_search_locations or []), spec.origin)
    return Path(place) if place else None


@cache
def _plugin_packages() -> set[str]:
    return {offer.entry.target.partition(":")[0].partition(".")[0] for offer in catalogue().offers}


def _digest(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(content).digest() for content in contents)).hexdigest()
