"""The worker's round of duties. It makes the broker a matter of speed only: no job depends on a message."""

import logging
import socket
import threading
import time
import uuid
from collections.abc import Callable

from webcluster.logs import about_job
from webcluster.settings import Settings
from webcluster.store import deliveries, erasure, tasks
from webcluster.store.database import UNAVAILABLE, Database
from webcluster_worker.crew import Crew

_SECONDS_BETWEEN_ROUNDS = 0.5

log = logging.getLogger(__name__)


class Sweep:
    def __init__(self, settings: Settings, database: Database, crew: Crew, stopping: threading.Event) -> None:
        self.worker_id = f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
        self._settings = settings
        self._database = database
        self._crew = crew
        self._stopping = stopping
        self._renewal_due = 0.0
        self._recover_from = 0.0

    def start(self) -> None:
        self._renew_leases()
        # Erasing a large job is slow, and must not delay the renewals.
        for duty in (self._keep_work_moving, self._erase_expired):
            threading.Thread(target=self._repeat, args=(duty,), name="sweep", daemon=True).start()

    def _repeat(self, duty: Callable[[], None]) -> None:
        was_down = False
        while not self._stopping.is_set():
            try:
                duty()
                was_down = False
            except UNAVAILABLE as error:
                if not was_down:
                    log.warning("the database is unavailable (%s)", type(error).__name__)
                was_down = True
                # No worker could renew during the outage; give the living ones time to.
                self._recover_from = time.monotonic() + self._settings.lease_seconds / 2
            except Exception:
                log.exception("the sweep failed")
            self._stopping.wait(_SECONDS_BETWEEN_ROUNDS)

    def _keep_work_moving(self) -> None:
        self._drop_dead_leases()
        if time.monotonic() >= self._renewal_due:
            self._renew_leases()
        if time.monotonic() >= self._recover_from:
            self._recover_lapsed()
        with self._database.read() as connection:
            backlog, webhooks_due = tasks.backlog(connection), deliveries.count_due(connection, time.time())
        for lane, (count, _) in backlog.items():
            self._crew.wake(lane, count)
        self._crew.wake("webhooks", min(webhooks_due, 8))

    def _drop_dead_leases(self) -> None:
        if not (leases := self._crew.leases()):
            return
        with self._database.read() as connection:
            held = tasks.still_held(connection, [lease.task.lease for lease in leases])
        for lease in leases:
            if lease.stalled:
                with about_job(lease.task.job_id):
                    log.error("the work has hung; giving its lease up")
                self._crew.abandon(lease)
            elif lease.task.lease not in held:
                lease.lost = True

    def _renew_leases(self) -> None:
        seconds = self._settings.lease_seconds
        with self._database.write() as connection:
            tasks.renew(connection, [lease.task.lease for lease in self._crew.leases()], seconds)
            tasks.report_alive(connection, self.worker_id, seconds)
        self._renewal_due = time.monotonic() + seconds / 5

    def _recover_lapsed(self) -> None:
        with self._database.read() as connection:
            lapsed = tasks.lapsed(connection)
        for task in lapsed:
            with about_job(task.job_id), self._database.write() as connection:
                if tasks.recover(connection, task):
                    log.warning(
                        "its worker died or hung (%d of %d times)", task.crashes + 1, tasks.MAX_CRASHES
                    )

    def _erase_expired(self) -> None:
        while not self._stopping.is_set():
            with self._database.read() as connection:
                expired = erasure.expired(connection, self._settings.retention)
            if not expired:
                return
            erasure.erase(self._database, expired, keep_owed_webhooks=True)
            for job_id in expired:
                with about_job(job_id):
                    log.info("expired and erased")
