"""One worker process: its tools, its crew, its sweep, and Celery to hear of new work."""

import logging
import threading
from contextlib import suppress
from typing import Any

from webcluster.backends import load_backends
from webcluster.engine.encoders.onnx import OnnxEncoder
from webcluster.engine.pipeline import cluster_documents
from webcluster.engine.types import Document
from webcluster.parameters import Parameters
from webcluster.queue import WAKE_TASK, BrokerWaker, Lane, Waker
from webcluster.settings import Settings
from webcluster.store import tasks
from webcluster.store.database import UNAVAILABLE, Database
from webcluster.store.tasks import LeaseLost
from webcluster_worker.crew import Crew
from webcluster_worker.fetch import Reader
from webcluster_worker.steps.context import Tools
from webcluster_worker.steps.run import run_task
from webcluster_worker.sweep import Sweep

_SECONDS_TO_FINISH = 4

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        stopping = threading.Event()
        self._crew = Crew(settings, database, lambda lease: run_task(self._tools, lease), stopping)
        self._sweep = Sweep(settings, database, self._crew)
        self.waker: Waker = self._crew if settings.in_process_broker else BrokerWaker(settings)
        self._tools: Tools = Tools(
            settings=settings,
            reader=Reader(settings),
            encoder=OnnxEncoder(settings.model),
            backends=load_backends(settings.backends),
            waker=self.waker,
            stopping=stopping,
        )

    def start(self) -> None:
        self._sweep.start()
        if isinstance(self.waker, BrokerWaker):
            threading.Thread(target=self._consume, args=(self.waker.app,), name="celery", daemon=True).start()

    def warm_up(self) -> None:
        """Loads the parsers and the model in the background, so that the first job need not wait for them."""

        def load() -> None:
            self._tools.reader.warm_up()
            sample = [
                Document("Tide tables", "The harbour office prints the times of high water every spring.")
            ]
            for note in cluster_documents(sample, Parameters(), self._tools.encoder).notes:
                log.warning("%s", note)

        threading.Thread(target=load, name="warm-up", daemon=True).start()

    def stop(self) -> None:
        """Hands unfinished work back, so that it resumes at once and does not count as a crash."""
        self._tools.stopping.set()
        self._crew.wait_until_idle(_SECONDS_TO_FINISH)
        self._sweep.stop()
        with suppress(*UNAVAILABLE):
            for lease in self._crew.leases():
                lease.lost = True
                with suppress(LeaseLost), self._database.write() as connection:
                    tasks.hold(connection, lease.task)
                    tasks.hand_back(connection, lease.task)
            with self._database.write() as connection:
                tasks.report_gone(connection, self._sweep.worker_id)
        self._tools.reader.close()

    def _consume(self, app: Any) -> None:
        def wake(lane: Lane) -> None:
            self._crew.wake(lane)

        app.task(name=WAKE_TASK)(wake)
        # The task returns at once. The crew's threads do the work, and share one model.
        app.WorkController(
            hostname=self._sweep.worker_id,
            pool_cls="solo",
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
