"""Sends the webhooks that are due, signed as Standard Webhooks specifies."""

import logging
import random
import threading
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime

from standardwebhooks import Webhook

from webcluster.logs import about_job
from webcluster.queue import QUEUES
from webcluster.settings import Settings
from webcluster.store import deliveries, erasure, jobs
from webcluster.store.database import UNAVAILABLE, Database, Record
from webcluster_worker.network import NetworkError, post_guarded

# With the default backoff of 5 s, the last attempt comes about a day after the first.
MAX_ATTEMPTS = 12
_BACKOFF_GROWTH = 3
_LONGEST_PAUSE = 6 * 3600
_LONGEST_RETRY_AFTER = 24 * 3600
_TIMEOUT = 15
# A slow receiver may tie up this many of a worker's senders, and no more.
_AT_ONCE = {"url": 4, "host": 16, "owner": QUEUES["webhooks"].of_one_owner}

log = logging.getLogger(__name__)


class WebhookSender:
    """The schedule is in SQL: Celery's delayed tasks on Redis are lost with it, and repeat after an hour."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._under_way: list[Record] = []
        self._claiming = threading.Lock()

    def deliver(self, job_id: str) -> None:
        """Makes one attempt, if the job's webhook is due and its receiver has a place."""
        with about_job(job_id), suppress(*UNAVAILABLE):  # it stays due, or falls due again
            with self._claiming:
                with self._database.write() as connection:
                    delivery = deliveries.claim(connection, job_id, self._busy(), seconds=_TIMEOUT + 5)
                    if delivery is None:
                        return
                    secret = deliveries.secret(connection, delivery.owner)
                self._under_way.append(delivery)
            try:
                error, retry_in = self._send(delivery, secret)
            finally:
                self._under_way.remove(delivery)
            self._record(delivery, error, retry_in if delivery.attempts < MAX_ATTEMPTS else None)
            self.publish_due(limit=1)

    def publish_due(self, limit: int = _AT_ONCE["host"]) -> None:
        with self._database.read() as connection:
            due = deliveries.due(connection, self._busy(), limit)
        self._database.publish([deliveries.message(job_id) for job_id in due])

    def _busy(self) -> deliveries.Busy:
        under_way = self._under_way.copy()
        return {
            column: _reaching(limit, [getattr(delivery, column) for delivery in under_way])
            for column, limit in _AT_ONCE.items()
        }

    def _record(self, delivery: Record, error: str | None, retry_in: float | None) -> None:
        with self._database.write() as connection:
            deliveries.record_attempt(connection, delivery.job_id, error, retry_in)
            expired = jobs.find(connection, delivery.job_id) is None
        if expired and retry_in is None:
            erasure.erase(self._database, [delivery.job_id])
        log.info("webhook attempt %d: %s", delivery.attempts, error or "delivered")

    def _send(self, delivery: Record, secret: str) -> tuple[str | None, float | None]:
        """What went wrong, if anything, and the seconds after which it is worth trying again."""
        message_id, now = deliveries.message_id(delivery.job_id), datetime.now(UTC).replace(microsecond=0)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(secret).sign(message_id, now, delivery.body),
        }
        pause = self._pause_after(delivery.attempts)
        try:
            status, asked = post_guarded(
                delivery.url, delivery.body.encode(), headers, self._settings, _TIMEOUT
            )
        except NetworkError as error:
            return str(error), None if error.kind == "blocked" else pause
        if 200 <= status < 300:
            return None, None
        pause = max(pause, min(asked or 0, _LONGEST_RETRY_AFTER))
        return f"The receiver answered {status}.", None if status == 410 else pause

    def _pause_after(self, attempts: int) -> float:
        pause: float = min(_LONGEST_PAUSE, self._settings.webhook_backoff * _BACKOFF_GROWTH ** (attempts - 1))
        return pause * random.uniform(0.8, 1.0)


def _reaching(limit: int, values: list[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if count >= limit]
