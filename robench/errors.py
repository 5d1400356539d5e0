"""The ways in which work ends early."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The user's input is wrong. The message says where and how to fix it."""


class Skip(Exception):
    """A method does not apply to this cell. The message is the reason shown in the results."""


class MethodError(Exception):
    """A method broke its contract or could not finish. Its cell fails and the others go on."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an error message: the nearest valid name, or all of them if none is near."""
    names = sorted(choices)
    nearest = get_close_matches(word.lower(), names, n=1, cutoff=0.5)
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from: {', '.join(names) or '(none)'}"
