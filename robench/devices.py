"""Choosing a device, and staying within its memory."""

import re
import sys
from functools import cache

import torch

from robench.errors import InputError, OutOfMemory
from robench.memory import free_host_memory

CPU = torch.device("cpu")
# Elements of float32 to handle at once: 4 MB stays in a CPU's cache, and 128 MB keeps a card busy. They are fixed, so
# that results do not follow the machine's load and several workers can share a card.
CPU_CHUNK_ELEMENTS, CARD_CHUNK_ELEMENTS = 2**20, 2**25
# A training step is some 70 calls, which take a card a millisecond to launch. A core needs three for this many numbers.
STEP_ELEMENTS_PER_CORE = 2**20
FEWEST_RIVAL_CORES = 4  # a smaller gain would not repay the start of CUDA


def checked_device(name: str) -> str:
    """``auto``, ``cpu`` or ``cuda[:N]``. The card may belong to another machine."""
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9]\d?))?", name.lower()):
        raise InputError(f"unknown device '{name}': use auto, cpu, cuda or cuda:N")
    return name.lower()


def cards_for(device: str) -> list[int]:
    """The cards of this machine that may be used. Counting them starts none."""
    if device == "cpu":
        return []
    cards = [card for card in range(torch.cuda.device_count()) if device in ("auto", "cuda", f"cuda:{card}")]
    if not cards and device != "auto":
        found = f"only {count} CUDA device(s)" if (count := torch.cuda.device_count()) else "no CUDA device"
        raise InputError(f"device '{device}' was asked for, but torch {torch.__version__} finds {found}: use cpu")
    return cards


def goes_to_card(device: str, step_elements: int) -> bool:
    """Under ``auto``, only if a card should outrun all the cores that could have shared such tasks."""
    if device != "auto":
        return device != "cpu"
    cards = len(cards_for(device))
    return cards > 0 and step_elements >= STEP_ELEMENTS_PER_CORE * max(FEWEST_RIVAL_CORES, cores() / cards)


@cache
def can_run_on(card: int) -> bool:
    """A build of torch also counts the cards that it has no code for."""
    try:
        return torch.ones(1, device=f"cuda:{card}").add(1).item() == 2
    except (RuntimeError, AssertionError) as error:
        print(f"warning: torch cannot run on card {card}: {str(error).splitlines()[0]}", file=sys.stderr)
        return False


@cache
def cores() -> int:
    from loky import cpu_count  # it knows of affinity masks and container quotas

    return cpu_count()


def free_memory(device: torch.device = CPU) -> int:
    """Bytes that can still be allocated."""
    if device.type == "cpu":
        return free_host_memory()
    card = torch.get_device_module(device)
    return int(card.mem_get_info(device)[0] + card.memory_reserved(device) - card.memory_allocated(device))


def require_memory(n_bytes: float, what: str, device: torch.device = CPU) -> None:
    """Refuse work that cannot fit, before it starts."""
    if n_bytes > 4 * CPU_CHUNK_ELEMENTS and n_bytes > (free := free_memory(device)):  # asking is slow for tiny models
        raise OutOfMemory(f"{what} needs about {n_bytes / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB of memory is free")


def rows_per_chunk(row_length: int, device: torch.device) -> int:
    """How many rows of float32 to handle at once, leaving room for a few temporaries of the same size."""
    return max(16, (CPU_CHUNK_ELEMENTS if device.type == "cpu" else CARD_CHUNK_ELEMENTS) // max(row_length, 1))
