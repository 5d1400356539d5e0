"""Where tasks run."""

import multiprocessing
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import psutil

from robench.devices import cards_for, cores, free_memory
from robench.errors import InputError, explain
from robench.running.execute import execute_packed, forget_data
from robench.running.shipping import handed_over, packed
from robench.running.store import Outcome
from robench.running.worker import start_worker

Work = Callable[[int], Outcome]  # it is given its worker's rank on that machine, which picks the card


class Lane(NamedTuple):
    """What decides where a task may run."""

    plugins: frozenset[type]  # the code in it that is not robench's
    on_card: bool


class Pool(ABC):
    @abstractmethod
    def choose(self, lanes: Collection[Lane]) -> Lane | None:
        """The lane from which it would take a task now."""

    @abstractmethod
    def submit(self, lane: Lane, work: Work) -> Future[Outcome]: ...

    @abstractmethod
    def close(self) -> None: ...


@dataclass
class ThisProcess(Pool):
    """It runs robench's own code on the CPU. With ``alone`` it also takes a card, and objects that were handed over."""

    alone: bool

    def choose(self, lanes: Collection[Lane]) -> Lane | None:
        return next(filter(self._takes, lanes), None)

    def submit(self, lane: Lane, work: Work) -> Future[Outcome]:
        return done(work(0))

    def close(self) -> None:
        forget_data()

    def _takes(self, lane: Lane) -> bool:
        return all(map(handed_over, lane.plugins)) if self.alone else not (lane.plugins or lane.on_card)


@dataclass
class _Worker:
    rank: int
    has_card: bool
    process: Any = None
    plugins: frozenset[type] = frozenset()  # whose code it has run
    latest: Future[Outcome] | None = None

    def must_restart_for(self, lane: Lane) -> bool:
        return bool(self.plugins) and self.plugins != lane.plugins

    def stop(self) -> None:
        if self.process:
            self.process.shutdown(kill_workers=True)
        self.process = None


class LocalWorkers(Pool):
    """Processes on pipes, so no port is opened. Each stands alone: one that dies takes only its own task with it.

    A worker that has run somebody's plugin is replaced before it runs anything else. Under ``auto`` the first workers
    have a card each, and work on the CPU like the others while no task wants it.
    """

    def __init__(self, jobs: int, device: str) -> None:
        warnings.filterwarnings("ignore", "A worker .* memory leak")  # loky's word for one that holds a large data set
        cards = len(cards_for(device)) if device == "auto" else jobs
        self.workers = [_Worker(rank, rank < cards) for rank in range(jobs)]
        self.environment = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        self.environment["NUMBA_NUM_THREADS"] = os.environ.get("NUMBA_NUM_THREADS", str(max(1, cores() // jobs)))

    def choose(self, lanes: Collection[Lane]) -> Lane | None:
        return match[1] if (match := self._best_match(lanes)) else None

    def submit(self, lane: Lane, work: Work) -> Future[Outcome]:
        return _sent(lane, work, partial(self.start, lane))

    def start(self, lane: Lane, work: bytes, rank: int | None = None) -> Future[Outcome]:
        from loky import BrokenProcessPool, ProcessPoolExecutor

        worker, _ = self._best_match([lane])  # type: ignore[misc]
        if worker.must_restart_for(lane):
            worker.stop()
        worker.plugins = lane.plugins
        worker.process = worker.process or ProcessPoolExecutor(
            1, initializer=start_worker, initargs=(os.getpid(),), env=self.environment
        )
        try:
            worker.latest = future = worker.process.submit(execute_packed, work, worker.rank if rank is None else rank)
        except BrokenProcessPool:
            worker.stop()
            return self.start(lane, work, rank)
        return future

    def close(self) -> None:
        for worker in self.workers:
            worker.stop()

    def _best_match(self, lanes: Collection[Lane]) -> tuple[_Worker, Lane] | None:
        def cost(match: tuple[_Worker, Lane]) -> tuple[bool, ...]:
            worker, lane = match
            return not lane.on_card, worker.must_restart_for(lane), worker.plugins != lane.plugins, worker.has_card

        idle = [worker for worker in self.workers if not worker.latest or worker.latest.done()]
        matches = [(worker, lane) for worker, lane in product(idle, lanes) if worker.has_card or not lane.on_card]
        return min(matches, key=cost, default=None)


class Cluster(Pool):
    """The workers of a Dask scheduler. The data travels with each task, and outcomes come back to be stored here."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask: install robench with its [cluster] extra") from None
        try:
            self.client = Client(address, set_as_default=False, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        self.executor = self.client.get_executor(pure=False)
        self.running: list[Future[Outcome]] = []

    def choose(self, lanes: Collection[Lane]) -> Lane | None:
        self.running = [future for future in self.running if not future.done()]
        has_room = len(self.running) < 8 + 2 * len(self.client.nthreads())  # the backlog lets an adaptive cluster grow
        return next(iter(lanes), None) if has_room else None

    def submit(self, lane: Lane, work: Work) -> Future[Outcome]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self.running.append(_sent(lane, work, partial(self.executor.submit, _on_node, bool(lane.plugins))))
        return self.running[-1]

    def close(self) -> None:
        self.executor.shutdown(wait=False)
        self.client.close()


def default_jobs(device: str) -> int:
    """One worker per card if all runs there, or else per core, while memory holds twice this process for each."""
    if device.startswith("cuda"):
        return len(cards_for(device))
    return max(1, min(cores(), free_memory() // (2 * psutil.Process().memory_info().rss)))


def done(outcome: Outcome) -> Future[Outcome]:
    future: Future[Outcome] = Future()
    future.set_result(outcome)
    return future


def _sent(lane: Lane, work: Work, start: Callable[[bytes], Future[Outcome]]) -> Future[Outcome]:
    try:
        content = packed(work, lane.plugins)
    except Exception as error:
        return done(Outcome(status="failed", reason=f"it cannot be sent to a worker; try jobs=1: {explain(error)}"))
    return start(content)


def _on_node(has_plugins: bool, work: bytes) -> Outcome:
    """A Dask worker outlives runs and serves everyone, so a plugin gets a process of its own."""
    if not has_plugins:
        return execute_packed(work, rank_on_node())
    multiprocessing.current_process().daemon = False  # or it may start none; ours ends with it all the same
    with closing(LocalWorkers(1, "cpu")) as pool:
        return pool.start(Lane(frozenset(), False), work, rank_on_node()).result()


@cache
def rank_on_node() -> int:
    """This Dask worker's place among those of its machine."""
    from distributed import get_client, get_worker

    own = get_worker().address
    return sorted(other for other in get_client().nthreads() if _host(other) == _host(own)).index(own)


def _host(address: str) -> str:
    return address.rpartition(":")[0]
