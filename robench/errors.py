"""The ways in which work ends early."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from types import FrameType

LIBRARIES = ("robench", "torch", "numpy", "scipy", "numba", "pydantic", "contextlib", "functools")


class InputError(ValueError):
    """The user's input is wrong. The message says where and how to fix it."""


class Skip(Exception):
    """A method does not apply to this cell. The message is the reason shown in the results."""


class MethodError(Exception):
    """A method broke its contract or could not finish. Its cell fails and the others go on."""


class OutOfMemory(MethodError):
    """Work was refused because it cannot fit."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an error message: the nearest valid name, or all of them if none is near."""
    names = sorted(choices)
    nearest = get_close_matches(word.lower(), names, n=1, cutoff=0.5)
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from: {', '.join(names) or '(none)'}"


def explain(error: BaseException) -> str:
    """A message without a traceback. For an unexpected error it says where in the plugin's own code it arose."""
    if isinstance(error, MethodError | InputError):
        return str(error)
    frames = list(traceback.walk_tb(error.__traceback__))
    own = [entry for entry in frames if entry[0].f_globals.get("__name__", "").partition(".")[0] not in LIBRARIES]
    where = "".join(f" ({_file_of(frame)}, line {line})" for frame, line in (own or frames)[-1:])
    return f"{type(error).__name__}: {' '.join(str(error).split())[:500]}{where}"


def _file_of(frame: FrameType) -> str:
    """Code that was sent to a worker has lost the name of its file, which its globals keep."""
    return Path(frame.f_globals.get("__file__") or frame.f_code.co_filename).name
