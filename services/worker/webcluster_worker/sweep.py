"""The worker's round of duties. It makes the broker a matter of speed only: no job depends on a message."""

import logging
import socket
import threading
import time
import uuid
from collections.abc import Callable

from webcluster.logs import about_job
from webcluster.settings import Settings
from webcluster.store import deliveries, tasks, upkeep
from webcluster.store.database import UNAVAILABLE, Database
from webcluster_worker.crew import Crew

_SECONDS_BETWEEN_ROUNDS = 0.5
_RENEWALS_A_LEASE = 5
_LONGEST_GRACE_SECONDS = 2

log = logging.getLogger(__name__)


class Sweep:
    def __init__(self, settings: Settings, database: Database, crew: Crew) -> None:
        self.worker_id = f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
        self._settings = settings
        self._database = database
        # Connections of its own, for when all the others are waiting for a lock.
        self._reserve = database if database.is_sqlite else Database(settings)
        self._crew = crew
        self._stopped = threading.Event()
        self._renewal_seconds = settings.lease_seconds / _RENEWALS_A_LEASE
        self._lapsed_since: dict[str, float] = {}

    def start(self) -> None:
        self._renew_leases()
        # A thread for each duty, since any of them may wait long for a lock.
        self._renewer = self._repeat(self._renew_leases, self._renewal_seconds)
        for duty in (self._keep_work_moving, self._recover_lapsed, self._keep_store):
            self._repeat(duty, _SECONDS_BETWEEN_ROUNDS)
        if not self._database.is_sqlite:
            self._repeat(self._free_locks, self._renewal_seconds)

    def stop(self) -> None:
        self._stopped.set()
        self._renewer.join(1)  # a renewal under way would report the worker alive after it has gone

    def _repeat(self, duty: Callable[[], None], seconds: float) -> threading.Thread:
        def rounds() -> None:
            was_down = False
            while not self._stopped.is_set():
                try:
                    duty()
                    was_down = False
                except UNAVAILABLE as error:
                    if not was_down and duty == self._renew_leases:
                        log.warning("the database is unavailable (%s)", type(error).__name__)
                    was_down = True
                except Exception:
                    log.exception("the sweep failed")
                self._stopped.wait(min(seconds, _SECONDS_BETWEEN_ROUNDS) if was_down else seconds)

        thread = threading.Thread(target=rounds, name="sweep", daemon=True)
        thread.start()
        return thread

    def _renew_leases(self) -> None:
        seconds = self._settings.lease_seconds
        with self._reserve.write() as connection:
            tasks.renew(connection, self._own_leases(), seconds)
            tasks.report_alive(connection, self.worker_id, seconds)

    def _own_leases(self) -> list[str]:
        return [lease.task.lease for lease in self._crew.leases()]

    def _keep_work_moving(self) -> None:
        self._drop_dead_leases()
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

    def _recover_lapsed(self) -> None:
        """An outage of the database lets every lease lapse, so a holder gets time for one more renewal."""
        with self._database.read() as connection:
            lapsed = tasks.lapsed(connection)
        now, own = time.monotonic(), self._own_leases()
        self._lapsed_since = {task.lease: self._lapsed_since.get(task.lease, now) for task in lapsed}
        grace = min(self._renewal_seconds, _LONGEST_GRACE_SECONDS)
        for task in lapsed:
            if task.lease in own or now - self._lapsed_since[task.lease] < grace:
                continue
            with about_job(task.job_id), self._database.write() as connection:
                if tasks.recover(connection, task):
                    log.warning(
                        "its worker died or hung (%d of %d times)", task.crashes + 1, tasks.MAX_CRASHES
                    )

    def _free_locks(self) -> None:
        with self._reserve.read() as connection:
            if ended := tasks.end_silent_transactions(connection, self._settings.lease_seconds):
                log.warning("ended %d transactions whose process had gone silent", ended)

    def _keep_store(self) -> None:
        upkeep.run(self._database, self._settings.retention)
