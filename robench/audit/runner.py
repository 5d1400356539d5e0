"""Running an audit's suites on the log in memory, and saving them so that they can be run again."""

import sys
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from robench.audit.plan import Content
from robench.data.dataset import Dataset
from robench.files import write_atomically
from robench.results import Record, Results
from robench.running.pools import default_jobs
from robench.running.run import STORE, Run
from robench.suites.source import to_yaml
from robench.suites.suite import load_suite


@dataclass
class Runner:
    dataset: Dataset
    source: Content  # the same data as an entry in a suite
    folder: Path
    device: str
    jobs: int | None
    runs: dict[Path, Results] = field(default_factory=dict)  # by the suite's file
    failures: set[str] = field(default_factory=set)

    @property
    def store(self) -> Path:
        return self.folder / STORE

    def __call__(self, name: str, content: Content) -> list[Record]:
        print(f"{content['description']}?", file=sys.stderr)
        content = {"name": f"audit-{name}"} | content
        path = _save(to_yaml(content | {"datasets": [self.source]}).encode(), self.folder, name)
        suite = load_suite(content | {"datasets": [{"name": self.dataset, "label": self.source["label"]}]})
        # The tasks of a search are long, so none is tried in this process first.
        jobs = self.jobs or (default_jobs(self.device) if suite.price and suite.attacks else None)
        run = Run(suite, self.folder, device=self.device, jobs=jobs)
        self.runs[path] = run.compute()
        self.failures |= run.failures
        return self.runs[path].records


def _save(content: bytes, folder: Path, name: str) -> Path:
    """Under a new name if another suite has this one: the user may have edited it."""
    paths = (folder / (f"{name}.yaml" if number == 1 else f"{name}-{number}.yaml") for number in count(1))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == content)
    write_atomically(path, content)
    return path
