"""Keeps this worker's leases alive, and takes back those of workers that have died."""

import logging
import time
from collections.abc import Collection

from webcluster.logs import about_job
from webcluster.queue import QueueName
from webcluster.store import tasks, workers
from webcluster.store.database import Database
from webcluster_worker.attempts import Attempts
from webcluster_worker.steps.context import Tools

RENEWALS_A_LEASE = 5
_LONGEST_GRACE_SECONDS = 2

log = logging.getLogger(__name__)


class Heartbeat:
    """The worker calls each public method periodically."""

    def __init__(
        self,
        worker_id: str,
        queues: Collection[QueueName],
        tools: Tools,
        database: Database,
        attempts: Attempts,
    ) -> None:
        self._worker_id, self._queues = worker_id, queues
        self._tools, self._database, self._attempts = tools, database, attempts
        self._lease_seconds = tools.settings.lease_seconds
        self.seconds = self._lease_seconds / RENEWALS_A_LEASE
        # Connections of its own, for when all the others are waiting for a lock.
        self._reserve = database if database.is_sqlite else Database(tools.settings)
        self._lapsed_since: dict[str, float] = {}
        self._readers: set[str] = set()

    def renew(self) -> None:
        with self._reserve.write() as connection:
            tasks.renew(connection, self._own_leases(), self._lease_seconds)
            workers.report_alive(connection, self._worker_id, self._queues, self._lease_seconds)

    def check_running_tasks(self) -> None:
        """Tells them if they are called off, or could be shared with a worker that has joined."""
        leases = [lease for lease in self._attempts.leases() if not lease.lost]
        with self._database.read() as connection:
            held = tasks.still_held(connection, [lease.task.lease for lease in leases]) if leases else set()
            readers = set(workers.live(connection, "bulk"))
        if self._readers and readers - self._readers - {self._worker_id}:
            self._tools.worker_joined_at = time.monotonic()
            log.info("another worker has joined; the pieces of large jobs go back in line, to be shared")
        self._readers = readers
        for lease in leases:
            if lease.stalled:  # a thread can't be killed, so its lease is left to lapse
                with about_job(lease.task.job_id):
                    log.error("the work has hung; giving its lease up")
            lease.lost |= lease.stalled or lease.task.lease not in held

    def recover_lapsed(self) -> None:
        """An outage of the database lets every lease lapse, so a holder gets time for one more renewal."""
        with self._database.read() as connection:
            lapsed = tasks.lapsed(connection)
        now, own = time.monotonic(), self._own_leases()
        self._lapsed_since = {task.lease: self._lapsed_since.get(task.lease, now) for task in lapsed}
        grace = min(self.seconds, _LONGEST_GRACE_SECONDS)
        for task in lapsed:
            if task.lease in own or now - self._lapsed_since[task.lease] < grace:
                continue
            with about_job(task.job_id), self._database.write() as connection:
                if crashes := tasks.record_crash(connection, task.job_id, task.lease, if_lapsed=True):
                    log.warning("its worker died or hung (%d of %d times)", crashes, tasks.MAX_CRASHES)

    def free_locks(self) -> None:
        if not self._reserve.is_sqlite:
            with self._reserve.read() as connection:
                if ended := workers.end_silent_transactions(connection, self._lease_seconds):
                    log.warning("ended %d transactions whose process had gone silent", ended)

    def _own_leases(self) -> list[str]:
        return [lease.task.lease for lease in self._attempts.leases() if not lease.lost]
