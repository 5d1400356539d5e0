"""Calling a plugin so that it cannot affect anything but its own cell."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from robench.contracts.recommender import TrainingData
from robench.data.ratings import read_only
from robench.errors import MethodError
from robench.seeds import seeded

CHANGED_INPUT = "the method changed its input, which is read-only: work on a copy"


@contextmanager
def guarded(data: TrainingData) -> Iterator[TrainingData]:
    """Lend out a copy of the data under fixed seeds and one thread, and check that it comes back as it was."""
    lent = replace(
        data,
        train=data.train.copy(),
        validation=data.validation.copy(),
        known_fraudsters=read_only(data.known_fraudsters.copy()),
        reported=read_only(data.reported.copy()),
    )
    with seeded(data.seed, data.device), _repeatable(data.device), redirect_stdout(sys.stderr):
        try:
            yield lent
        except ValueError as error:
            if "read-only" in str(error):
                raise MethodError(CHANGED_INPUT) from error
            raise
    # torch writes to an array whatever its flags say.
    if not all(map(np.array_equal, _arrays(data), _arrays(lent))):
        raise MethodError(CHANGED_INPUT)


def _arrays(data: TrainingData) -> list[np.ndarray]:
    return [*data.train.columns(), *data.validation.columns(), data.known_fraudsters, data.reported]


@contextmanager
def _repeatable(device: torch.device) -> Iterator[None]:
    """Sums split over threads round differently, so cores are spent on whole cells instead."""
    threads, dtype = torch.get_num_threads(), torch.get_default_dtype()
    deterministic = torch.are_deterministic_algorithms_enabled()
    torch.set_num_threads(1)
    if device.type == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)
        torch.set_default_dtype(dtype)
        if torch.are_deterministic_algorithms_enabled() != deterministic:
            torch.use_deterministic_algorithms(deterministic)


@cache
def _thread_pools(_modules_loaded: int) -> ThreadpoolController:
    """Finding the libraries is slow, so it is repeated only after an import."""
    return ThreadpoolController()
