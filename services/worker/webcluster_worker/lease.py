"""A worker's hold on one task, and the only way that the task writes to SQL."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Connection

from webcluster.store import tasks
from webcluster.store.database import UNAVAILABLE, Database, Record
from webcluster.store.tasks import LeaseLost, Task

T = TypeVar("T")

# A thread that shows no sign of life for this long counts as hung.
STALL_SECONDS = 120
_OUTAGE_SECONDS = 60

log = logging.getLogger(__name__)


class Lease:
    def __init__(self, database: Database, task: Task) -> None:
        self.task = task
        self.lost = False  # set by the heartbeat, so that cancelled work stops between its writes
        self.database = database
        self._progress_due = time.monotonic() + STALL_SECONDS

    def progress(self, next_within: float = 0) -> None:
        """A sign of life, without which the lease is not renewed. Raises LeaseLost if the work is off.

        `next_within` announces a long wait, such as for another service's answer.
        """
        if self.lost:
            raise LeaseLost
        self._progress_due = max(self._progress_due, time.monotonic() + STALL_SECONDS + next_within)

    @property
    def stalled(self) -> bool:
        return time.monotonic() > self._progress_due

    def read(self, query: Callable[[Connection], T]) -> T:
        def attempt() -> T:
            with self.database.read() as connection:
                return query(connection)

        return self._through_outage(attempt)

    def write(self, change: Callable[[Connection, Record], T]) -> T:
        """Commits `change(connection, job)` only while the lease is held. It may be called more than once."""

        def attempt() -> T:
            with self.database.write() as connection:
                return change(connection, tasks.hold(connection, self.task))

        return self._through_outage(attempt)

    def _through_outage(self, attempt: Callable[[], T]) -> T:
        """Waits out a database restart, so that what has been fetched and computed is not thrown away."""
        give_up_at = time.monotonic() + _OUTAGE_SECONDS
        while True:
            self.progress()
            try:
                return attempt()
            except UNAVAILABLE as error:
                if time.monotonic() > give_up_at:
                    raise
                log.warning("the database is unavailable; trying again (%s)", type(error).__name__)
                time.sleep(0.5)
