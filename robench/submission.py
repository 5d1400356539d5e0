"""Adding somebody's methods to a leaderboard, under the standard protocol."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from robench.api import run
from robench.errors import InputError
from robench.files import OutputFolder
from robench.results import Results
from robench.suites.local import origins
from robench.suites.methods import resolve
from robench.suites.shipped import STANDARD, find_suite
from robench.suites.source import to_yaml
from robench.text import slugs


def submit(folder: Path, methods: Mapping[str, Sequence[str]], device: str, jobs: int | None) -> Results:
    """The records are added only if no cell has failed."""
    if not methods.keys() - {"dataset"}:
        raise InputError("name your method with --recommender, --defense or --attack")
    records, names, suite = folder / "records", [], yaml.safe_load(find_suite(STANDARD).read_bytes())
    usual = {each["name"]: each for each in suite["datasets"] if isinstance(each, dict)}
    for kind, given in methods.items():
        entries: list[Any] = []
        for source in given:
            name, model = resolve(kind, source, Path.cwd())
            file = model in origins and os.path.relpath(origins[model].path, records.resolve())
            entries.append(f"{file}:{model.__name__}" if file else usual.get(name, name) if kind == "dataset" else name)
            names.append(name)
        suite[f"{kind}s"] = entries
    (name,) = slugs([" ".join(["submitted", *names])])
    suite |= {"name": name, "description": f"{', '.join(names)} under the protocol {STANDARD}"}
    own = OutputFolder(records, f"the submission {name}", uniform=True)
    own.require_free([f"{name}.jsonl"])
    own.write({f"{name}.yaml": to_yaml(suite).encode()})
    results = run(records / f"{name}.yaml", device=device, jobs=jobs)
    if not results.failed:
        own.write({f"{name}.jsonl": results.to_bytes()})
    return results
