"""Loading a method from a Python file that is not part of any package."""

import re
import sys
from pathlib import Path
from types import ModuleType

import cloudpickle

from robench.errors import InputError, suggest

_imported_beside: dict[Path, set[str]] = {}  # by folder, the modules that local files brought in


def class_in_file(path: Path, name: str | None) -> object:
    if not path.is_file():
        raise InputError(f"{path} does not exist; a path is relative to the suite file")
    module = _run_afresh(path.absolute())
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if name not in classes:
        own = [key for key, value in classes.items() if value.__module__ == module.__name__]
        raise InputError(f"name a class of {path.name}, as in {path.name}:MyMethod; {suggest(name or '', own)}")
    return classes[name]


def _run_afresh(path: Path) -> ModuleType:
    """Run the file and the modules beside it again, leaving no bytecode, so that an edit always takes effect."""
    folder = path.parent
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    beside = _imported_beside.setdefault(folder, set())
    for stale in beside:
        sys.modules.pop(stale, None)
    before = set(sys.modules)
    module = ModuleType(f"robench_local_{re.sub(r'[^A-Za-z0-9]', '_', path.stem)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    no_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} cannot be loaded: {type(error).__name__}: {error}") from None
    finally:
        sys.dont_write_bytecode = no_bytecode
        new = {name: sys.modules[name] for name in set(sys.modules) - before}
        beside |= {name for name, other in new.items() if getattr(other, "__file__", "") == f"{folder / name}.py"}
    return module
