"""Where requests wait for their jobs to end, holding no database connection."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from webcluster.store import jobs
from webcluster.store.database import Database

# Each waiting request holds a thread. The spare ones keep everyone else served.
HTTP_THREADS = 256
MAX_WAITERS = HTTP_THREADS - 32
_SECONDS_BETWEEN_CHECKS = 0.25


class WaitingRoom:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._seats: dict[threading.Event, str] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        database.on_job_ended.append(self._release)
        threading.Thread(target=self._watch, name="waiting room", daemon=True).start()

    @contextmanager
    def seat(self, job_id: str) -> Iterator[threading.Event | None]:
        """An event that is set when the job ends from now on; None when the room is full."""
        ended = threading.Event()
        with self._lock:
            if has_room := len(self._seats) < MAX_WAITERS and not self._closed.is_set():
                self._seats[ended] = job_id
        try:
            yield ended if has_room else None
        finally:
            with self._lock:
                self._seats.pop(ended, None)

    def close(self) -> None:
        """Sends everyone off with their job as it stands."""
        with self._lock:
            self._closed.set()
            for ended in self._seats:
                ended.set()

    def _release(self, job_id: str) -> None:
        with self._lock:
            for ended, awaited in self._seats.items():
                if awaited == job_id:
                    ended.set()

    def _watch(self) -> None:
        """Hears of endings in other processes: from PostgreSQL at once, and by asking now and then."""
        while not self._closed.wait(_SECONDS_BETWEEN_CHECKS):
            try:
                self._check()
                if not self._database.is_sqlite:
                    self._listen()
            except Exception:  # the driver's own errors come through here unwrapped
                # This is the first to notice a restart, which spares requests a ping before each query.
                self._database.close()

    def _listen(self) -> None:
        checked_at = 0.0
        for job_id in self._database.endings_elsewhere(_SECONDS_BETWEEN_CHECKS):
            if self._closed.is_set():
                return
            if job_id:
                self._release(job_id)
            elif time.monotonic() - checked_at > 1:
                checked_at = time.monotonic()
                self._check()

    def _check(self) -> None:
        with self._lock:
            awaited = set(self._seats.values())
        if awaited:
            with self._database.read() as connection:
                for job_id in awaited - jobs.still_unfinished(connection, awaited):
                    self._release(job_id)
