"""The production deployment, with each part in the test's hands."""

import signal

import psycopg
import redis
from celery import Celery
from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import eventually
from tests.support.service import Service
from webcluster.queue import QUEUES

# A worker never takes over its own leases, so a short one is safe wherever only one worker is awake.
SHORT_LEASE, LONG_LEASE = 3, 120
# Held pages must not time out. No model is loaded, so that workers start sooner.
SETTINGS = {"url_timeout": 300, "webhook_backoff": 0.3, "model": "./no-model"}


def metrics_of(api):
    """Each sample's value, by its name followed by its labels' values."""
    return {
        " ".join([sample.name.removeprefix("webcluster_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(api.get("/metrics").text)
        for sample in family.samples
    }


class Stack(Service):
    def __init__(self, folder, broker, postgres):
        super().__init__(
            folder, {"broker_url": broker.url, "database_url": postgres.new_database(), **SETTINGS}
        )
        self.redis, self.postgres = broker, postgres
        self.server = self.process("api", "--port", self.port, ready=lambda: self.answers("/healthz"))

    def start_worker(self, lease=LONG_LEASE, queues=None):
        self.settings["lease_seconds"] = lease
        worker = self.process(
            "worker",
            *(["--queues", queues] if queues else []),
            ready=lambda: "worker is running" in worker.output,
        )
        self.workers.append(worker)
        return worker.start()

    def connect(self, **options):
        return psycopg.connect(self.settings["database_url"], **options)

    def sql(self, statement, *parameters):
        with self.connect(autocommit=True) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def wait_until_blocked_at(self, table):
        """Until a transaction waits for the lock that the test holds on this table."""
        blocked = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = %s::regclass"
        eventually(lambda: self.sql(blocked, table), what=f"a wait for {table}")

    def metric(self, name):
        return metrics_of(self).get(name, 0)

    def active_tasks(self):
        """By worker, as an operator's Celery would list them."""
        with Celery(broker=self.redis.url, set_as_current=False) as app:
            return app.control.inspect(limit=len(self.workers), timeout=30).active()

    def wait_until_messages_are_taken(self):
        with redis.Redis.from_url(self.redis.url) as client:
            eventually(lambda: not client.exists(*QUEUES, "unacked"), what="the taking of every message")

    def reset(self):
        """No workers, no jobs, nothing counted, and every server up."""
        while self.workers:
            self.workers.pop().close()
        for server in (self.redis, self.postgres, self.server):
            if server.child.poll() is not None:
                server.start()
        with redis.Redis.from_url(self.redis.url) as client:
            client.flushall()
        for table in ("jobs", "deliveries", "workers", "counters"):
            # The lock waits for a killed worker's last commit, whose rows would otherwise be missed.
            self.sql(f"LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE; DELETE FROM {table}")


def freeze(process):
    process.child.send_signal(signal.SIGSTOP)


def thaw(process):
    process.child.send_signal(signal.SIGCONT)
