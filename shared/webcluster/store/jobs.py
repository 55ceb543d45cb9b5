"""A job's row: accepting it, reading it and ending it."""

import time
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from webcluster.schemas import (
    UNFINISHED,
    JobKind,
    JobOptions,
    Search,
    Status,
    given_options,
)
from webcluster.store import counters, deliveries, erased_hits
from webcluster.store.database import Record, announce_end, batches
from webcluster.store.tables.jobs import jobs
from webcluster.store.tables.queue import tasks

ERASING = "erasing"  # the status of a job that is gone, though some of its rows are not yet
# Past its own `ttl` or, lacking one, the retention. Never null. `expiry_times` gives the parameters.
EXPIRED = (jobs.c.expires_at.is_not(None) & (jobs.c.expires_at <= bindparam("now"))) | (
    jobs.c.expires_at.is_(None)
    & jobs.c.finished_at.is_not(None)
    & (jobs.c.finished_at <= bindparam("ended_before"))
)

_BY_ID = jobs.c.id == bindparam("job")
# Built once: these run for every job and every poll, and building costs more than running.
_SELECT = select(jobs).where(_BY_ID, jobs.c.status != ERASING)
_LOCK = _SELECT.with_for_update(key_share=True)
_UPDATE = update(jobs).where(_BY_ID)
_DROP_TASKS = delete(tasks).where(tasks.c.job_id == bindparam("job"))
_COUNT_WAITING = select(func.count()).where(jobs.c.owner == bindparam("owner"), jobs.c.status.in_(UNFINISHED))


@dataclass(frozen=True)
class NewJob:
    owner: str
    options: JobOptions
    total: int
    kind: JobKind = "cluster"
    search: Search | None = None
    site: dict[str, Any] | None = None
    input: dict[str, Any] | None = None
    headings: Sequence[str] = ()
    parent_id: str | None = None
    assign_to: str | None = None
    gathered: dict[str, Any] | None = None
    transient: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class Idempotency:
    key: str
    request_digest: bytes


def create(connection: Connection, job: NewJob, idempotency: Idempotency | None) -> None:
    connection.execute(
        insert(jobs),
        {
            "id": job.id,
            "owner": job.owner,
            "kind": job.kind,
            "parent_id": job.parent_id,
            "copied_from": None if job.kind == "assign" else job.parent_id,
            "assign_to": job.assign_to,
            "gathered": job.gathered,
            "transient": job.transient,
            "query": job.options.query,
            "options": {name: value for name, value in given_options(job.options).items() if name != "name"},
            "search": job.search and job.search.model_dump(),
            "site": job.site,
            "name": job.options.name or None,
            "input": job.input,
            "headings": list(job.headings),
            "idempotency_key": idempotency and idempotency.key,
            "request_digest": idempotency and idempotency.request_digest,
            "status": "queued",
            "stage": "queued",
            "done": 0,
            "total": job.total,
            "created_at": (now := time.time()),
            "supplied_at": now,
        },
    )


def find(connection: Connection, job_id: str) -> Record | None:
    return connection.execute(_SELECT, {"job": job_id}).first()


def lock(connection: Connection, job_id: str) -> Record | None:
    """The job's row, held until the transaction ends. Whoever ends a job or moves its leases holds it."""
    return connection.execute(_LOCK, {"job": job_id}).first()


def find_by_key(connection: Connection, owner: str, key: str) -> Record | None:
    return connection.execute(
        select(jobs).where(jobs.c.owner == owner, jobs.c.idempotency_key == key)
    ).first()


def expiry_times(retention: int | None) -> dict[str, float]:
    now = time.time()
    return {"now": now, "ended_before": now - retention if retention else 0}


def has_expired(job: Record) -> bool:
    """Its owner sees it no more, though it is kept while an unfinished job needs its clusters."""
    return job.expires_at is not None and job.expires_at <= time.time()


def copies_of(connection: Connection, job_ids: Sequence[str]) -> list[str]:
    """The gathers, retries and updates made from these jobs, or from erased ones that were."""
    return [
        job_id
        for batch in batches(job_ids)
        for job_id in connection.scalars(select(jobs.c.id).where(jobs.c.copied_from.in_(batch)))
    ]


def count_waiting(connection: Connection, owner: str) -> int:
    return connection.execute(_COUNT_WAITING, {"owner": owner}).scalar_one()


def still_unfinished(connection: Connection, job_ids: Collection[str]) -> set[str]:
    return set(
        connection.scalars(select(jobs.c.id).where(jobs.c.id.in_(job_ids), jobs.c.status.in_(UNFINISHED)))
    )


def change(connection: Connection, job_id: str, **values: Any) -> None:
    connection.execute(_UPDATE, {"job": job_id, **values})


def inherit(connection: Connection, parent_id: str, job_id: str) -> None:
    """Copies what the parent's row says about its documents, for a job that took copies of them."""
    parent = connection.execute(_SELECT, {"job": parent_id}).one()
    change(
        connection, job_id, dimensions=parent.dimensions, input=parent.input, supplied_at=parent.supplied_at
    )


def end(
    connection: Connection,
    job: Record,
    status: Status,
    error: str | None = None,
    timings: dict[str, float] | None = None,
) -> None:
    """Ends a locked job, unless it has ended already. This is the only way that a job ends."""
    if job.status not in UNFINISHED:
        return
    now = time.time()
    ttl = job.options.get("ttl")
    change(
        connection,
        job.id,
        status=status,
        stage="done",
        done=job.total if status == "succeeded" else job.done,
        error=error,
        finished_at=now,
        expires_at=ttl and now + ttl,
        unindexed_from=0 if status == "succeeded" and _is_searchable(job) else None,
    )
    if job.lost_hits:
        erased_hits.forget_late(connection, job.id)
    connection.execute(_DROP_TASKS, {"job": job.id})
    if url := job.options.get("webhook_url"):
        deliveries.owe(connection, job, url, status, now)
    announce_end(connection, job.id)
    counters.count_job(connection, status, timings or {})


def _is_searchable(job: Record) -> bool:
    """A stored search's hits are not: they are in the index under the jobs that they came from."""
    return bool(job.total and job.supplied_at and not job.transient)
