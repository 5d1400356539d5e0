"""Working through tasks in an order that respects what each needs."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from functools import partial

from robench.errors import InputError, explain
from robench.running.execute import execute
from robench.running.pools import Pool
from robench.running.store import Outcome, Store
from robench.running.tasks import Task


class Schedule:
    """The tasks that are not stored yet. Failures are kept only here, so that the next run tries them again."""

    def __init__(self, wanted: Iterable[Task], store: Store) -> None:
        self.store = store
        self.finished: dict[str, Outcome] = {}  # without their arrays
        self.pending: dict[str, Task] = {}
        self.waiting_for: dict[str, set[str]] = {}
        self.dependents: dict[str, list[Task]] = defaultdict(list)
        self.retried: set[str] = set()
        for task in wanted:
            self._add(task)
        self.ready = deque(task for task in self.pending.values() if not self.waiting_for[task.key])

    def work(self, pool: Pool, on_finish: Callable[[], None], seconds: float = float("inf")) -> None:
        """Run tasks until none is left, starting none after so many seconds."""
        deadline = time.monotonic() + seconds
        running: dict[Future[Outcome], Task] = {}
        with closing(pool):
            while running or (self.ready and time.monotonic() < deadline):
                for _ in range(min(len(self.ready), pool.capacity - len(running))):
                    task = self.ready.popleft()
                    running[self._start(task, pool)] = task
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    self._collect(running.pop(future), future)
                    on_finish()

    def _add(self, task: Task) -> None:
        if task.key in self.pending or task.key in self.finished:
            return
        if stored := self.store.get(task.key):
            self.finished[task.key] = stored.model_copy(update={"arrays": {}})
            return
        for need in task.needs:
            self._add(need)
        self.pending[task.key] = task
        self.waiting_for[task.key] = {need.key for need in task.needs if need.key in self.pending}
        for key in self.waiting_for[task.key]:
            self.dependents[key].append(task)

    def _start(self, task: Task, pool: Pool) -> Future[Outcome]:
        earlier = [self.finished[need.key] for need in task.needs]
        unfinished = next((outcome for outcome in earlier if outcome.status != "ok"), None)
        # Another run in this folder may have done it meanwhile.
        if known := self.store.get(task.key) or unfinished:
            future: Future[Outcome] = Future()
            future.set_result(known)
            return future
        seconds = sum(outcome.provenance.seconds for outcome in earlier if outcome.provenance)
        return pool.submit(partial(execute, task, task.gather(map(self._stored, task.needs)), seconds))

    def _stored(self, task: Task) -> Outcome:
        if outcome := self.store.get(task.key):
            return outcome
        raise InputError(f"work vanished from {self.store.folder} during the run: run the same command again")

    def _collect(self, task: Task, future: Future[Outcome]) -> None:
        if (error := future.exception()) and task.key not in self.retried:
            self.retried.add(task.key)
            self.ready.appendleft(task)
            return
        outcome = (
            Outcome(status="failed", reason=f"its worker was lost twice: {explain(error)}")
            if error
            else future.result()
        )
        if outcome.status == "ok":
            self.store.put(task.key, outcome)
        self.finished[task.key] = outcome.model_copy(update={"arrays": {}})
        del self.pending[task.key]
        for dependent in reversed(self.dependents.pop(task.key, [])):
            self.waiting_for[dependent.key].remove(task.key)
            if not self.waiting_for[dependent.key]:
                self.ready.appendleft(dependent)
