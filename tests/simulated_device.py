"""A second device whose tensors wrap CPU tensors, so that every branch for a card runs without one.

It refuses operands on two devices as CUDA does, and notes the largest tensor. Importing it registers the device for
good, so it belongs in a process of its own.
"""

from functools import cache

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils.backend_registration import _DummyBackendModule, _setup_privateuseone_for_python_backend

aten = torch.ops.aten
INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)  # these take indices from the CPU


class Backend(_DummyBackendModule):
    def mem_get_info(self, device):
        return 2**34, 2**34

    def memory_reserved(self, device):
        return 0

    memory_allocated = memory_reserved


_setup_privateuseone_for_python_backend("card", Backend())
CARD = torch.device("card", 0)


class OnCard(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        layout = {"strides": inner.stride(), "storage_offset": inner.storage_offset(), "dtype": inner.dtype}
        wrapper = torch.Tensor._make_wrapper_subclass(cls, inner.shape, device=CARD, **layout)
        wrapper.on_host = inner
        return wrapper

    def tolist(self):
        return self.cpu().tolist()

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        return Simulation().__torch_dispatch__(function, types, args, kwargs)


def tensors_in(value):
    """torch's own trees would take most of the time."""
    if isinstance(value, list | tuple):
        return [tensor for each in value for tensor in tensors_in(each)]
    return [value] if isinstance(value, torch.Tensor) else []


def mapped(change, value):
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(mapped(change, each) for each in value)
    return change(value) if isinstance(value, torch.Tensor) else value


def unwrapped(value):
    return mapped(lambda tensor: getattr(tensor, "on_host", tensor), value)


@cache
def has_aliases(function):
    return any(part.alias_info for part in (*function._schema.arguments, *function._schema.returns))


class Simulation(TorchDispatchMode):
    largest = 0  # elements of a tensor that an operation made on the card

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = tensors_in([*args, *kwargs.values()])
        on_card = any(isinstance(tensor, OnCard) for tensor in tensors)
        if on_card and function is not aten.copy_.default:
            operands = [args[0], *args[2:3]] if function.overloadpacket in INDEXING else tensors
            stray = [each for each in operands if not isinstance(each, OnCard) and each.dim()]
            if stray or not (function.overloadpacket not in INDEXING or isinstance(args[0], OnCard)):
                raise RuntimeError(f"{function} got tensors on two devices")
        if kwargs.get("device") is not None:
            on_card = kwargs["device"].type == CARD.type
            kwargs["device"] = torch.device("cpu")
        elif not on_card:
            return function(*args, **kwargs)
        result = function(*unwrapped(args), **{name: unwrapped(value) for name, value in kwargs.items()})
        if function is aten.copy_.default:
            return args[0]
        if not on_card:
            return result
        made = [tensor.untyped_storage().nbytes() // tensor.itemsize for tensor in tensors_in(result)]
        Simulation.largest = max([Simulation.largest, *made])
        wrapped = mapped(OnCard, result)
        return return_and_correct_aliasing(function, args, kwargs, wrapped) if has_aliases(function) else wrapped


def _tensor(values, *, device=None, _make=torch.tensor, **options):
    """torch makes these below the dispatch mode."""
    device = torch.device(device or torch.get_default_device())
    return _make(values, device="cpu", **options).to(device)


torch.tensor = _tensor
