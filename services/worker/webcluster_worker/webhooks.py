"""Sends the webhooks that are due, signed as Standard Webhooks specifies."""

import logging
import random
import threading
from collections import Counter
from datetime import UTC, datetime

from standardwebhooks import Webhook

from webcluster.logs import about_job
from webcluster.settings import Settings
from webcluster.store import deliveries, erasure, jobs
from webcluster.store.database import Database, Record
from webcluster_worker.network import NetworkError, post_guarded

# With the default backoff of 5 s, the last attempt comes about a day after the first.
MAX_ATTEMPTS = 12
_BACKOFF_GROWTH = 3
_LONGEST_PAUSE = 6 * 3600
_TIMEOUT = 15
# A slow receiver may tie up this many of a worker's senders, and no more.
_AT_ONCE_FOR_URL, _AT_ONCE_FOR_HOST = 4, 16

log = logging.getLogger(__name__)


class Courier:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._under_way: list[Record] = []
        self._claiming = threading.Lock()

    def deliver_next(self) -> bool:
        """False if nothing was due."""
        with self._claiming:
            busy_urls = _reaching(_AT_ONCE_FOR_URL, [delivery.url for delivery in self._under_way])
            busy_hosts = _reaching(_AT_ONCE_FOR_HOST, [delivery.host for delivery in self._under_way])
            with self._database.write() as connection:
                delivery = deliveries.claim(connection, busy_urls, busy_hosts, seconds=_TIMEOUT + 5)
                if delivery is None:
                    return False
                secret = deliveries.secret(connection, delivery.owner)
            self._under_way.append(delivery)
        with about_job(delivery.job_id):
            try:
                error, final = self._send(delivery, secret)
            finally:
                with self._claiming:
                    self._under_way.remove(delivery)
            retry_in = (
                None if final or delivery.attempts >= MAX_ATTEMPTS else self._pause_after(delivery.attempts)
            )
            with self._database.write() as connection:
                deliveries.record_attempt(connection, delivery.job_id, error, retry_in)
                expired = jobs.find(connection, delivery.job_id) is None
            if expired and retry_in is None:
                erasure.erase(self._database, [delivery.job_id])
            log.info("webhook attempt %d: %s", delivery.attempts, error or "delivered")
        return True

    def _send(self, delivery: Record, secret: str) -> tuple[str | None, bool]:
        """What went wrong, if anything, and whether trying again is pointless."""
        message_id, now = deliveries.message_id(delivery.job_id), datetime.now(UTC).replace(microsecond=0)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(secret).sign(message_id, now, delivery.body),
        }
        try:
            status, _ = post_guarded(delivery.url, delivery.body.encode(), headers, self._settings, _TIMEOUT)
        except NetworkError as error:
            return str(error), error.kind == "blocked"
        if 200 <= status < 300:
            return None, True
        return f"The receiver answered {status}.", status == 410

    def _pause_after(self, attempts: int) -> float:
        pause: float = min(_LONGEST_PAUSE, self._settings.webhook_backoff * _BACKOFF_GROWTH ** (attempts - 1))
        return pause * random.uniform(0.8, 1.0)


def _reaching(limit: int, values: list[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if count >= limit]
