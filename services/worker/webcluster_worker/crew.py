"""The threads of one worker process: each takes a place in a lane, and claims work until there is none."""

import logging
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from webcluster.logs import about_job
from webcluster.queue import Lane
from webcluster.settings import Settings
from webcluster.store import tasks
from webcluster.store.database import UNAVAILABLE, Database
from webcluster.store.tasks import LeaseLost
from webcluster_worker.lease import Lease
from webcluster_worker.steps.split import PIECES_PER_WORKER
from webcluster_worker.webhooks import Courier

# Lanes don't share places, so neither large jobs nor slow receivers can hold up a small job.
# Reading is mostly waiting, so it has many; a large clustering takes most of a worker's memory.
PLACES: dict[Lane, int] = {"quick": 24, "bulk": 32, "heavy": 1, "suspect": 1, "webhooks": 48}

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Place:
    lane: Lane
    lease: Lease | None = None


class Crew:
    def __init__(
        self, settings: Settings, database: Database, run: Callable[[Lease], None], stopping: threading.Event
    ) -> None:
        self._settings = settings
        self._database = database
        self._run = run
        self._stopping = stopping
        self._courier = Courier(settings, database)
        self._taken: set[_Place] = set()
        self._changed = threading.Condition()
        self._claiming = {lane: threading.Lock() for lane in PLACES}

    def wake(self, lane: Lane, times: int = 1) -> None:
        """Works the lane in new threads, as far as it has free places."""
        for _ in range(times):
            if (place := self._take_place(lane)) is None:
                return
            threading.Thread(target=self._drain, args=(place,), name=lane, daemon=True).start()

    def leases(self) -> list[Lease]:
        with self._changed:
            return [lease for place in self._taken if (lease := place.lease)]

    def abandon(self, lease: Lease) -> None:
        """A hung thread can't be killed; it loses its lease and its place instead."""
        lease.lost = True
        with self._changed:
            self._taken = {place for place in self._taken if place.lease is not lease}

    def wait_until_idle(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._taken, seconds)

    def _take_place(self, lane: Lane) -> _Place | None:
        with self._changed:
            if self._stopping.is_set() or sum(place.lane == lane for place in self._taken) >= PLACES[lane]:
                return None
            self._taken.add(place := _Place(lane))
            return place

    def _drain(self, place: _Place) -> None:
        try:
            while place in self._taken and not self._stopping.is_set():
                if not (self._courier.deliver_next() if place.lane == "webhooks" else self._run_next(place)):
                    break
        except UNAVAILABLE as error:
            log.warning(
                "the database is unavailable (%s); the sweep will pick the work up", type(error).__name__
            )
        except Exception:
            log.exception("a worker thread failed; the sweep will pick its work up")
        finally:
            with self._changed:
                self._taken.discard(place)
                self._changed.notify_all()

    def _run_next(self, place: _Place) -> bool:
        with self._claiming[place.lane]:
            # The rest of a job's pieces are left to the other workers.
            held = Counter(lease.task.job_id for lease in self.leases())
            sated = [job_id for job_id, pieces in held.items() if pieces >= PIECES_PER_WORKER]
            with self._database.write() as connection:
                task = tasks.claim(connection, place.lane, self._settings.lease_seconds, sated)
            if task is None:
                return False
            place.lease = Lease(self._database, task)
        if task.piece is not None:
            self.wake(place.lane)  # one message is enough for this worker to take its whole share
        with about_job(task.job_id):
            try:
                self._run(place.lease)
            except LeaseLost:
                log.info("stopped: the job was cancelled, erased or taken over")
            finally:
                place.lease = None
        return True
