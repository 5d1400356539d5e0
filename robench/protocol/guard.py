"""Calling a plugin so that it cannot affect anything but its own cell."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from robench.contracts.recommender import TrainingData
from robench.data.ratings import read_only
from robench.errors import MethodError
from robench.seeds import seeded

CHANGED_INPUT = "the method changed its input, which is read-only: work on a copy"
# How to read and to set each of torch's switches, and its position for every method.
SWITCHES: list[tuple[Callable[[], Any], Callable[[Any], Any], Any]] = [
    (torch.get_num_threads, torch.set_num_threads, 1),
    (torch.get_default_dtype, torch.set_default_dtype, torch.float32),
    (torch.get_float32_matmul_precision, torch.set_float32_matmul_precision, "highest"),
    (partial(torch.is_autocast_enabled, "cpu"), partial(torch.set_autocast_enabled, "cpu"), False),
    (partial(torch.is_autocast_enabled, "cuda"), partial(torch.set_autocast_enabled, "cuda"), False),
    (lambda: sys.float_info.min / 2 == 0, torch.set_flush_denormal, False),
]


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
    with seeded(data.seed, data.device), _usual_settings(), _repeatable(data.device), redirect_stdout(sys.stderr):
        try:
            yield lent
        except ValueError as error:
            if "read-only" in str(error):
                raise MethodError(CHANGED_INPUT) from error
            raise
    # torch writes to an array whatever its flags say.
    if not all(map(np.array_equal, _arrays(data), _arrays(lent), strict=True)):
        raise MethodError(CHANGED_INPUT)


def _arrays(data: TrainingData) -> list[np.ndarray]:
    return [*data.train.columns(), *data.validation.columns(), data.known_fraudsters, data.reported]


@contextmanager
def _usual_settings() -> Iterator[None]:
    """Start from the defaults of all that is global and changes numbers, and leave it as it was found."""
    with ExitStack() as stack:
        for read, write, usual in SWITCHES:
            stack.callback(write, read())
            write(usual)
        stack.callback(_restore, dict(os.environ), torch.get_default_device())
        for manager in (
            chdir(Path.cwd()),
            warnings.catch_warnings(),
            np.errstate(all="warn", under="ignore"),
            torch.inference_mode(False),
            torch.enable_grad(),
        ):
            stack.enter_context(manager)
        yield


def _restore(environment: dict[str, str], default_device: torch.device) -> None:
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment.items() - os.environ.items())
    if torch.get_default_device() != default_device:
        torch.set_default_device(None if default_device.type == "cpu" else default_device)


@contextmanager
def _repeatable(device: torch.device) -> Iterator[None]:
    """Sums split over threads round differently, so cores are spent on whole cells instead."""
    deterministic = torch.get_deterministic_debug_mode()
    if device.type == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.set_deterministic_debug_mode("warn")
    try:
        with _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"):
            yield
    finally:
        if torch.get_deterministic_debug_mode() != deterministic:  # setting it imports torch's compiler
            torch.set_deterministic_debug_mode(deterministic)


@cache
def _thread_pools(_modules_loaded: int) -> ThreadpoolController:
    """Finding the libraries is slow, so it is repeated only after an import."""
    return ThreadpoolController()
