"""How many threads are worth starting."""

import math
import os
from contextlib import suppress
from pathlib import Path


def available_cpus(cgroups: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")) -> int:
    """The CPUs that this process may use, or the least quota of its cgroup and those above it, rounded up."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    paths = {"": "/", "cpu": "/"}  # by controller; version 2 names none
    with suppress(OSError):
        for _, controllers, path in (line.split(":", 2) for line in own.read_text().splitlines()):
            paths |= dict.fromkeys(controllers.split(","), path)
    for controller, files in (("", ["cpu.max"]), ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"])):
        group = Path(paths[controller].lstrip("/"))
        for folder in (cgroups / controller / each for each in (group, *group.parents)):
            with suppress(OSError):
                quota, period = " ".join((folder / file).read_text() for file in files).split()
                if quota not in ("max", "-1"):
                    cpus = min(cpus, math.ceil(int(quota) / int(period)))
    return cpus
