"""The threads that all encoders of a process share."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
# The files that hold a container's quota and its period, in cgroup v2 and v1.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


@cache
def usable_cores(cgroup: Path = _CGROUP) -> int:
    """The cores that this process may run on, or its container's CPU quota if that is less."""
    affinity = getattr(os, "sched_getaffinity", None)  # macOS has none
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        if (cgroup / names[0]).is_file():
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            if quota.isdigit():  # no quota reads "max" or -1
                return min(cores, math.ceil(int(quota) / int(period)))
    return cores


@cache
def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(usable_cores(), thread_name_prefix="encoder")


# A forked child inherits the pool but not its threads.
os.register_at_fork(after_in_child=pool.cache_clear)
