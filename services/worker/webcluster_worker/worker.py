"""One worker process: Celery's consumer, the tools that its tasks share, and its periodic duties."""

import logging
import socket
import sys
import threading
import time
import uuid
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from webcluster import broker
from webcluster.engine.encoders.choice import default_encoder
from webcluster.engine.encoders.protocol import ModelPending
from webcluster.engine.pipeline import cluster_documents
from webcluster.engine.types import Document
from webcluster.parameters import Parameters
from webcluster.queue import QUEUES, Message, QueueName
from webcluster.settings import Settings
from webcluster.store import tasks, upkeep, workers
from webcluster.store.database import UNAVAILABLE, Database
from webcluster.store.tasks import LeaseLost
from webcluster_worker import celery_app
from webcluster_worker.attempts import Attempts
from webcluster_worker.heartbeat import Heartbeat
from webcluster_worker.isolation import ChildPool
from webcluster_worker.periodic import repeat
from webcluster_worker.steps.context import Tools
from webcluster_worker.webhooks import WebhookSender

_SECONDS_TO_FINISH = 4
_MOST_ROUNDS_UNHEARD = 30
# Beside a computing thread, a job waits this long for the interpreter after each query and encoded passage.
_SWITCH_SECONDS = 0.001

log = logging.getLogger(__name__)


class Worker:
    def __init__(
        self, settings: Settings, database: Database, queues: Collection[QueueName] = QUEUES
    ) -> None:
        self._id = f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
        self._database = database
        self._queues = list(queues)
        self._app = broker.connect(settings)
        self.publisher = broker.Publisher(self._app)
        database.publish = self.publisher.publish
        # A task that needs a model still being downloaded gives up its place.
        encoder = default_encoder(settings.model, settings.multilingual_model, wait=False)
        self._tools = Tools(settings, encoder, ChildPool())
        self._attempts = Attempts(self._tools, database)
        self._webhooks = WebhookSender(settings, database)
        self._heartbeat = Heartbeat(self._id, self._queues, self._tools, database, self._attempts)
        self._stopped = threading.Event()
        self._rounds_unheard = 0  # of publishing lost messages again, since the last that arrived

    def start(self) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        celery_app.register_tasks(self._app, self._run)
        self._consumer = celery_app.start_consuming(
            self._app, f"webcluster@{self._id}", self._queues, self._open_queues
        )
        heartbeat = self._heartbeat
        heartbeat.renew()
        self._renewer = repeat(heartbeat.renew, self._stopped, heartbeat.seconds)
        repeat(heartbeat.free_locks, self._stopped, heartbeat.seconds)
        for duty in (
            heartbeat.check_running_tasks,
            heartbeat.recover_lapsed,
            self.republish,
            self.tidy_store,
        ):
            repeat(duty, self._stopped)

    @property
    def is_consuming(self) -> bool:
        """False once Celery has stopped, or seems alive but receives nothing. A restart mends both."""
        return self._consumer.is_alive() and self._rounds_unheard < _MOST_ROUNDS_UNHEARD

    def warm_up(self) -> None:
        """Loads the parsers and the model in the background, so that the first job need not wait for them."""

        def load() -> None:
            if {"quick", "bulk"} & set(self._queues):
                self._tools.reader.warm_up()
            sample = [
                Document("Tide tables", "The harbour office prints the times of high water every spring.")
            ]
            with suppress(ModelPending):
                for note in cluster_documents(sample, Parameters(), self._tools.encoder).notes:
                    log.warning("%s", note)

        if self._queues != ["webhooks"]:
            threading.Thread(target=load, name="warm-up", daemon=True).start()

    def stop(self) -> None:
        """Hands unfinished work back, so that it resumes at once and does not count as a crash."""
        self._tools.stopping.set()
        give_up_at = time.monotonic() + _SECONDS_TO_FINISH
        while celery_app.places_taken() and time.monotonic() < give_up_at:
            time.sleep(0.02)
        self._stopped.set()
        self._renewer.join(1)  # a renewal under way would report the worker alive after it has gone
        with suppress(*UNAVAILABLE):
            for lease in self._attempts.leases():
                lease.lost = True
                with suppress(LeaseLost), self._database.write() as connection:
                    tasks.hold(connection, lease.task)
                    tasks.postpone(connection, lease.task)
            with self._database.write() as connection:
                workers.report_gone(connection, self._id)
        self.publisher.flush(1)
        self._tools.close()

    def republish(self) -> None:
        """Publishes what has come due, and what the broker has lost. It takes no work itself."""
        if not (open_queues := self._open_queues()):
            return
        self._attempts.publish_due()
        if self._attempts.publish_lost(open_queues) and not self.publisher.is_failing:
            self._rounds_unheard += 1
            if self._rounds_unheard == _MOST_ROUNDS_UNHEARD:
                log.error("the broker takes this worker's messages but brings it none; stopping")
        if "webhooks" in open_queues:
            self._webhooks.publish_due()

    def tidy_store(self) -> None:
        upkeep.run(self._database, self._tools.settings.retention)

    def _run(self, message: Message) -> None:
        self._rounds_unheard = 0
        if message.task != "deliver_webhook":
            self._attempts.run(message)
        elif not self._tools.stopping.is_set():  # or an attempt could be counted and never sent
            self._webhooks.deliver(message.job_id)

    def _open_queues(self) -> list[QueueName]:
        """Those with a free place. A hung thread holds none."""
        if self._tools.stopping.is_set():
            return []
        hung = Counter[str](lease.task.queue for lease in self._attempts.leases() if lease.stalled)
        taken = celery_app.places_taken() - hung
        return [queue for queue in self._queues if taken[queue] < QUEUES[queue].places]
