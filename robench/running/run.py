"""Running a suite."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from robench.devices import parse_device, require_device
from robench.errors import InputError
from robench.reports import write_run
from robench.results import RECORDS_FILE, Results
from robench.running.plan import make_plan
from robench.running.pools import Cluster, LocalWorkers, ThisProcess, default_jobs
from robench.running.records import results_of
from robench.running.schedule import Schedule
from robench.running.store import LAYOUT, Store
from robench.running.tasks import Task
from robench.suites.suite import SuiteSource, load_suite

STORE = "store"
OUTPUTS = ("results.csv", "leaderboard.md", "index.html")
WORKER_START_SECONDS = 5  # a run that is over sooner is not worth starting workers for
MAX_JOBS = 1024


def run(
    suite: SuiteSource,
    out: str | Path | None = None,
    *,
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Results:
    """Run a shipped suite's name, a YAML file or a mapping, and write its results to ``out``.

    ``out`` is ``results/NAME`` by default, and work that is stored there is reused. ``jobs`` is the number of local
    workers, by default one per core or GPU. ``scheduler`` is the address of a Dask cluster to use instead.
    """
    return Run(suite, out, device=device, jobs=jobs, scheduler=scheduler).finish(progress=progress)


class Run:
    """A suite, checked against its data and ready to start."""

    def __init__(
        self,
        suite: SuiteSource,
        out: str | Path | None = None,
        *,
        device: str = "auto",
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        if jobs is not None and (scheduler or not 1 <= jobs <= MAX_JOBS):
            raise InputError("give jobs or a scheduler, not both" if scheduler else f"jobs must be 1 to {MAX_JOBS}")
        self.jobs, self.scheduler = jobs, scheduler
        self.failures: set[str] = set()  # the reasons, once work has been done
        self.device = parse_device(str(device))
        if not scheduler:
            require_device(self.device)
        self.suite = load_suite(suite)
        self.folder = Path(out).expanduser() if out else Path("results") / file_name(self.suite.heading.name)
        self.store = Store(self.folder / STORE)
        refuse_foreign_folder(self.folder)
        self.plan = make_plan(self.suite, self.device, self.store)

    @property
    def tasks(self) -> list[Task]:
        return [task for cell in self.plan.cells for task in cell.tasks]

    def finish(self, *, progress: bool = True) -> Results:
        """Do what is left, and write the results."""
        results = self.compute(self.tasks, progress=progress)
        results.save(self.folder / RECORDS_FILE)
        write_run(results, self.folder)
        return results

    def shard(self, index: int, count: int) -> list[Task]:
        """Every ``count``-th task that needs no other, with all that needs it alone. Counting starts at 1."""
        roots = dict.fromkeys(root.key for task in self.tasks for root in task.needs or [task])
        own = set(list(roots)[index - 1 :: count])
        candidates = [each for task in self.tasks for each in (*task.needs, task)]
        return [task for task in candidates if all(root.key in own for root in task.needs or [task])]

    def compute(self, tasks: list[Task], *, progress: bool = True) -> Results:
        """The results of the cells that these tasks fill."""
        schedule = Schedule(tasks, self.store)
        if schedule.pending:
            self.store.folder.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made should fail now
            with _progress_bar(schedule, progress) as on_finish:
                self._work(schedule, on_finish)
        self.failures = {outcome.reason for outcome in schedule.finished.values() if outcome.status == "failed"}
        return results_of(self.suite, self.plan, schedule.finished)

    def _work(self, schedule: Schedule, on_finish: Callable[[], None]) -> None:
        if self.scheduler:
            return schedule.work(Cluster(self.scheduler), on_finish)
        if self.jobs is None:
            schedule.work(ThisProcess(), on_finish, WORKER_START_SECONDS)
        jobs = self.jobs or min(default_jobs(self.device), len(schedule.pending))
        schedule.work(LocalWorkers(jobs, self.device) if jobs > 1 else ThisProcess(), on_finish)


def refuse_foreign_folder(folder: Path, outputs: tuple[str, ...] = OUTPUTS) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: results need a folder")
    if (folder / STORE / LAYOUT).exists() or (folder / RECORDS_FILE).exists():
        return
    for name in outputs:
        if (folder / name).exists():
            raise InputError(f"{folder / name} is not from a run and would be overwritten: use another folder")


def file_name(text: str) -> str:
    """Any text as one harmless part of a path."""
    return re.sub(r"[^\w.=-]+", "_", text).strip(".") or "_"


@contextmanager
def _progress_bar(schedule: Schedule, shown: bool) -> Iterator[Callable[[], None]]:
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("tasks"), TimeElapsedColumn(), TextColumn("left:")
    total = len(schedule.pending)
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True),
        disable=not shown,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=3600,  # tasks differ too much for a short window
    ) as bar:
        line = bar.add_task("", total=total)
        yield lambda: bar.update(line, completed=total - len(schedule.pending))
