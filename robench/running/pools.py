"""Where tasks run. A pool only places them: no choice here can change a result."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import cloudpickle
import psutil
import torch

from robench.devices import free_memory
from robench.errors import InputError
from robench.running.execute import forget_data
from robench.running.store import Outcome
from robench.running.worker import call_pickled, start_worker


class Pool(ABC):
    capacity: int  # how many tasks may be under way

    @abstractmethod
    def submit(self, work: Callable[[], Outcome]) -> Future[Outcome]: ...

    @abstractmethod
    def close(self) -> None: ...


class ThisProcess(Pool):
    capacity = 1

    def submit(self, work: Callable[[], Outcome]) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_result(work())
        return future

    def close(self) -> None:
        forget_data()


class LocalWorkers(Pool):
    """Processes on pipes, so no port is opened. Each stands alone: one that dies takes only its own task with it."""

    def __init__(self, jobs: int, device: torch.device) -> None:
        self.capacity = jobs
        self.environments = [_environment(index, jobs, device) for index in range(jobs)]
        self.workers: dict[int, Any] = {}
        self.latest: dict[int, Future[Outcome]] = {}

    def submit(self, work: Callable[[], Outcome]) -> Future[Outcome]:
        from loky import BrokenProcessPool, ProcessPoolExecutor

        index = next(index for index in range(self.capacity) if index not in self.latest or self.latest[index].done())
        if index not in self.workers:
            self.workers[index] = ProcessPoolExecutor(
                1, initializer=start_worker, initargs=(os.getpid(),), env=self.environments[index]
            )
        try:
            self.latest[index] = self.workers[index].submit(work)
        except BrokenProcessPool:
            self.workers.pop(index).shutdown(kill_workers=True)
            return self.submit(work)
        return self.latest[index]

    def close(self) -> None:
        for worker in self.workers.values():
            worker.shutdown(kill_workers=True)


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

    @property
    def capacity(self) -> int:  # type: ignore[override]
        return 8 + 2 * len(self.client.nthreads())  # the backlog lets an adaptive cluster grow

    def submit(self, work: Callable[[], Outcome]) -> Future[Outcome]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.executor.submit(call_pickled, cloudpickle.dumps(work))

    def close(self) -> None:
        self.executor.shutdown(wait=False)
        self.client.close()


def default_jobs(device: torch.device) -> int:
    """One worker per GPU, or one per core as far as there is memory for workers twice the size of this process."""
    if device.type == "cuda":
        return torch.cuda.device_count() if device.index is None else 1
    return max(1, min(_cores(), free_memory() // (2 * psutil.Process().memory_info().rss)))


def _cores() -> int:
    from loky import cpu_count  # it knows of affinity masks and container quotas

    return cpu_count()


def _environment(index: int, jobs: int, device: torch.device) -> dict[str, str]:
    environment = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    environment["NUMBA_NUM_THREADS"] = os.environ.get("NUMBA_NUM_THREADS", str(max(1, _cores() // jobs)))
    if device.type == "cuda" and device.index is None:
        count = torch.cuda.device_count()
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count)))).split(",")
        environment["CUDA_VISIBLE_DEVICES"] = visible[index % count]
    return environment
