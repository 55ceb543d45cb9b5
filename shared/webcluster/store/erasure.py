"""Erases jobs, on request or when their time is up."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, select

from webcluster.store import fulltext
from webcluster.store.database import Database, announce_end
from webcluster.store.tables.jobs import jobs
from webcluster.store.tables.queue import deliveries

_AT_ONCE = 100
_EXPIRED = (
    select(jobs.c.id)
    .where(
        (jobs.c.expires_at <= bindparam("now"))
        | (jobs.c.expires_at.is_(None) & (jobs.c.finished_at <= bindparam("ended_before")))
    )
    .limit(_AT_ONCE)
)


def erase(database: Database, job_ids: Sequence[str], keep_owed_webhooks: bool = False) -> None:
    with database.write() as connection:
        gone = connection.execute(
            delete(jobs).where(jobs.c.id.in_(job_ids)).returning(jobs.c.searchable)
        ).all()
        spared = [deliveries.c.state != "pending"] if keep_owed_webhooks else []
        connection.execute(delete(deliveries).where(deliveries.c.job_id.in_(job_ids), *spared))
        if any(job.searchable for job in gone):
            fulltext.purge(connection)
        for job_id in job_ids:
            announce_end(connection, job_id)
    database.scrub()


def expired(connection: Connection, retention: int | None) -> list[str]:
    """Some of the jobs whose own `ttl` has passed or, lacking one, whose retention has."""
    now = time.time()
    return list(
        connection.scalars(_EXPIRED, {"now": now, "ended_before": now - retention if retention else 0})
    )
