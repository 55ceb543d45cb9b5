"""Runs jobs in this process with no broker, for a command that lives as long as one job."""

import threading
from collections.abc import Sequence

from webcluster.engine.encoders.choice import default_encoder
from webcluster.queue import Message
from webcluster.settings import Settings
from webcluster.store import tasks
from webcluster.store.database import Database
from webcluster_worker.attempts import Attempts
from webcluster_worker.heartbeat import RENEWALS_A_LEASE
from webcluster_worker.periodic import repeat
from webcluster_worker.steps.context import Tools


class InlineWorker:
    """Each message that the database publishes gets a thread. It sends no webhooks and recovers nothing."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._tools = Tools(settings, default_encoder(settings.model, settings.multilingual_model))
        self._database = database
        self._attempts = Attempts(self._tools, database)
        database.publish = self._start
        repeat(self._attempts.publish_due, self._tools.stopping)
        repeat(self.renew_leases, self._tools.stopping, settings.lease_seconds / RENEWALS_A_LEASE)

    def renew_leases(self) -> None:
        """A server may have the same database open, and would take over what has lapsed."""
        leases = [lease.task.lease for lease in self._attempts.leases()]
        with self._database.write() as connection:
            tasks.renew(connection, leases, self._tools.settings.lease_seconds)

    def close(self) -> None:
        self._tools.stopping.set()
        for lease in self._attempts.leases():
            lease.lost = True
        self._attempts.wait_until_idle(1)
        self._tools.close()

    def _start(self, messages: Sequence[Message]) -> None:
        for message in messages:
            threading.Thread(
                target=self._attempts.run, args=[message], name=message.task, daemon=True
            ).start()
