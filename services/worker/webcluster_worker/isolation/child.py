"""The child process: runs the steps that it is sent, with its own database pool and the worker's model."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar, cast

from webcluster.engine.types import Floats
from webcluster.limits import GC_THRESHOLD
from webcluster.logs import about_job, configure_logging
from webcluster.settings import Settings
from webcluster.store import jobs
from webcluster.store.database import UNAVAILABLE, Database
from webcluster.store.tasks import Task
from webcluster_worker.attempts import attempt
from webcluster_worker.lease import Lease
from webcluster_worker.steps.context import Tools, Work

T = TypeVar("T")

_NICENESS = 5  # small jobs come first
_LONGEST_TRANSACTION_SECONDS = 600


class _WorkerProxy:
    """Calls the methods of the worker's `_Supervision`."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._lock = threading.Lock()

    def __call__(self, method: str, *arguments: Any) -> Any:
        with self._lock:
            self._pipe.send((method, arguments))
            answer = self._pipe.recv()
        if isinstance(answer, Exception):
            raise answer
        return answer


@dataclass(frozen=True)
class _WorkersEncoder:
    """The Encoder that the worker has loaded, or one that it hands over to."""

    worker: _WorkerProxy
    chosen_by: tuple[tuple[str, Any], ...] = ()

    @property
    def name(self) -> str:
        return str(self._ask("name"))

    @property
    def identity(self) -> str:
        return str(self._ask("identity"))

    def knows(self, language: str) -> bool:
        return bool(self._ask("knows", language))

    def encode(self, passages: Sequence[str]) -> Floats:
        return cast(Floats, self._ask("encode", list(passages)))

    def for_languages(self, counts: Mapping[str, int]) -> "_WorkersEncoder":
        return _WorkersEncoder(self.worker, (*self.chosen_by, ("for_languages", dict(counts))))

    def for_model(self, name: str | None) -> "_WorkersEncoder":
        return _WorkersEncoder(self.worker, (*self.chosen_by, ("for_model", name)))

    def _ask(self, member: str, *arguments: Any) -> Any:
        return self.worker("ask_encoder", self.chosen_by, member, *arguments)


class _WatchedLease(Lease):
    """Tells the worker when it waits for others, which would otherwise look like a hang."""

    def __init__(self, database: Database, task: Task, worker: _WorkerProxy) -> None:
        super().__init__(database, task)
        self._worker = worker
        self._waits_until = 0.0

    def progress(self, next_within: float = 0) -> None:
        if next_within:
            self._waits_until = time.monotonic() + next_within
            self._worker("excuse", next_within)

    def _through_outage(self, attempt: Callable[[], T]) -> T:
        self._worker("excuse", _LONGEST_TRANSACTION_SECONDS)
        try:
            return super()._through_outage(attempt)
        finally:
            self._worker("excuse", self._waits_until - time.monotonic())


def _run(
    worker: _WorkerProxy,
    step: Callable[[Work], None],
    settings: Settings,
    task: Task,
    timings: dict[str, float],
) -> None:
    def run_step(work: Work) -> None:
        work.timings |= timings
        try:
            step(work)
        except MemoryError:
            worker("retire")
            raise

    configure_logging(settings)
    # After an outage that outlasts the lease's patience, the lease lapses and the task runs again.
    with about_job(task.job_id), closing(Database(settings)) as database, suppress(*UNAVAILABLE):
        database.publish = partial(worker, "publish")
        database.on_job_ended.append(partial(worker, "job_ended"))
        lease = _WatchedLease(database, task, worker)
        if job := lease.read(partial(jobs.find, job_id=task.job_id)):
            attempt(run_step, Tools(settings, _WorkersEncoder(worker)), lease, job)


def _exit_with_the_worker() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # the worker gets them too, and hands the task back
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_the_worker, daemon=True).start()
    gc.set_threshold(GC_THRESHOLD)
    os.nice(_NICENESS)
    with suppress(OSError):  # when memory runs out, Linux is to kill this process and no other
        Path("/proc/self/oom_score_adj").write_text("1000")
    with Connection(int(sys.argv[1])) as pipe, suppress(EOFError, ConnectionError):
        while True:
            _run(_WorkerProxy(pipe), *pipe.recv())
            pipe.send(None)


if __name__ == "__main__":
    main()
