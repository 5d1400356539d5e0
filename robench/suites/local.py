"""Loading a method from a Python file that is not part of any package."""

import hashlib
import importlib
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import ModuleType
from typing import NamedTuple
from weakref import WeakKeyDictionary

from robench.errors import InputError, suggest
from robench.registry import built_in_packages, is_built_in


class Origin(NamedTuple):
    """All that another process needs to load the same class."""

    path: Path
    source: bytes
    name: str


origins: WeakKeyDictionary[type, Origin] = WeakKeyDictionary()


def class_in_file(path: Path, name: str | None) -> object:
    if not path.is_file():
        raise InputError(f"{path} does not exist; a path is relative to the suite file")
    return load_class(path.resolve(), path.read_bytes(), name or "")


def load_class(path: Path, source: bytes, name: str) -> type:
    module = _run_file(path, source)
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    own = [
        key for key, value in classes.items() if value.__module__ in (module.__name__, *_folder(path.parent).modules)
    ]
    if name not in classes:
        raise InputError(f"name a class of {path.name}, as in {path.name}:MyMethod; {suggest(name, own)}")
    origins.update({classes[key]: Origin(path, source, key) for key in (*own, name) if not is_built_in(classes[key])})
    return classes[name]


def forget_local_files() -> None:
    """They and their helpers are run again when next named, so that an edit always takes effect."""
    _run_file.cache_clear()
    _folder.cache_clear()


@contextmanager
def beside(classes: Iterable[type]) -> Iterator[None]:
    """Let those of these classes that come from local files import what lies beside them."""
    folders = [_folder(path) for path in sorted({origins[each].path.parent for each in classes if each in origins})]
    with ExitStack() as stack:
        for folder in folders:
            stack.enter_context(folder.entered())
        if len(folders) > 1:
            stack.enter_context(_Clashes(folders).refused())
        yield


def is_users_own(module: object) -> bool:
    """As opposed to Python, robench and the installed libraries."""
    attributes = getattr(module, "__dict__", {})
    file = attributes.get("__file__") or next(iter(attributes.get("__path__", [])), None)
    package = str(attributes.get("__name__")).partition(".")[0]
    return bool(file) and Path(str(file)).is_absolute() and not _is_library(file) and package not in built_in_packages()


@dataclass
class _Folder:
    """The helpers that one folder's files import. Nobody else sees them, since another folder may use their names."""

    search_path: list[str]
    names: set[str]  # that it may offer
    modules: dict[str, ModuleType] = field(default_factory=dict)

    @contextmanager
    def entered(self) -> Iterator[None]:
        hidden = _take_modules(self.names | {name.partition(".")[0] for name in self.modules})
        path, before, no_bytecode = list(sys.path), set(sys.modules), sys.dont_write_bytecode
        sys.modules.update(self.modules)
        sys.path[:] = dict.fromkeys([*filter(_is_library, path), *self.search_path, *path])
        sys.dont_write_bytecode = True  # it would miss a second edit within one second
        try:
            yield
        finally:
            self.search_path = [entry for entry in sys.path if entry not in path or entry in self.search_path]
            new = set(sys.modules) - before
            compiled = {name.partition(".")[0] for name in new if _is_extension(sys.modules[name])}  # load only once
            self.modules |= _take_modules({name for name in new if "." not in name} - compiled)
            sys.modules.update(hidden)
            sys.path[:], sys.dont_write_bytecode = path, no_bytecode


@dataclass
class _Clashes:
    """While two folders' methods share a cell, nothing says whose helper a late import means."""

    folders: list[_Folder]

    @property
    def names(self) -> set[str]:
        offered = [folder.names | folder.modules.keys() for folder in self.folders]
        return {name for at, names in enumerate(offered) for others in offered[:at] for name in names & others}

    @contextmanager
    def refused(self) -> Iterator[None]:
        hidden = _take_modules(self.names)
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            sys.modules.update(hidden)

    def find_spec(self, name: str, *_: object) -> None:
        if name in self.names:
            raise ImportError(f"two methods of this cell each have a '{name}': import it at the top, or rename one")


@cache
def _folder(path: Path) -> _Folder:
    importlib.invalidate_caches()
    return _Folder([str(path)], {entry.stem for entry in path.iterdir() if entry.suffix in ("", ".py")} - {"__main__"})


@cache
def _run_file(path: Path, source: bytes) -> ModuleType:
    module = ModuleType(f"robench_local_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        with _folder(path.parent).entered():
            exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} cannot be loaded: {type(error).__name__}: {error}") from None
    return module


def _take_modules(packages: set[str]) -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in [name for name in names if is_users_own(sys.modules[name])]}


@cache
def _is_library(location: str) -> bool:
    path = Path(location)
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts) or path.is_relative_to(
        sysconfig.get_path("stdlib")
    )


def _is_extension(module: object) -> bool:
    return str(getattr(module, "__dict__", {}).get("__file__")).endswith(tuple(EXTENSION_SUFFIXES))
