"""Sending work to another process, so that the code that runs there is the code that was meant."""

import io
import sys
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from typing import Any

import cloudpickle

from robench.registry import catalogue
from robench.suites.local import is_users_own, load_class, origins


def handed_over(plugin: type) -> bool:
    """Whether it came as a Python object, and so is what this process holds and not what some file says."""
    target = f"{plugin.__module__}:{plugin.__qualname__}"
    return plugin not in origins and all(offer.entry.target != target for offer in catalogue().offers)


def packed(work: Callable[..., object], plugins: Collection[type]) -> bytes:
    """Files and installed plugins are loaded afresh there. Objects take along the user's modules as they are."""
    if any(map(handed_over, plugins)):
        installed = {offer.package for offer in catalogue().offers}
        # A module may hold what cannot be sent, such as an open file. Then the worker imports it.
        with suppress(Exception), ExitStack() as stack:
            for name, module in list(sys.modules.items()):
                if is_users_own(module) and name == module.__name__ and name.partition(".")[0] not in installed:
                    cloudpickle.register_pickle_by_value(module)
                    stack.callback(cloudpickle.unregister_pickle_by_value, module)
            return _pickled(work)
    return _pickled(work)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and value in origins:
            return load_class, tuple(origins[value])
        return super().reducer_override(value)


def _pickled(work: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(work)
    return file.getvalue()
