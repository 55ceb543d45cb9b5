"""Takes one claimed task as far as it goes."""

import logging
import time
from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection

from webcluster.engine.types import EngineError
from webcluster.parameters import MethodError
from webcluster.queue import lane_for
from webcluster.store import jobs, results, tasks
from webcluster.store.database import UNAVAILABLE, Record
from webcluster.store.tasks import LeaseLost
from webcluster_worker.lease import Lease
from webcluster_worker.search import SearchError
from webcluster_worker.steps.cluster import cluster
from webcluster_worker.steps.context import JobFailure, Tools, Work
from webcluster_worker.steps.read import read
from webcluster_worker.steps.search import search
from webcluster_worker.steps.split import split

log = logging.getLogger(__name__)


def run_task(tools: Tools, lease: Lease) -> None:
    """Raises LeaseLost if the work is called off, and the database's error if that stays down."""
    job = lease.read(partial(jobs.find, job_id=lease.task.job_id))
    if job is None:
        raise LeaseLost
    try:
        _STEPS[lease.task.step](Work(tools, lease, job))
    except (LeaseLost, *UNAVAILABLE):
        raise
    except JobFailure as failure:
        _fail(lease, str(failure), failure.skipped)
    except (EngineError, MethodError, SearchError) as failure:
        _fail(lease, str(failure))
    except MemoryError:
        _fail(lease, "The worker ran out of memory; try fewer documents.")
    except Exception:
        log.exception("the job hit a fault")
        _fail(lease, "The job hit a fault in the service. The worker's log has the details under its id.")
    if "webhook_url" in job.options:
        tools.waker.wake("webhooks")


def _start(work: Work) -> None:
    if work.job.search and work.job.total == 0:
        search(work)
    if lane_for(work.job.total) == "bulk":
        split(work)
    elif read(work):
        cluster(work)
    else:
        _hand_back(work)


def _read_piece(work: Work) -> None:
    def complete(connection: Connection, job: Record) -> None:
        if tasks.complete(connection, work.lease.task):
            tasks.add(connection, job.id, job.owner, "cluster", "heavy")
            jobs.change(connection, job.id, stage="clustering")

    if read(work):
        work.lease.write(complete)
        work.tools.waker.wake("heavy")
    else:
        _hand_back(work)


def _cluster_large(work: Work) -> None:
    work.timings["reading"] = time.time() - work.job.started_at
    cluster(work)


def _hand_back(work: Work) -> None:
    work.lease.write(lambda connection, _: tasks.hand_back(connection, work.lease.task))


def _fail(lease: Lease, reason: str, skipped: Sequence[int] = ()) -> None:
    def end(connection: Connection, job: Record) -> None:
        results.save(connection, job.id, {"skipped": skipped})
        jobs.end(connection, job, "failed", reason)

    lease.write(end)
    log.info("failed: %s", reason)


_STEPS = {"start": _start, "read": _read_piece, "cluster": _cluster_large}
