"""One attempt at a task: taking its lease, running it, and recording how it ended."""

import logging
import threading
from collections.abc import Callable, Collection, Sequence

from sqlalchemy import Connection

from webcluster.engine.encoders.protocol import ModelPending
from webcluster.engine.types import EngineError
from webcluster.logs import about_job
from webcluster.methods import MethodError
from webcluster.queue import Message, QueueName
from webcluster.store import jobs, results, tasks
from webcluster.store.database import UNAVAILABLE, Database, Record
from webcluster.store.tasks import LeaseLost
from webcluster_worker.lease import Lease
from webcluster_worker.steps.context import BackInLine, JobFailure, Postponed, Tools, Work
from webcluster_worker.tasks import TASKS

_SECONDS_BETWEEN_LOOKS_AT_A_DOWNLOAD = 1
# A message that has not reached a worker with a free place in this time is taken for lost.
_LOST_AFTER_SECONDS = 2

log = logging.getLogger(__name__)


class Attempts:
    """The tasks that one process is running."""

    def __init__(self, tools: Tools, database: Database) -> None:
        self._tools = tools
        self._database = database
        self._leases: set[Lease] = set()
        self._changed = threading.Condition()

    def run(self, message: Message) -> None:
        """Does nothing if the message's task is taken, done or called off."""
        with about_job(message.job_id):
            try:
                if not self._tools.stopping.is_set():
                    self._claim_and_run(message)
            except UNAVAILABLE as error:
                log.warning("the database is unavailable (%s); the task will run again", type(error).__name__)

    def leases(self) -> list[Lease]:
        with self._changed:
            return list(self._leases)

    def wait_until_idle(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._leases, seconds)

    def publish_due(self) -> None:
        """Publishes the waiting tasks whose time and turn have come."""
        self._publish(tasks.due)

    def publish_lost(self, open_queues: Collection[QueueName]) -> int:
        """Publishes again what these queues should have brought by now, and returns how many that was."""
        return self._publish(lambda connection: tasks.unclaimed(connection, open_queues, _LOST_AFTER_SECONDS))

    def _claim_and_run(self, message: Message) -> None:
        with self._database.write() as connection:
            claimed = tasks.claim(connection, message, self._tools.settings.lease_seconds)
        if claimed is None:
            return
        task, job = claimed
        with self._changed:
            self._leases.add(lease := Lease(self._database, task))
        try:
            attempt(TASKS[task.step], self._tools, lease, job)
            if not self._tools.stopping.is_set():  # or this worker might receive what it has handed back
                self._publish(lambda connection: tasks.next_in_line(connection, task.owner, task.queue))
        finally:
            with self._changed:
                self._leases.remove(lease)
                self._changed.notify_all()

    def _publish(self, choose: Callable[[Connection], list[int]]) -> int:
        with self._database.read() as connection:
            chosen = choose(connection)
        if chosen:
            with self._database.write() as connection:
                tasks.publish(connection, chosen)
        return len(chosen)


def attempt(function: Callable[[Work], None], tools: Tools, lease: Lease, job: Record) -> None:
    """Runs the function, and postpones the task or fails the job if it raises."""
    try:
        try:
            function(Work(tools, lease, job))
        except (LeaseLost, *UNAVAILABLE):
            raise
        except BackInLine:
            pass
        except Postponed as postponed:
            _postpone(lease, postponed.seconds)
        except ModelPending:
            _postpone(lease, _SECONDS_BETWEEN_LOOKS_AT_A_DOWNLOAD)
        except JobFailure as failure:
            _fail(lease, str(failure), failure.skipped)
        except (EngineError, MethodError) as failure:
            _fail(lease, str(failure))
        except MemoryError:
            _fail(lease, "The worker ran out of memory; try fewer documents.")
        except Exception:
            log.exception("the job hit a fault")
            _fail(lease, "The job hit a fault in the service. The worker's log has the details under its id.")
    except LeaseLost:
        log.info("stopped: the job was cancelled, erased or taken over")


def _postpone(lease: Lease, seconds: float) -> None:
    lease.write(lambda connection, _: tasks.postpone(connection, lease.task, seconds))


def _fail(lease: Lease, reason: str, skipped: Sequence[int] = ()) -> None:
    def end(connection: Connection, job: Record) -> None:
        results.save(connection, job.id, {"skipped": skipped})
        jobs.end(connection, job, "failed", reason)

    lease.write(end)
    log.info("failed: %s", reason)
