"""Gives the tasks to Celery, and runs its worker on threads that share connections and the model."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from celery.worker import state
from celery.worker.consumer import Consumer

from webcluster.broker import task_name
from webcluster.queue import QUEUES, Message, QueueName
from webcluster_worker.tasks import TASKS

_SECONDS_BETWEEN_CONNECTION_ATTEMPTS = 0.5

log = logging.getLogger(__name__)


def register_tasks(app: Any, run: Callable[[Message], None]) -> None:
    def register(name: Any) -> None:
        def task(self: Any, job_id: str, task_id: int | None = None) -> None:
            run(Message(name, self.request.delivery_info["routing_key"], job_id, task_id))

        app.task(task, name=task_name(name), bind=True, shared=False)

    for name in (*TASKS, "deliver_webhook"):
        register(name)


def places_taken() -> Counter[str]:
    """By queue, the messages that this process has received and not finished."""
    return Counter(request.delivery_info["routing_key"] for request in state.requests.copy().values())


def start_consuming(
    app: Any, node: str, queues: Collection[QueueName], open_queues: Callable[[], Collection[QueueName]]
) -> threading.Thread:
    """Starts Celery's worker in a thread. Of its `queues`, it listens to those that are open."""
    is_redis = not app.conf.broker_transport

    class PlacesConsumer(Consumer):  # type: ignore[misc]
        """Celery has one limit for all of a worker's queues. This leaves a full queue to other workers."""

        def __init__(self, on_task_request: Callable[[Any], None], **options: Any) -> None:
            def receive(request: Any) -> None:
                on_task_request(request)
                self.listen_to_open_queues()

            super().__init__(receive, **options)

        def listen_to_open_queues(self) -> None:
            if self.task_consumer is None:
                return
            wanted = open_queues()
            for queue in queues:
                if (queue in wanted) != self.task_consumer.consuming_from(queue):
                    (self.add_task_queue if queue in wanted else self.cancel_task_queue)(queue)

        def register_with_event_loop(self, hub: Any) -> None:  # the loop that Redis gets
            super().register_with_event_loop(hub)
            hub.call_repeatedly(
                app.conf.broker_transport_options["polling_interval"], self.listen_to_open_queues
            )

        def perform_pending_operations(self) -> None:  # the loop that memory:// gets
            super().perform_pending_operations()
            self.listen_to_open_queues()

        def ensure_connected(self, connection: Any) -> Any:
            """Celery's own pauses grow to 30 s, for which jobs would wait after Redis is back."""
            warned = False
            while True:
                try:
                    return connection.ensure_connection(max_retries=0)
                except Exception as error:  # each transport has errors of its own
                    if not warned:
                        log.warning("the broker is unreachable; trying again until it is back: %s", error)
                    warned = True
                    time.sleep(_SECONDS_BETWEEN_CONNECTION_ATTEMPTS)

    app.conf.update(
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        worker_cancel_long_running_tasks_on_connection_loss=True,  # affects only tasks that acknowledge late
        worker_enable_remote_control=is_redis,
        worker_prefetch_multiplier=0,  # the places are the limit
    )
    app.set_default()  # the pool's threads look their tasks up in the default application
    controller = app.WorkController(
        hostname=node,
        queues=list(queues),
        consumer_cls=PlacesConsumer,
        pool_cls="threads",
        # Threads start on demand. The spare ones replace those that hang.
        concurrency=2 * sum(QUEUES[queue].places for queue in queues),
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=not is_redis,  # Flower tells by it which workers are online
    )
    thread = threading.Thread(target=controller.start, name="celery", daemon=True)
    thread.start()
    return thread
