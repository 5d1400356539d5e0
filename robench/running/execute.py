"""Running one task, here or on a worker, and turning whatever goes wrong into its outcome."""

import platform
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

import torch

from robench.devices import require_device
from robench.errors import MethodError, Skip, explain
from robench.protocol.scenario import Scenario
from robench.results import Provenance
from robench.running.sources import version_of
from robench.running.store import Outcome
from robench.running.tasks import Task, scenario_key

_one_at_a_time = threading.Lock()  # seeds and thread counts belong to the whole process
_last_scenario: dict[str, Scenario] = {}  # tasks come seed by seed, so one split is worth keeping


def execute(task: Task, needed: list[Outcome], earlier: float) -> Outcome:
    """``earlier`` is the seconds that the needed tasks took."""
    with _one_at_a_time:
        started = time.perf_counter()
        try:
            require_device(task.scenario.device)
            if task.fresh_key() != task.key:
                raise MethodError("its code, libraries or files here differ from those that the run began with")
            outcome = task.compute(_reused(task.scenario), needed)
        except Skip as skip:
            return Outcome(status="skipped", reason=str(skip))
        except (Exception, SystemExit) as error:
            if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):  # compiled code wraps it
                raise KeyboardInterrupt from None
            return Outcome(status="failed", reason=explain(error))
        outcome.provenance = Provenance(
            key=task.key,
            versions=_versions(),
            device=_device_name(task.scenario.device),
            seconds=round(earlier + time.perf_counter() - started, 2),
            finished=datetime.now(UTC).strftime("%Y-%m-%dT%H:%MZ"),
        )
        return outcome


def forget_data() -> None:
    _last_scenario.clear()


def _reused(scenario: Scenario) -> Scenario:
    key = f"{scenario_key(scenario)} {scenario.cutoffs} {scenario.device}"
    if key not in _last_scenario:
        _last_scenario.clear()
        _last_scenario[key] = replace(scenario)
    return _last_scenario[key]


@cache
def _versions() -> str:
    libraries = (f"{name} {version_of(name)}" for name in ("robench", "torch", "numpy", "scipy", "numba"))
    return ", ".join([*libraries, f"python {platform.python_version()}"])


def _device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else f"cpu ({platform.machine()})"
