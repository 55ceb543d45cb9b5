"""Where requests wait for their jobs to end, holding no database connection."""

import logging
import threading
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from webcluster.store import jobs
from webcluster.store.database import Database

# Each waiting request holds a thread. The spare ones keep everyone else served.
HTTP_THREADS = 256
MAX_WAITERS = HTTP_THREADS - 32
_SECONDS_BETWEEN_CHECKS = 0.25

log = logging.getLogger(__name__)


class _Seat(NamedTuple):
    job_id: str
    party: Hashable


class WaitingRoom:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._seats: dict[threading.Event, _Seat] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        database.on_job_ended.append(self._release)
        threading.Thread(target=self._watch, name="waiting room", daemon=True).start()

    @contextmanager
    def seat(self, job_id: str, party: Hashable) -> Iterator[threading.Event | None]:
        """An event that is set when the job ends from now on, or the seat is needed for another party.

        None when the room is full and this party has its share.
        """
        ended = threading.Event()
        with self._lock:
            if has_room := not self._closed.is_set() and self._free_seat_for(party):
                self._seats[ended] = _Seat(job_id, party)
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

    def _free_seat_for(self, party: Hashable) -> bool:
        """In a full room, sends off the latest arrival of the party that has the most seats."""
        if len(self._seats) < MAX_WAITERS:
            return True
        held = Counter(seat.party for seat in self._seats.values())
        [(largest, count)] = held.most_common(1)
        if count <= held[party] + 1:
            return False
        leaving = next(ended for ended, seat in reversed(self._seats.items()) if seat.party == largest)
        del self._seats[leaving]
        leaving.set()
        return True

    def _release(self, job_id: str) -> None:
        with self._lock:
            for ended, seat in self._seats.items():
                if seat.job_id == job_id:
                    ended.set()

    def _watch(self) -> None:
        """Hears of endings in other processes: from PostgreSQL at once, and by asking now and then."""
        while not self._closed.wait(_SECONDS_BETWEEN_CHECKS):
            try:
                self._check()
                if not self._database.is_sqlite:
                    self._listen()
            except Exception:  # the driver's own errors come through here unwrapped
                log.debug("lost the database; will listen again")

    def _listen(self) -> None:
        for job_id in self._database.endings_elsewhere(_SECONDS_BETWEEN_CHECKS):
            if self._closed.is_set():
                return
            if job_id:
                self._release(job_id)
            else:  # a transaction pooler passes no notice on
                self._check()

    def _check(self) -> None:
        with self._lock:
            awaited = {seat.job_id for seat in self._seats.values()}
        if awaited:
            with self._database.read() as connection:
                for job_id in awaited - jobs.still_unfinished(connection, awaited):
                    self._release(job_id)
