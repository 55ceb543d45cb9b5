"""The work queue, and the leases that make a lost message, a doubled one and a dead worker harmless."""

import time
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, Double, bindparam, delete, func, insert, select, text, update
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from webcluster.queue import Lane
from webcluster.store import jobs as job_store
from webcluster.store.database import APPLICATION_NAME, Record
from webcluster.store.tables.jobs import jobs
from webcluster.store.tables.queue import tasks, workers

Step = Literal["start", "read", "cluster"]
MAX_CRASHES = 3


class _Now(FunctionElement[float]):
    """The database's clock. By their own, a machine that runs fast would take every other worker for dead."""

    type = Double()
    inherit_cache = True


@compiles(_Now)
def _now_in_sql(_: _Now, compiler: Any, **__: Any) -> str:
    if compiler.dialect.name == "sqlite":
        return "((julianday('now') - julianday('1970-01-01')) * 86400)"
    return "date_part('epoch', clock_timestamp())"


_waiting, _running = tasks.alias("waiting"), tasks.alias("running")
_load = (
    select(_running.c.owner, func.count().label("tasks"))
    .where(_running.c.lease.is_not(None))
    .group_by(_running.c.owner)
    .subquery()
)
# The owner with the least work running goes first, so that one key's backlog does not hold up the others.
_next = (
    select(_waiting.c.id)
    .outerjoin(_load, _load.c.owner == _waiting.c.owner)
    .where(_waiting.c.lease.is_(None), _waiting.c.lane == bindparam("from_lane"))
    .where(_waiting.c.job_id.not_in(bindparam("sated", expanding=True)))
    .order_by(func.coalesce(_load.c.tasks, 0), _waiting.c.queued_at, _waiting.c.id)
    .limit(1)
    .with_for_update(skip_locked=True, of=_waiting)
)
_CLAIM = (
    update(tasks)
    .where(tasks.c.id == _next.scalar_subquery())
    .values(lease=bindparam("new_lease"), leased_until=_Now() + bindparam("seconds", type_=Double))
    .returning(tasks)
)
# Never waits for the job's lock while holding the task's: everyone else takes them in the other order.
_queued = jobs.alias("queued")
_MARK_RUNNING = update(jobs).where(
    jobs.c.id.in_(
        select(_queued.c.id)
        .where(_queued.c.id == bindparam("job"), _queued.c.status == "queued")
        .with_for_update(skip_locked=True)
    )
)
_HELD = select(tasks.c.lease).where(tasks.c.lease.in_(bindparam("leases", expanding=True)))
_BACKLOG = (
    select(tasks.c.lane, func.count(), func.min(tasks.c.queued_at))
    .where(tasks.c.lease.is_(None))
    .group_by(tasks.c.lane)
)
_LAPSED = select(tasks).where(tasks.c.leased_until < _Now())
# idle_in_transaction_session_timeout would miss a client that stops in the middle of a pipelined batch.
_END_SILENT = text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
    "WHERE datname = current_database() AND usename = current_user AND application_name = :name "
    "AND backend_xid IS NOT NULL AND wait_event_type = 'Client' "
    "AND state_change < clock_timestamp() - make_interval(secs => :seconds)"
)


class LeaseLost(Exception):
    """The job was cancelled or erased, or another worker has taken its work over."""


@dataclass(frozen=True)
class Task:
    id: int
    job_id: str
    step: Step
    piece: int | None
    lane: Lane
    lease: str


def add(
    connection: Connection,
    job_id: str,
    owner: str,
    step: Step,
    lane: Lane,
    pieces: Sequence[int | None] = (None,),
) -> None:
    shared = {
        "job_id": job_id,
        "owner": owner,
        "step": step,
        "lane": lane,
        "crashes": 0,
        "queued_at": time.time(),
    }
    connection.execute(insert(tasks), [{**shared, "piece": piece} for piece in pieces])


def claim(connection: Connection, lane: Lane, lease_seconds: float, sated: Sequence[str] = ()) -> Task | None:
    """The lane's next task, passing over the `sated` jobs, of which the caller has its share."""
    wanted = {"from_lane": lane, "sated": sated, "new_lease": uuid.uuid4().hex, "seconds": lease_seconds}
    row = connection.execute(_CLAIM, wanted).first()
    if row is None:
        return None
    task = Task(row.id, row.job_id, row.step, row.piece, row.lane, row.lease)
    started = {"job": row.job_id, "status": "running", "stage": "reading", "started_at": time.time()}
    if not connection.execute(_MARK_RUNNING, started).rowcount:
        job = job_store.find(connection, row.job_id)
        if job is None or job.status == "queued":  # locked by someone else, who may yet roll back
            hand_back(connection, task)
            return None
    return task


def hold(connection: Connection, task: Task) -> Record:
    """Locks and returns the task's job, so that the transaction commits only under a live lease."""
    job = job_store.lock(connection, task.job_id)
    if job is None or not still_held(connection, [task.lease]):
        raise LeaseLost
    return job


def still_held(connection: Connection, leases: Collection[str]) -> set[str]:
    return set(connection.scalars(_HELD, {"leases": list(leases)}))


def renew(connection: Connection, leases: Collection[str], lease_seconds: float) -> None:
    unlocked = select(_running.c.id).where(_running.c.lease.in_(leases)).with_for_update(skip_locked=True)
    connection.execute(
        update(tasks).where(tasks.c.id.in_(unlocked)).values(leased_until=_Now() + lease_seconds)
    )


def hand_back(connection: Connection, task: Task) -> None:
    """Puts held work at the back of its lane."""
    released = {"lease": None, "leased_until": None, "queued_at": time.time()}
    connection.execute(update(tasks).where(tasks.c.id == task.id).values(released))


def complete(connection: Connection, task: Task) -> bool:
    """Removes held work; true if it was the last of its job."""
    connection.execute(delete(tasks).where(tasks.c.id == task.id))
    return (
        connection.execute(select(tasks.c.id).where(tasks.c.job_id == task.job_id).limit(1)).first() is None
    )


def backlog(connection: Connection) -> dict[Lane, tuple[int, float]]:
    """For each lane with unclaimed work: how much, and since when."""
    return {lane: (count, oldest) for lane, count, oldest in connection.execute(_BACKLOG)}


def count_running(connection: Connection) -> int:
    return connection.execute(select(func.count(tasks.c.lease))).scalar_one()


def lapsed(connection: Connection) -> Sequence[Record]:
    return connection.execute(_LAPSED).all()


def recover(connection: Connection, task: Record) -> bool:
    """Queues a dead worker's task again, or fails its job after too many deaths. False if it was alive."""
    job = job_store.lock(connection, task.job_id)
    crashes = task.crashes + 1
    recovered = connection.execute(
        update(tasks)
        .where(tasks.c.lease == task.lease, tasks.c.leased_until < _Now())
        .values(
            lease=None,
            leased_until=None,
            crashes=crashes,
            lane="suspect" if crashes == MAX_CRASHES - 1 else task.lane,
        )
    ).rowcount
    if job and recovered and crashes >= MAX_CRASHES:
        reason = (
            f"The worker died or hung {MAX_CRASHES} times while running this job. "
            "It may need more memory than a worker has; try fewer documents."
        )
        job_store.end(connection, job, "failed", reason)
    return bool(recovered)


def end_silent_transactions(connection: Connection, seconds: float) -> int:
    """Frees the locks of processes that froze or vanished in mid-transaction. PostgreSQL only."""
    return len(connection.execute(_END_SILENT, {"name": APPLICATION_NAME, "seconds": seconds}).all())


def report_alive(connection: Connection, worker_id: str, seconds: float) -> None:
    stale = select(workers.c.id).where((workers.c.id == worker_id) | (workers.c.alive_until < _Now()))
    connection.execute(delete(workers).where(workers.c.id.in_(stale.with_for_update(skip_locked=True))))
    connection.execute(insert(workers).values(id=worker_id, alive_until=_Now() + seconds))


def report_gone(connection: Connection, worker_id: str) -> None:
    connection.execute(delete(workers).where(workers.c.id == worker_id))


def live_workers(connection: Connection) -> list[str]:
    return list(connection.scalars(select(workers.c.id).where(workers.c.alive_until > _Now())))
