"""Running one task, here or on a worker, and turning whatever goes wrong into its outcome."""

import pickle
import platform
import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

import torch

from robench.devices import CPU, can_run_on, cards_for, goes_to_card
from robench.errors import MethodError, OutOfMemory, Skip, explain
from robench.protocol.scenario import Scenario
from robench.results import Provenance
from robench.running.code import code_digest, version_of
from robench.running.store import THIS_RUN, Outcome
from robench.running.tasks import Task, scenario_key
from robench.suites.local import beside

_one_at_a_time = threading.Lock()  # seeds and thread counts belong to the whole process
_last_scenario: dict[str, Scenario] = {}  # tasks come seed by seed, so one split is worth keeping


def execute(task: Task, key: str, needed: list[Outcome], earlier: float, device: str, rank: int) -> Outcome:
    """``earlier`` is the seconds that the needed tasks took, and ``rank`` is this worker's place on its machine."""
    with _one_at_a_time:
        started = time.perf_counter()
        try:
            _require_unchanged(task, key)
            with beside(task.plugins):
                outcome, processor = _compute(task, needed, device, rank)
            _require_unchanged(task, key)
        except Skip as skip:
            return Outcome(status="skipped", reason=str(skip))
        except (Exception, SystemExit) as error:
            if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):  # compiled code wraps it
                raise KeyboardInterrupt from None
            return Outcome(status="failed", reason=explain(error))
        outcome.provenance = Provenance(
            key=key,
            versions=_versions(),
            device=processor,
            seconds=round(earlier + time.perf_counter() - started, 2),
            finished=datetime.now(UTC).strftime("%Y-%m-%dT%H:%MZ"),
        )
        return outcome


def execute_packed(work: bytes, rank: int) -> Outcome:
    """Unpacked here, since a pool takes a task that it cannot unpickle for a broken worker."""
    try:
        unpacked = pickle.loads(work)
    except Exception as error:
        return Outcome(status="failed", reason=f"its worker cannot load it: {explain(error)}")
    return unpacked(rank)


def forget_data() -> None:
    _last_scenario.clear()


def _compute(task: Task, needed: list[Outcome], device: str, rank: int) -> tuple[Outcome, str]:
    scenario = _reused(task.scenario)
    if goes_to_card(device, task.step_elements):
        cards = cards_for(device)
        card = torch.device("cuda", cards[rank % len(cards)])
        too_large = (OutOfMemory, torch.OutOfMemoryError) if device == "auto" else ()
        if device != "auto" or can_run_on(card.index):
            with suppress(*too_large), torch.cuda.device(card):
                try:
                    return task.compute(scenario.on(card), needed), torch.cuda.get_device_name(card)
                finally:
                    torch.cuda.empty_cache()  # for the others who use this card
    return task.compute(scenario.on(CPU), needed), f"cpu ({torch.cpu.get_capabilities()['cpu_name']})"


def _require_unchanged(task: Task, key: str) -> None:
    if code_digest() != task.code or not (key.startswith(THIS_RUN) or task.fresh_key() == key):
        raise MethodError("its code, libraries or files here differ from those that the run began with")


def _reused(scenario: Scenario) -> Scenario:
    key = scenario_key(scenario)
    if key not in _last_scenario:
        _last_scenario.clear()
        _last_scenario[key] = replace(scenario)
    return _last_scenario[key]


@cache
def _versions() -> str:
    libraries = (f"{name} {version_of(name)}" for name in ("robench", "torch", "numpy", "scipy", "numba"))
    return ", ".join([*libraries, f"python {platform.python_version()}"])
