"""Choosing a device, and staying within its memory."""

import re

import psutil
import torch

from robench.errors import InputError, MethodError

CPU = torch.device("cpu")
# 4 MB of float32 stays in the CPU's cache. It is fixed so that results do not follow the machine's load.
CPU_CHUNK_ELEMENTS = 2**20


def parse_device(name: str) -> torch.device:
    """Turn ``auto``, ``cpu`` or ``cuda[:N]`` into a device, which may belong to another machine."""
    name = name.lower()
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9]\d?))?", name):
        raise InputError(f"unknown device '{name}': use auto, cpu, cuda or cuda:N")
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    return torch.device(name)


def require_device(device: torch.device) -> None:
    count = torch.cuda.device_count()
    if device.type == "cuda" and (device.index or 0) >= count:
        found = f"only {count} CUDA device(s)" if count else "no CUDA device"
        raise InputError(f"device '{device}' was asked for, but torch {torch.__version__} finds {found}: use cpu")


def free_memory(device: torch.device = CPU) -> int:
    """Bytes that can still be allocated."""
    if device.type != "cuda":
        return int(psutil.virtual_memory().available)
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return int(torch.cuda.mem_get_info(device)[0] + cached)


def require_memory(n_bytes: float, what: str, device: torch.device = CPU) -> None:
    """Refuse work that cannot fit, before it starts."""
    free = free_memory(device)
    if n_bytes > free:
        raise MethodError(f"{what} needs about {n_bytes / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB of memory is free")


def rows_per_chunk(row_length: int, device: torch.device) -> int:
    """How many rows of float32 to handle at once, leaving room for a few temporaries of the same size."""
    if device.type != "cuda":
        return max(16, CPU_CHUNK_ELEMENTS // max(row_length, 1))
    # A power of two, so that small changes in free memory give the same chunks.
    elements = min(2**28, 1 << (free_memory(device) // 64).bit_length() - 1)
    return max(1, elements // max(row_length, 1))
