"""Work that is still to do, and who does it."""

from sqlalchemy import Column, Double, Index, Integer, LargeBinary, Table, Text

from webcluster.store.tables.base import Json, Serial, job_id_column, metadata

# Work that is still to do. A row goes when its work is done, so the table stays small.
tasks = Table(
    "tasks",
    metadata,
    Column("id", Serial, primary_key=True),
    job_id_column(),
    Column("owner", Text, nullable=False),
    Column("step", Text, nullable=False),
    Column("piece", Integer),
    Column("positions", Json),  # the documents of a piece
    Column("queue", Text, nullable=False),
    Column("waits_for", LargeBinary),  # a digest of the site or service that it last said it waits for
    Column("queued_at", Double, nullable=False),
    Column("not_before", Double),
    Column("published_at", Double),  # unset while it waits for its owner's turn
    Column("lease", Text),
    Column("leased_until", Double),
    Column("crashes", Integer, nullable=False),
    Index("tasks_by_job", "job_id"),
    Index("tasks_by_owner", "owner", "queue"),
)
WAITING_AGAIN = {"lease": None, "leased_until": None, "published_at": None}

# No foreign key: a webhook is still owed after its job's `ttl` has passed.
deliveries = Table(
    "deliveries",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("next_attempt_at", Double),
    Column("last_error", Text),
    Index("deliveries_by_turn", "next_attempt_at"),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("alive_until", Double, nullable=False),
    Column("queues", Text, nullable=False, server_default=""),  # those that it consumes, comma-separated
)

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    Column("value", Double, nullable=False),
)
