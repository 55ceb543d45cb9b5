"""The threads that all encoders of a process share."""

import math
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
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


def run_side_by_side(step: Callable[[int], None], count: int) -> None:
    """Calls `step` with every number below `count`, on all cores.

    Each step queues the next, so callers take turns, and a small call never waits for a large one.
    """
    numbers = list(range(count))
    remaining = iter(numbers)

    def take_turn(lane: Future[None]) -> None:
        try:
            if (number := next(remaining, None)) is None:
                lane.set_result(None)
            else:
                step(number)
                _pool().submit(take_turn, lane)
        except BaseException as error:  # a panic in the tokenizer's Rust code is no Exception
            lane.set_exception(error)

    lanes = [Future[None]() for _ in range(min(count, usable_cores()))]
    try:
        for lane in lanes:
            _pool().submit(take_turn, lane)
        for lane in lanes:
            lane.result()
    finally:
        numbers.clear()  # so that an error or Ctrl-C ends the other lanes


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(usable_cores(), thread_name_prefix="encoder")


# A forked child inherits the pool but not its threads.
os.register_at_fork(after_in_child=_pool.cache_clear)
