"""Which workers are alive, and what dead ones leave behind."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, insert, select, text

from webcluster.queue import QueueName
from webcluster.store.clock import Now
from webcluster.store.database import APPLICATION_NAME
from webcluster.store.tables.queue import workers

# idle_in_transaction_session_timeout would miss a client that stops in the middle of a pipelined batch.
_END_SILENT = text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
    "WHERE datname = current_database() AND usename = current_user AND application_name = :name "
    "AND backend_xid IS NOT NULL AND wait_event_type = 'Client' "
    "AND state_change < clock_timestamp() - make_interval(secs => :seconds)"
)
_LIVE = select(workers.c.id).where(workers.c.alive_until > Now())


def report_alive(
    connection: Connection, worker_id: str, queues: Collection[QueueName], seconds: float
) -> None:
    stale = select(workers.c.id).where((workers.c.id == worker_id) | (workers.c.alive_until < Now()))
    connection.execute(delete(workers).where(workers.c.id.in_(stale.with_for_update(skip_locked=True))))
    connection.execute(
        insert(workers).values(id=worker_id, queues=",".join(queues), alive_until=Now() + seconds)
    )


def report_gone(connection: Connection, worker_id: str) -> None:
    connection.execute(delete(workers).where(workers.c.id == worker_id))


def live(connection: Connection, queue: QueueName | None = None) -> list[str]:
    """The ids of all live workers, or of those that consume `queue`."""
    return list(connection.scalars(_LIVE.where(workers.c.queues.contains(queue)) if queue else _LIVE))


def end_silent_transactions(connection: Connection, seconds: float) -> int:
    """Frees the locks of processes that froze or vanished in mid-transaction. PostgreSQL only."""
    return len(connection.execute(_END_SILENT, {"name": APPLICATION_NAME, "seconds": seconds}).all())
