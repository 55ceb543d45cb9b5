"""The connection to the broker: Celery's settings, and publishing that never holds up its caller."""

import logging
import os
import ssl
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from webcluster.queue import QUEUES, Message
from webcluster.settings import Settings

if TYPE_CHECKING:
    from redis import Redis

# Kombu would accept any certificate. Options in the URL, such as ssl_ca_certs, replace these.
_VERIFIED_TLS = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}

log = logging.getLogger(__name__)


def task_name(task: str) -> str:
    return f"webcluster.{task}"


def connect(settings: Settings) -> Any:
    """A Celery application that can publish. Celery is imported here, since `webcluster run` needs none."""
    from celery import Celery

    # Celery prefers these to its own configuration, and they may be meant for another program.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    # Kombu warns of a URL without a host.
    url = "memory://localhost" if settings.in_process_broker else settings.broker_url.get_secret_value()
    app = Celery("webcluster", broker=url, set_as_current=False, fixups=[])
    app.conf.update(
        task_queues={name: {"exchange": name, "routing_key": name} for name in QUEUES},
        task_default_queue="quick",
        task_ignore_result=True,
        task_publish_retry=False,
        broker_use_ssl=_VERIFIED_TLS if url.startswith("rediss://") else None,
        broker_transport="webcluster.memory_transport:Transport" if settings.in_process_broker else None,
        broker_transport_options={
            "socket_timeout": 5,
            "socket_connect_timeout": 2,
            "max_retries": 0,
            "polling_interval": 0.25,  # how soon a worker listens again to a queue that was full
        },
    )
    return app


def redis_client(settings: Settings) -> "Redis | None":
    """A client of the broker for other uses, which gives up within a second. None unless it is Redis."""
    url = settings.broker_url.get_secret_value()
    if not url.startswith(("redis://", "rediss://")):
        return None
    from kombu.utils.url import parse_url
    from redis import Redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    parts = parse_url(url)
    return Redis(
        host=parts["hostname"] or "localhost",
        port=parts["port"] or 6379,
        db=int(parts["virtual_host"] or 0),
        username=parts["userid"],
        password=parts["password"],
        socket_timeout=1,
        socket_connect_timeout=1,
        retry=Retry(NoBackoff(), 0),
        ssl=url.startswith("rediss://"),
        **parts.get("ssl", _VERIFIED_TLS),
    )


class Publisher:
    """Publishes from a thread of its own, because publishing can hang while Redis is down.

    A message that can't be published is dropped: the workers publish again whatever nobody took.
    """

    def __init__(self, app: Any) -> None:
        self._app = app
        self._unsent: dict[Message, None] = {}  # a set that keeps its order
        self._changed = threading.Condition()
        self.is_failing = False
        threading.Thread(target=self._run, name="publisher", daemon=True).start()

    def publish(self, messages: Sequence[Message]) -> None:
        with self._changed:
            self._unsent |= dict.fromkeys(messages)
            self._changed.notify_all()

    def flush(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._unsent, seconds)

    def broker_is_up(self) -> bool:
        try:
            with self._app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
        except Exception:  # each transport has errors of its own
            return False
        return True

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._unsent)
                message = next(iter(self._unsent))
            sent = self._send(message)
            with self._changed:
                if sent:
                    del self._unsent[message]
                else:
                    self._unsent.clear()

    def _send(self, message: Message) -> bool:
        ids = [message.job_id] if message.task_id is None else [message.job_id, message.task_id]
        try:
            self._app.send_task(task_name(message.task), ids, queue=message.queue, ignore_result=True)
        except Exception as error:
            if not self.is_failing:
                log.warning("the broker is unreachable, so new work waits until it is back: %s", error)
            self.is_failing = True
        else:
            self.is_failing = False
        return not self.is_failing
