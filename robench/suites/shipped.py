"""The suites that come with robench."""

from importlib.resources import files
from pathlib import Path

from robench.errors import InputError, suggest

STANDARD = "standard-v1"  # the protocol of the leaderboard's main tables


def shipped_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(files("robench_suites"))).glob("*.yaml"))}


def summary_of(path: Path) -> str:
    """The description of a shipped suite, found without parsing it so that listing stays quick."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return next(line for line in lines if line.startswith("description:")).partition(":")[2].strip(" \"'")


def find_suite(name: str | Path) -> Path:
    """A file, or else a shipped suite."""
    if (path := Path(name).expanduser()).is_file():
        return path
    shipped = shipped_suites()
    if str(name).lower() not in shipped:
        hint = "" if path.suffix or path.parent != Path() else f"; {suggest(str(name), shipped)}"
        raise InputError(f"'{name}' is neither a file nor a shipped suite{hint}")
    return shipped[str(name).lower()]
