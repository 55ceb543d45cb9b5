"""Webhooks that are owed, their schedule, and the secrets that sign them."""

import base64
import json
import secrets
import time
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select, update

from webcluster.queue import Message
from webcluster.schemas import Delivery, Status
from webcluster.store import counters, results
from webcluster.store.database import Record, publish_after_commit, upsert
from webcluster.store.tables.jobs import owners
from webcluster.store.tables.queue import deliveries
from webcluster.urls import site_of

# By column: the URLs, hosts and owners for which a sender has no place left.
Busy = Mapping[str, Collection[str]]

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
            "host": site_of(url),
            "body": json.dumps(event),
            "state": "pending",
            "attempts": 0,
            "next_attempt_at": now,
        },
    )
    publish_after_commit(connection, message(job.id))


def message(job_id: str) -> Message:
    return Message("deliver_webhook", "webhooks", job_id)


def count_due(connection: Connection, by: float) -> int:
    return connection.execute(_COUNT_DUE, {"now": by}).scalar_one()


def due(connection: Connection, busy: Busy, limit: int) -> list[str]:
    """The jobs whose webhooks have waited longest."""
    oldest = select(deliveries.c.job_id).where(*_can_go(busy)).order_by(deliveries.c.next_attempt_at)
    return list(connection.scalars(oldest.limit(limit)))


def claim(connection: Connection, job_id: str, busy: Busy, seconds: float) -> Record | None:
    """The job's delivery, if it is due. It falls due again after `seconds`, in case its sender dies."""
    return connection.execute(
        update(deliveries)
        .where(deliveries.c.job_id == job_id, *_can_go(busy))
        .values(attempts=deliveries.c.attempts + 1, next_attempt_at=time.time() + seconds)
        .returning(deliveries)
    ).first()


def _can_go(busy: Busy) -> list[ColumnElement[bool]]:
    passed_over = [deliveries.c[column].not_in(values) for column, values in busy.items() if values]
    return [deliveries.c.next_attempt_at <= time.time(), *passed_over]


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
