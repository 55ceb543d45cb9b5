"""How workers are told that there is work. A message names a lane; the work itself is in SQL."""

import logging
import threading
from collections import Counter
from typing import Any, Literal, Protocol

from webcluster.settings import Settings

# quick: small jobs, whole. bulk: the reading of large jobs, in pieces. heavy: their clustering.
# suspect: work on its last try, kept apart so that what kills a worker can't use up another job's last try.
Lane = Literal["quick", "bulk", "heavy", "suspect", "webhooks"]
WAKE_TASK = "webcluster.wake"
LARGEST_QUICK_JOB = 500

log = logging.getLogger(__name__)


class Waker(Protocol):
    def wake(self, lane: Lane, times: int = 1) -> None:
        """Never blocks and never fails. A lost call only leaves the work to the workers' next sweep."""


def lane_for(document_count: int) -> Lane:
    return "quick" if document_count <= LARGEST_QUICK_JOB else "bulk"


def celery_app(settings: Settings) -> Any:
    from celery import Celery  # slow to import, and `serve` needs no broker

    app = Celery("webcluster", broker=settings.broker_url.get_secret_value(), set_as_current=False)
    app.conf.update(
        task_default_queue="webcluster",
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={"socket_timeout": 5, "socket_connect_timeout": 2},
        worker_enable_remote_control=False,
        # A wake-up is taken at once even by a busy worker; the lanes limit how much it runs.
        worker_prefetch_multiplier=0,
    )
    return app


class BrokerWaker:
    """Publishes from a thread of its own, because publishing hangs while Redis is down."""

    def __init__(self, settings: Settings) -> None:
        self.app = celery_app(settings)
        self._owed: Counter[Lane] = Counter()
        self._changed = threading.Condition()
        threading.Thread(target=self._publish, name="publisher", daemon=True).start()

    def wake(self, lane: Lane, times: int = 1) -> None:
        with self._changed:
            self._owed[lane] += times
            self._changed.notify()

    def reachable(self) -> bool:
        try:
            with self.app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
        except Exception:  # each transport has errors of its own
            return False
        return True

    def _publish(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._owed)
                owed, self._owed = self._owed, Counter()
            try:
                for lane in owed.elements():
                    self.app.send_task(WAKE_TASK, (lane,))
            except Exception as error:
                log.warning("the broker is unreachable, so jobs wait for the next sweep: %s", error)
