"""Running a suite."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from robench.devices import cards_for, checked_device
from robench.errors import InputError
from robench.results import Results
from robench.running.cells import Cell
from robench.running.code import edited_since_start
from robench.running.keys import plugins_in
from robench.running.plan import make_plan
from robench.running.pools import Cluster, LocalWorkers, ThisProcess, default_jobs
from robench.running.records import results_of
from robench.running.schedule import Schedule
from robench.running.shipping import handed_over
from robench.running.steps import Steps
from robench.running.store import THIS_RUN, Outcome, Store
from robench.running.tasks import Task
from robench.suites.suite import Suite

STORE = "store"
WORKER_START_SECONDS = 5  # a run that is over sooner is not worth starting workers for
MAX_JOBS = 1024


class Run:
    """A suite, checked against its data and ready to start. Its work is stored in ``store``, or under ``folder``."""

    def __init__(
        self,
        suite: Suite,
        folder: Path,
        *,
        device: str = "auto",
        jobs: int | None = None,
        scheduler: str | None = None,
        store: Path | None = None,
        draw: int = 0,
    ) -> None:
        if jobs is not None and (scheduler or not 1 <= jobs <= MAX_JOBS):
            raise InputError("give jobs or a scheduler, not both" if scheduler else f"jobs must be 1 to {MAX_JOBS}")
        self.suite, self.jobs, self.scheduler, self.device = suite, jobs, scheduler, checked_device(str(device))
        if not scheduler:
            cards_for(self.device)
        self.failures: set[str] = set()  # the reasons, once work has been done
        self.store = Store((store or folder / STORE).expanduser().absolute())
        self.plan = make_plan(suite, self.store, draw)

    def compute(self, cells: Sequence[Cell] | None = None, *, progress: bool = True) -> Results:
        """The results of these cells, or of all."""
        cells = self.plan.cells if cells is None else cells
        returned = self._finish((cell.steps() for cell in cells), progress).returned
        results = results_of(self.suite, self.plan, [record for at in range(len(cells)) for record in returned[at]])
        self.failures = {record.reason for record in results.failed}  # a candidate that fails only loses
        return results

    def compute_shard(self, index: int, count: int, *, progress: bool = True) -> None:
        """Every ``count``-th task that needs no other, and the cells that start with those alone. Counting starts at 1.

        Every shard needs all of the tuning, so it starts with its own part and finds the others' in the store.
        Work that would not be stored is left to the last run.
        """
        starts = {cell: _roots(next(cell.steps(), [])) for cell in self.plan.cells}
        lasting = {root.key: root for roots in starts.values() for root in roots if not root.key.startswith(THIS_RUN)}
        own = dict(list(lasting.items())[index - 1 :: count])
        cells = [cell for cell, roots in starts.items() if not cell.is_tuned and all(root.key in own for root in roots)]
        cells += [cell for cell in starts if cell.is_tuned][index - 1 :: count]
        self._finish(map(_lasting, [_just(list(own.values())), *(cell.steps() for cell in cells)]), progress)

    def tasks_of(self, cell: Cell) -> Iterator[Task]:
        """Those that it asks for, as far as their outcomes are stored."""
        steps, outcomes = cell.steps(), None
        with suppress(StopIteration):
            while outcomes is None or all(outcomes):
                tasks = next(steps) if outcomes is None else steps.send(cast(list[Outcome], outcomes))
                yield from tasks
                outcomes = [self.store.get(task.key) for task in tasks]

    def schedule(self, all_steps: Iterable[Steps[object]]) -> Schedule:
        schedule = Schedule(self.store, "cpu" if self.scheduler else self.device)
        schedule.follow(all_steps)
        return schedule

    def _finish(self, all_steps: Iterable[Steps[object]], progress: bool) -> Schedule:
        schedule = self.schedule(all_steps)
        if schedule.pending:
            self.store.folder.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made should fail now
            with _progress_bar(schedule, progress) as on_finish:
                self._work(schedule, on_finish)
        self.failures = {outcome.reason for outcome in schedule.finished.values() if outcome.status == "failed"}
        return schedule

    def _work(self, schedule: Schedule, on_finish: Callable[[], None]) -> None:
        if self.scheduler:
            return schedule.work(Cluster(self.scheduler), self.device, on_finish)
        jobs = self.jobs or min(default_jobs(self.device), schedule.left)
        if self._may_compute_here():
            if self.jobs == 1:
                schedule.work(ThisProcess(alone=True), self.device, on_finish)
            elif self.jobs is None:
                seconds = WORKER_START_SECONDS if jobs > 1 else float("inf")
                schedule.work(ThisProcess(alone=False), self.device, on_finish, seconds)
        schedule.work(LocalWorkers(jobs, self.device), self.device, on_finish)

    def _may_compute_here(self) -> bool:
        """Not if a plugin may have changed this process, unless it lives here and one job was asked for."""
        methods = self.suite.methods().values()
        plugins = list(plugins_in([choice.value for choices in methods for choice in choices]))
        return not edited_since_start() and (not plugins or (self.jobs == 1 and all(map(handed_over, plugins))))


def _roots(tasks: Sequence[Task]) -> list[Task]:
    return [root for task in tasks for root in task.needs or [task]]


def _just(tasks: Sequence[Task]) -> Steps[None]:
    yield tasks


def _lasting(steps: Steps[object]) -> Steps[None]:
    """The steps, up to the first whose work would not be stored."""
    tasks = next(steps, None)
    while tasks is not None and not any(task.key.startswith(THIS_RUN) for task in tasks):
        outcomes = yield tasks
        try:
            tasks = steps.send(outcomes)
        except StopIteration:
            return


@contextmanager
def _progress_bar(schedule: Schedule, shown: bool) -> Iterator[Callable[[], None]]:
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("tasks"), TimeElapsedColumn(), TextColumn("left:")
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True),
        disable=not shown,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=3600,  # tasks differ too much for a short window
    ) as bar:
        line = bar.add_task("", total=schedule.left)
        yield lambda: bar.update(line, completed=schedule.computed, total=schedule.computed + schedule.left)
