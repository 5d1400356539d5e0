"""Working through tasks in an order that respects what each needs, and what each cell asks for next."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from robench.devices import goes_to_card
from robench.errors import InputError, explain
from robench.running.execute import execute
from robench.running.pools import Lane, Pool, done
from robench.running.steps import Steps
from robench.running.store import Outcome, Store
from robench.running.tasks import Task


@dataclass(eq=False)
class _Waiter:
    missing: set[str]  # keys
    resume: Callable[[], None]


@dataclass(eq=False)
class Schedule:
    """The tasks that are not stored yet. Failures are kept only here, so that the next run tries them again."""

    store: Store
    device: str  # this machine's part in it
    finished: dict[str, Outcome] = field(default_factory=dict)  # without their arrays
    pending: dict[str, Task] = field(default_factory=dict)
    returned: dict[int, Any] = field(default_factory=dict)  # by the place of the steps that have ended
    computed: int = 0

    def __post_init__(self) -> None:
        self._ready: dict[Lane, deque[Task]] = defaultdict(deque)
        self._waiters: dict[str, list[_Waiter]] = defaultdict(list)
        self._retried: set[str] = set()
        self._followed = 0

    @property
    def left(self) -> int:
        """At least about so many tasks."""
        return max(len(self.pending), self._followed - len(self.returned))

    def follow(self, all_steps: Iterable[Steps[Any]]) -> None:
        """Take each as far as stored outcomes lead."""
        for steps in all_steps:
            self._followed += 1
            self._advance(self._followed - 1, steps, None)

    def work(self, pool: Pool, device: str, on_finish: Callable[[], None], seconds: float = float("inf")) -> None:
        """Run tasks until the pool takes no more, starting none after so many seconds."""
        deadline = time.monotonic() + seconds
        running: dict[Future[Outcome], Task] = {}
        with closing(pool):
            while True:
                lanes = [lane for lane, tasks in self._ready.items() if tasks and time.monotonic() < deadline]
                if lanes and (lane := pool.choose(lanes)):
                    task = self._ready[lane].popleft()
                    running[self._start(task, partial(pool.submit, lane), device)] = task
                elif not running:
                    return
                for future in wait(running, 0 if lanes and lane else None, FIRST_COMPLETED).done:
                    self._collect(running.pop(future), future)
                    on_finish()

    def _advance(self, place: int, steps: Steps[Any], tasks: Sequence[Task] | None) -> None:
        """Send the outcomes of ``tasks``, and go on until some are not known."""
        try:
            while True:
                tasks = next(steps) if tasks is None else steps.send([self.finished[task.key] for task in tasks])
                if self._await(tasks, partial(self._advance, place, steps, tasks)):
                    return
        except StopIteration as end:
            self.returned[place] = end.value

    def _await(self, tasks: Sequence[Task], resume: Callable[[], None]) -> bool:
        """Whether any of them is still to do. If so, ``resume`` is called once all are done."""
        for task in tasks:
            self._add(task)
        waiter = _Waiter({task.key for task in tasks if task.key in self.pending}, resume)
        for key in waiter.missing:
            self._waiters[key].append(waiter)
        return bool(waiter.missing)

    def _add(self, task: Task) -> None:
        if task.key in self.pending or task.key in self.finished:
            return
        if stored := self.store.get(task.key):
            self.finished[task.key] = stored.model_copy(update={"arrays": {}})
            return
        self.pending[task.key] = task
        if not self._await(task.needs, partial(self._enqueue, task)):
            self._enqueue(task)

    def _enqueue(self, task: Task) -> None:
        """What follows from fresh work goes first, while its split is still at hand."""
        lane = self._ready[Lane(task.plugins, goes_to_card(self.device, task.step_elements))]
        (lane.appendleft if self.computed else lane.append)(task)

    def _start(self, task: Task, submit: Callable[[Any], Future[Outcome]], device: str) -> Future[Outcome]:
        earlier = [self.finished[need.key] for need in task.needs]
        unfinished = next((outcome for outcome in earlier if outcome.status != "ok"), None)
        # Another run in this folder may have done it meanwhile.
        if known := self.store.get(task.key) or unfinished:
            return done(known)
        seconds = sum(outcome.provenance.seconds for outcome in earlier if outcome.provenance)
        needed = task.gather(map(self._stored, task.needs))
        return submit(partial(execute, task.detached(), task.key, needed, seconds, device))

    def _stored(self, task: Task) -> Outcome:
        if outcome := self.store.get(task.key):
            return outcome
        raise InputError(f"work vanished from {self.store.folder} during the run: run the same command again")

    def _collect(self, task: Task, future: Future[Outcome]) -> None:
        if (error := future.exception()) and task.key not in self._retried:
            self._retried.add(task.key)
            self._enqueue(task)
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
        self.computed += 1
        for waiter in reversed(self._waiters.pop(task.key, [])):
            waiter.missing.remove(task.key)
            if not waiter.missing:
                waiter.resume()
