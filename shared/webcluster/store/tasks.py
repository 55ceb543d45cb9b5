"""The record of a job's tasks. A task waits for its owner's turn, is published, and then runs under a lease.

The lease is the token of one attempt: with it, a doubled message or a superseded worker writes nothing.
Whoever changes a task holds its job's row lock, or skips the rows that are locked.
"""

import time
import uuid
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, Double, bindparam, delete, func, insert, select, update

from webcluster.queue import LARGEST_QUICK_JOB, QUEUES, Message, QueueName, Step
from webcluster.store import jobs, workers
from webcluster.store.clock import Now
from webcluster.store.database import Record, digest, publish_after_commit
from webcluster.store.tables.queue import WAITING_AGAIN, tasks

MAX_CRASHES = 3

_other = tasks.alias("other")
_is_due = tasks.c.not_before.is_(None) | (tasks.c.not_before <= Now())
# Early pieces first, so that a job of few pieces overtakes a long one.
_IN_LINE = (
    select(*tasks.c["id", "job_id", "published_at", "waits_for"])
    .where(tasks.c.owner == bindparam("owner"), tasks.c.queue == bindparam("queue"), _is_due)
    .order_by(tasks.c.piece.nulls_first(), tasks.c.id)
)
_PUBLISH = (
    update(tasks)
    .where(
        tasks.c.id.in_(
            select(_other.c.id)
            .where(_other.c.id.in_(bindparam("ids", expanding=True)), _other.c.lease.is_(None))
            .with_for_update(skip_locked=True)
        )
    )
    .values(published_at=Now())
    .returning(*tasks.c["step", "queue", "job_id", "id"])
)
_CLAIM = (
    update(tasks)
    .where(
        tasks.c.id == bindparam("task"),
        tasks.c.job_id == bindparam("job"),
        # SQLite gives a deleted row's id to the next, which a late message must not take for its own.
        tasks.c.step == bindparam("of_step"),
        tasks.c.queue == bindparam("on_queue"),
        tasks.c.published_at.is_not(None),
        tasks.c.lease.is_(None),
    )
    .values(lease=bindparam("token"), leased_until=Now() + bindparam("seconds", type_=Double))
    .returning(*tasks.c["id", "job_id", "owner", "step", "queue", "lease", "piece", "positions"])
)
_HELD = select(tasks.c.lease).where(tasks.c.lease.in_(bindparam("leases", expanding=True)))
_WAITING_OWNERS = select(*tasks.c["owner", "queue"]).where(tasks.c.published_at.is_(None), _is_due).distinct()
_UNCLAIMED = select(tasks.c.id).where(
    tasks.c.queue.in_(bindparam("queues", expanding=True)),
    tasks.c.lease.is_(None),
    tasks.c.published_at < Now() - bindparam("seconds", type_=Double),
)
_LAPSED = select(*tasks.c["job_id", "lease"]).where(tasks.c.leased_until < Now())
_BACKLOG = (
    select(tasks.c.queue, func.count(), func.min(tasks.c.queued_at))
    .where(tasks.c.lease.is_(None))
    .group_by(tasks.c.queue)
)


class LeaseLost(Exception):
    """The job was cancelled or erased, or another worker has taken its work over."""


@dataclass(frozen=True)
class Task:
    id: int
    job_id: str
    owner: str
    step: Step
    queue: QueueName
    lease: str
    piece: int | None
    positions: list[int] | None  # the documents of a piece


def add_first(connection: Connection, job: jobs.NewJob) -> None:
    is_large = job.site is not None or job.total > LARGEST_QUICK_JOB
    add(connection, job.id, job.owner, "start", "bulk" if is_large else "quick")


def add(
    connection: Connection,
    job_id: str,
    owner: str,
    step: Step,
    queue: QueueName,
    pieces: Sequence[Sequence[int]] = (),
) -> None:
    """Adds one task, or one for each piece, and publishes what the owner's share allows."""
    row = {"job_id": job_id, "owner": owner, "step": step, "queue": queue, "queued_at": time.time()}
    parts = [{"piece": piece, "positions": positions} for piece, positions in enumerate(pieces)]
    connection.execute(insert(tasks), [{**row, **part, "crashes": 0} for part in parts or [{}]])
    publish(connection, next_in_line(connection, owner, queue))


class _Share:
    """The places that one owner holds in a queue."""

    def __init__(self, queue: QueueName, consumers: int, line: Sequence[Record]) -> None:
        self._limits, self._consumers = QUEUES[queue], consumers
        self._by_job: Counter[str] = Counter()
        self._by_wait: Counter[bytes | None] = Counter()
        for task in line:
            if task.published_at is not None:
                self.take(task)

    def take(self, task: Record) -> None:
        self._by_job[task.job_id] += 1
        self._by_wait[task.waits_for] += 1

    def fits(self, task: Record) -> bool:
        has_room = self._by_job[task.job_id] < self._limits.of_one_job * self._consumers
        return has_room and self.has_place_for(task.waits_for)

    def has_place_for(self, wait: bytes | None) -> bool:
        limits, consumers, held = self._limits, self._consumers, self._by_wait.total()
        if held < limits.of_one_owner * consumers:
            return True
        if held >= limits.most_of_one_owner * consumers:
            return False
        if wait is None:
            return self._by_wait[None] < limits.for_no_wait * consumers
        waiting = held - self._by_wait[None]
        return (
            not self._by_wait[wait] and waiting < (limits.of_one_owner + limits.for_other_waits) * consumers
        )


def _share(connection: Connection, queue: QueueName, line: Sequence[Record]) -> _Share:
    return _Share(queue, max(1, len(workers.live(connection, queue))) if len(line) > 1 else 1, line)


def next_in_line(connection: Connection, owner: str, queue: QueueName) -> list[int]:
    """The waiting tasks that fit in the owner's share of the queue. The broker never holds more of them."""
    line = connection.execute(_IN_LINE, {"owner": owner, "queue": queue}).all()
    if not (unpublished := [task for task in line if task.published_at is None]):
        return []
    share, chosen = _share(connection, queue, line), []
    for task in unpublished:
        if share.fits(task):
            share.take(task)
            chosen.append(task.id)
    return chosen


def begin_wait(connection: Connection, job: Record, task: Task, what: str) -> bool:
    """Notes what a held task is about to wait for. False if its owner has no place for that.

    The task is then back in line, where it is passed by those that wait for something else.
    """
    line = connection.execute(_IN_LINE, {"owner": task.owner, "queue": task.queue}).all()
    wait, others = digest(what), [other for other in line if other.id != task.id]
    if any(own.id == task.id and own.waits_for == wait for own in line):
        return True
    note_wait(connection, task, what)
    if _share(connection, task.queue, others).has_place_for(wait):
        # It no longer counts among the tasks that wait for nothing, so another of those may fit.
        publish(connection, next_in_line(connection, task.owner, task.queue))
        return True
    postpone(connection, task)
    if task.step == "start" and not job.done:  # or its `deadline` would run out in the line
        jobs.change(connection, job.id, status="queued", stage="queued", started_at=None)
    return False


def note_wait(connection: Connection, task: Task, what: str) -> None:
    connection.execute(update(tasks).where(tasks.c.id == task.id).values(waits_for=digest(what)))


def publish(connection: Connection, task_ids: Sequence[int]) -> None:
    if task_ids:
        for row in sorted(connection.execute(_PUBLISH, {"ids": task_ids}), key=lambda row: row.id):
            publish_after_commit(connection, Message(*row))


def due(connection: Connection) -> list[int]:
    """Of all owners and queues, the tasks that are next in line."""
    lines = connection.execute(_WAITING_OWNERS).all()
    return [task_id for owner, queue in lines for task_id in next_in_line(connection, owner, queue)]


def unclaimed(connection: Connection, queues: Collection[QueueName], seconds: float) -> list[int]:
    """The tasks that were published more than `seconds` ago, and that no worker has taken."""
    return list(connection.scalars(_UNCLAIMED, {"queues": list(queues), "seconds": seconds}))


def claim(connection: Connection, message: Message, lease_seconds: float) -> tuple[Task, Record] | None:
    """The message's task with its job, now running. None if the task is taken, done or called off."""
    job = jobs.lock(connection, message.job_id)
    named = {
        "task": message.task_id,
        "job": message.job_id,
        "of_step": message.task,
        "on_queue": message.queue,
    }
    row = connection.execute(_CLAIM, named | {"token": uuid.uuid4().hex, "seconds": lease_seconds}).first()
    if job is None or row is None:
        return None
    if job.status == "queued":
        jobs.change(connection, job.id, status="running", stage="reading", started_at=time.time())
        job = jobs.find(connection, job.id) or job
    return Task(*row), job


def hold(connection: Connection, task: Task) -> Record:
    """Locks and returns the task's job, so that the transaction commits only under a live lease."""
    job = jobs.lock(connection, task.job_id)
    if job is None or not still_held(connection, [task.lease]):
        raise LeaseLost
    return job


def still_held(connection: Connection, leases: Collection[str]) -> set[str]:
    return set(connection.scalars(_HELD, {"leases": list(leases)}))


def renew(connection: Connection, leases: Collection[str], lease_seconds: float) -> None:
    unlocked = select(_other.c.id).where(_other.c.lease.in_(leases)).with_for_update(skip_locked=True)
    connection.execute(
        update(tasks).where(tasks.c.id.in_(unlocked)).values(leased_until=Now() + lease_seconds)
    )


def postpone(connection: Connection, task: Task, seconds: float = 0) -> None:
    """Puts a held task back in line, to be run no sooner than in `seconds`."""
    later = {"queued_at": time.time() + seconds, "not_before": Now() + seconds if seconds else None}
    connection.execute(update(tasks).where(tasks.c.id == task.id).values(WAITING_AGAIN | later))


def complete(connection: Connection, task: Task) -> bool:
    """Removes a held task; true if it was the last of its job."""
    connection.execute(delete(tasks).where(tasks.c.id == task.id))
    return (
        connection.execute(select(tasks.c.id).where(tasks.c.job_id == task.job_id).limit(1)).first() is None
    )


def lapsed(connection: Connection) -> Sequence[Record]:
    return connection.execute(_LAPSED).all()


def record_crash(connection: Connection, job_id: str, lease: str, if_lapsed: bool = False) -> int | None:
    """Puts the lease's task back in line, or fails its job after too many crashes.

    Returns the task's crashes so far, or None if the lease is gone or, with `if_lapsed`, was renewed.
    """
    job = jobs.lock(connection, job_id)
    held = [tasks.c.lease == lease, *([tasks.c.leased_until < Now()] if if_lapsed else [])]
    task = connection.execute(
        update(tasks)
        .where(*held)
        .values(WAITING_AGAIN | {"crashes": tasks.c.crashes + 1})
        .returning(*tasks.c["id", "crashes"])
    ).first()
    if job is None or task is None:
        return None
    if task.crashes == MAX_CRASHES - 1:
        connection.execute(update(tasks).where(tasks.c.id == task.id).values(queue="suspect"))
    elif task.crashes >= MAX_CRASHES:
        reason = (
            f"The worker died or hung {MAX_CRASHES} times while running this job. "
            "It may need more memory than a worker has; try fewer documents."
        )
        jobs.end(connection, job, "failed", reason)
    return int(task.crashes)


def backlog(connection: Connection) -> dict[QueueName, tuple[int, float]]:
    """For each queue with tasks that no worker has taken: how many, and since when."""
    return {queue: (count, oldest) for queue, count, oldest in connection.execute(_BACKLOG)}


def count_running(connection: Connection) -> int:
    return connection.execute(select(func.count(tasks.c.lease))).scalar_one()
