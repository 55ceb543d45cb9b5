"""Webhooks that are owed, their schedule, and the secrets that sign them."""

import base64
import json
import secrets
import time
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import Connection, bindparam, func, insert, select, update

from webcluster.schemas import Delivery, Status
from webcluster.store import counters, results
from webcluster.store.database import Record, upsert
from webcluster.store.tables.jobs import owners
from webcluster.store.tables.queue import deliveries

_COUNT_DUE = select(func.count()).where(deliveries.c.next_attempt_at <= bindparam("now"))


def message_id(job_id: str) -> str:
    """A job ends once, so its id identifies the message through every attempt."""
    return f"msg_{job_id}"


def secret(connection: Connection, owner: str) -> str:
    """The owner's signing secret, generated the first time that it is asked for."""
    fresh = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    connection.execute(
        upsert(connection, owners).on_conflict_do_nothing(), {"name": owner, "webhook_secret": fresh}
    )
    return str(connection.execute(select(owners.c.webhook_secret).where(owners.c.name == owner)).scalar_one())


def owe(connection: Connection, job: Record, url: str, status: Status, now: float) -> None:
    data: dict[str, Any] = {"id": job.id, "status": status}
    if job.kind == "update" and status == "succeeded":
        report = results.report_of(connection, job.id)
        tree = results.tree_of(connection, job.id, report)
        data |= {"parent": job.parent_id, "change": results.change(tree, report)}
    event = {
        "type": f"job.{status}",
        "timestamp": datetime.fromtimestamp(now, UTC).isoformat(),
        "data": data,
    }
    connection.execute(
        insert(deliveries),
        {
            "job_id": job.id,
            "owner": job.owner,
            "url": url,
            "host": urlsplit(url).netloc.rpartition("@")[2].lower(),
            "body": json.dumps(event),
            "state": "pending",
            "attempts": 0,
            "next_attempt_at": now,
        },
    )


def count_due(connection: Connection, by: float) -> int:
    return connection.execute(_COUNT_DUE, {"now": by}).scalar_one()


def claim(
    connection: Connection, busy_urls: Collection[str], busy_hosts: Collection[str], seconds: float
) -> Record | None:
    """The next due delivery. It falls due again after `seconds`, in case its sender dies."""
    now = time.time()
    due = deliveries.alias("due")
    first = (
        select(due.c.job_id)
        .where(due.c.next_attempt_at <= now, due.c.url.not_in(busy_urls), due.c.host.not_in(busy_hosts))
        .order_by(due.c.next_attempt_at)
        .limit(1)
        .with_for_update(skip_locked=True)
    )
    return connection.execute(
        update(deliveries)
        .where(deliveries.c.job_id == first.scalar_subquery())
        .values(attempts=deliveries.c.attempts + 1, next_attempt_at=now + seconds)
        .returning(deliveries)
    ).first()


def record_attempt(connection: Connection, job_id: str, error: str | None, retry_in: float | None) -> None:
    state = "delivered" if error is None else "failed" if retry_in is None else "pending"
    connection.execute(
        update(deliveries)
        .where(deliveries.c.job_id == job_id, deliveries.c.state == "pending")
        .values(state=state, last_error=error, next_attempt_at=retry_in and time.time() + retry_in)
    )
    counters.add(connection, {("deliveries", "retried" if state == "pending" else state): 1})


def view(connection: Connection, job_id: str) -> Delivery:
    row = connection.execute(select(deliveries).where(deliveries.c.job_id == job_id)).first()
    unsent = {"state": "waiting", "attempts": 0, "next_attempt_at": None, "last_error": None}
    return Delivery.model_validate({"id": message_id(job_id), **(row._asdict() if row else unsent)})
