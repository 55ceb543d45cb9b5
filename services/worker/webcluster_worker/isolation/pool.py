"""The worker's side: keeps the child processes, answers their calls, and kills them when it must."""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

import psutil

from webcluster.queue import Message
from webcluster.store import tasks
from webcluster_worker.steps.context import Postponed, Work

_CHILDREN_FOR_SMALL_JOBS = 3
_SECONDS_BETWEEN_LOOKS = 0.25
# A child has hung if it uses no CPU for this long, and has not said that it waits for something.
_IDLE_SECONDS = 5
# It has also hung if it computes without end. This is many times what the slowest method needs.
_CPU_SECONDS, _CPU_SECONDS_A_DOCUMENT = 300, 0.05
# One that has grown larger is not kept for the next job, so that its memory returns to the system.
_LARGEST_KEPT_BYTES = 400 * 2**20

log = logging.getLogger(__name__)


class _Child:
    """Spawned, not forked: it shares no database connection, lock or thread pool with the worker."""

    def __init__(self) -> None:
        self.is_retired = False
        self.pipe, theirs = Pipe()
        with theirs:
            self.process = psutil.Popen(
                [sys.executable, "-P", "-m", "webcluster_worker.isolation.child", str(theirs.fileno())],
                stdin=subprocess.PIPE,  # it exits when this closes, however the worker ends
                pass_fds=[theirs.fileno()],
            )

    def cpu_seconds(self) -> float:
        times = self.process.cpu_times()
        return float(times.user + times.system)

    def is_worth_keeping(self) -> bool:
        if self.is_retired:
            return False
        with suppress(psutil.Error):
            return self.process.poll() is None and self.process.memory_info().rss < _LARGEST_KEPT_BYTES
        return False

    def kill(self) -> None:
        with suppress(psutil.Error):
            self.process.kill()

    def close(self) -> None:
        self.kill()
        self.process.communicate()
        self.pipe.close()


class ChildPool:
    """Keeps one child between jobs, since loading the engine takes longer than many a clustering."""

    def __init__(self) -> None:
        self._spare: _Child | None = None
        self._owners_running: set[str] = set()  # by `run_in_turn`
        self._lock = threading.Condition()

    def prepare(self) -> None:
        """Starts a child ahead of its need."""
        with self._lock:
            self._spare = self._spare or _Child()

    def run(self, step: Callable[[Work], None], work: Work) -> None:
        """Runs the step in a child, which records its result or its failure. A child's death is a crash."""
        child = self._take()
        finished = False
        try:
            finished = _Supervision(child, work).run(step)
        finally:
            self._put_back(child, keep=finished)
        if finished:
            return
        work.lease.progress()
        if work.tools.stopping.is_set():
            raise Postponed
        lease = work.lease.task.lease
        crashes = work.lease.write(lambda connection, job: tasks.record_crash(connection, job.id, lease))
        log.warning("its process died or hung (%s of %d times)", crashes, tasks.MAX_CRASHES)

    def run_in_turn(self, step: Callable[[Work], None], work: Work) -> None:
        """For small jobs, of which a worker has many at once: one child for an owner, and few in all."""
        owner = work.job.owner
        with self._lock:
            while owner in self._owners_running or len(self._owners_running) >= _CHILDREN_FOR_SMALL_JOBS:
                self._lock.wait(_SECONDS_BETWEEN_LOOKS)
                work.lease.progress()
                if work.should_give_way():
                    raise Postponed
            self._owners_running.add(owner)
        try:
            self.run(step, work)
        finally:
            with self._lock:
                self._owners_running.remove(owner)
                self._lock.notify_all()

    def close(self) -> None:
        with self._lock:
            if self._spare:
                self._spare.close()
            self._spare = None

    def _take(self) -> _Child:
        with self._lock:
            spare, self._spare = self._spare, None
        if spare and spare.is_worth_keeping():
            return spare
        if spare:
            spare.close()
        return _Child()

    def _put_back(self, child: _Child, keep: bool) -> None:
        if keep and child.is_worth_keeping():
            with self._lock:
                unwanted, self._spare = self._spare, child
            if unwanted:
                unwanted.close()
        else:
            child.close()


class _Supervision:
    """One step in one child. The public methods but `run` are those that the child may call."""

    def __init__(self, child: _Child, work: Work) -> None:
        self._child = child
        self._work = work
        self._excused_until = 0.0
        self._answering = False
        self._ended = threading.Event()

    def run(self, step: Callable[[Work], None]) -> bool:
        """False if the child died, or was killed."""
        work, pipe = self._work, self._child.pipe
        watchdog = threading.Thread(target=self._watch, name="watchdog", daemon=True)
        watchdog.start()
        try:
            pipe.send((step, work.tools.settings, work.lease.task, work.timings))
            while call := pipe.recv():
                pipe.send(self._answer(*call))
        except (EOFError, OSError):
            return False
        finally:
            self._ended.set()
            watchdog.join()
        return True

    def excuse(self, seconds: float) -> None:
        self._excused_until = time.monotonic() + seconds

    def retire(self) -> None:
        """A child that was refused memory may be left half-initialised, so it gets no other job."""
        self._child.is_retired = True

    def publish(self, messages: Sequence[Message]) -> None:
        self._work.lease.database.publish(messages)

    def job_ended(self, job_id: str) -> None:
        for listener in self._work.lease.database.on_job_ended:
            listener(job_id)

    def ask_encoder(self, chosen_by: Sequence[tuple[str, Any]], member: str, *arguments: Any) -> Any:
        encoder = self._work.tools.encoder
        for choice, argument in chosen_by:
            encoder = getattr(encoder, choice)(argument)
        found = getattr(encoder, member)
        return found(*arguments) if arguments else found

    def _answer(self, method: str, arguments: Sequence[Any]) -> Any:
        self._answering = True
        try:
            return getattr(self, method)(*arguments)
        except Exception as error:  # raised again in the child
            return error
        finally:
            self._answering = False

    def _watch(self) -> None:
        """In a thread of its own, since a child that stops in mid-message blocks the one that answers it."""
        work, child = self._work, self._child
        with suppress(psutil.Error, tasks.LeaseLost):
            used = child.cpu_seconds()
            allowed = used + _CPU_SECONDS + _CPU_SECONDS_A_DOCUMENT * work.job.total
            idle = 0.0
            while idle < _IDLE_SECONDS and used < allowed and not work.tools.stopping.is_set():
                if self._ended.wait(_SECONDS_BETWEEN_LOOKS):
                    return
                work.lease.progress()
                before, used = used, child.cpu_seconds()
                is_waiting = self._answering or time.monotonic() < self._excused_until
                is_alive = used > before or (is_waiting and child.process.status() != psutil.STATUS_STOPPED)
                idle = 0 if is_alive else idle + _SECONDS_BETWEEN_LOOKS
        # A step that has just ended its job has lost its lease too, and needs only a moment more.
        if not self._ended.wait(_SECONDS_BETWEEN_LOOKS):
            child.kill()
