"""How much of the host's memory this process may still use."""

import os
from collections.abc import Iterator
from pathlib import Path

import psutil

MEMBERSHIP, HIERARCHY = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By the controller's name, which is empty in version 2: the limit, the usage, and the page cache within that usage.
CGROUP_FILES = {
    "": ("memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
}


def free_host_memory() -> int:
    """The least that the machine, its container and its Slurm job leave, in bytes."""
    return max(0, min([psutil.virtual_memory().available, *_left_in_cgroups(), *_left_in_slurm_job()]))


def _left_in_cgroups() -> Iterator[int]:
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []:
        _, controller, name = line.split(":", 2)
        if controller not in CGROUP_FILES:
            continue
        limit, usage, cache = CGROUP_FILES[controller]
        group = Path(name.lstrip("/"))
        for folder in (HIERARCHY / controller / ancestor for ancestor in (group, *group.parents)):
            try:
                left = int((folder / limit).read_text()) - int((folder / usage).read_text())
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            except OSError, ValueError:  # a container hides the groups above its own, and no limit reads "max"
                continue
            yield left + sum(int(statistics.get(kind, 0)) for kind in cache)


def _left_in_slurm_job() -> Iterator[int]:
    """Some clusters enforce a job's memory by watching it, with no cgroup."""
    per_node, per_cpu, cpus = (
        int(os.environ.get(f"SLURM_{name}") or 0) for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    if megabytes := per_node or per_cpu * max(cpus, 1):
        yield 2**20 * megabytes - psutil.Process().memory_info().rss
