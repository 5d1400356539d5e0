"""A second device whose tensors wrap CPU tensors, so that every branch for a card runs without one.

It refuses operands on two devices as CUDA does, and notes the largest tensor. Importing it registers the device for
good, so it belongs in a process of its own.
"""

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map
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


class Simulation(TorchDispatchMode):
    largest = 0  # elements of a tensor that an operation made on the card

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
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
        inner_args, inner_kwargs = tree_map(lambda leaf: getattr(leaf, "on_host", leaf), (args, kwargs))
        result = function(*inner_args, **inner_kwargs)
        if function is aten.copy_.default:
            return args[0]
        if not on_card:
            return result
        made = [
            leaf.untyped_storage().nbytes() // leaf.itemsize for leaf in tree_leaves(result) if torch.is_tensor(leaf)
        ]
        Simulation.largest = max([Simulation.largest, *made])
        wrapped = tree_map(lambda leaf: OnCard(leaf) if isinstance(leaf, torch.Tensor) else leaf, result)
        return return_and_correct_aliasing(function, args, kwargs, wrapped)


def _tensor(values, *, device=None, _make=torch.tensor, **options):
    """torch makes these below the dispatch mode."""
    device = torch.device(device or torch.get_default_device())
    return _make(values, device="cpu", **options).to(device)


torch.tensor = _tensor
