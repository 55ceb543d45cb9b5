"""The tables. Times are seconds since the epoch.

Every row that holds users' text or vectors belongs to exactly one job and cascades from it, so erasing a
job needs no reference counts.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

_Json = JSON(none_as_null=True)
# SQLite numbers rows by itself only in a column of exactly INTEGER.
_Serial = BigInteger().with_variant(Integer, "sqlite")


def _job_id(**options: Any) -> Column[str]:
    return Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, **options)


owners = Table(
    "owners",
    metadata,
    Column("name", Text, primary_key=True),
    Column("webhook_secret", Text, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("parent_id", Text),
    Column("assign_to", Text),  # the job whose clusters this one's documents are placed in
    Column("transient", Boolean, nullable=False),  # answered within its request: never listed or searched
    Column("query", Text),
    Column("options", _Json, nullable=False),
    Column("search", _Json),
    Column("headings", _Json, nullable=False),  # of an uploaded table
    Column("idempotency_key", Text),
    Column("request_digest", LargeBinary),
    Column("status", Text, nullable=False),
    Column("stage", Text, nullable=False),
    Column("done", Integer, nullable=False),
    Column("total", Integer, nullable=False),
    Column("error", Text),
    Column("searchable", Boolean, nullable=False),  # its documents are in search_entries
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("expires_at", Double),
    Index("jobs_by_age", "owner", "created_at"),
    Index("jobs_by_status", "owner", "status"),
    Index("jobs_by_idempotency_key", "owner", "idempotency_key", unique=True),
    Index("jobs_by_end", "finished_at"),
    Index("jobs_by_expiry", "expires_at"),
)

# Work that is still to do. A row goes when its work is done, so the table stays small.
tasks = Table(
    "tasks",
    metadata,
    Column("id", _Serial, primary_key=True),
    _job_id(),
    Column("owner", Text, nullable=False),
    Column("step", Text, nullable=False),
    Column("piece", Integer),
    Column("lane", Text, nullable=False),
    Column("queued_at", Double, nullable=False),
    Column("lease", Text),
    Column("leased_until", Double),
    Column("crashes", Integer, nullable=False),
    Index("tasks_by_job", "job_id"),
)

documents = Table(
    "documents",
    metadata,
    _job_id(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("parent_position", Integer),
    Column("given_id", Text),  # as JSON, so that 7 and "7" each come back as they were sent
    Column("url", Text),
    Column("page_key", LargeBinary),  # set when its URL is to be fetched
    Column("piece", Integer),
    Column("ready", Boolean, nullable=False),  # nothing is left to do for it before clustering
    Column("problem", Text),
    Column("title", Text, nullable=False),
    Column("cells", _Json),
    Column("text", Text, nullable=False),
)

pages = Table(
    "pages",
    metadata,
    _job_id(primary_key=True),
    Column("key", LargeBinary, primary_key=True),  # a digest of the owner and the URL
    Column("fetched_at", Double, nullable=False),
    Column("fresh_until", Double),  # set only on the copy that later jobs may reuse
    Column("reason", Text),  # why it was not read
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
    Index("pages_by_freshness", "key", "fresh_until"),
)

# The encoder's output, kept for reuse by the job that first computed it.
embeddings = Table(
    "embeddings",
    metadata,
    Column("key", LargeBinary, primary_key=True),  # a digest of the owner, the model and the passage
    _job_id(),
    Column("vector", LargeBinary, nullable=False),
    Index("embeddings_by_job", "job_id"),
)

results = Table(
    "results",
    metadata,
    _job_id(primary_key=True),
    Column("report", _Json, nullable=False),
    Column("terms", _Json, nullable=False),  # what the ids in vectors.term_ids stand for
)

clusters = Table(
    "clusters",
    metadata,
    _job_id(primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("label", Text, nullable=False),
    Column("keywords", _Json, nullable=False),
    Column("documents", _Json, nullable=False),
)

assignments = Table(
    "assignments",
    metadata,
    _job_id(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("cluster", Integer),
    Column("score", Double, nullable=False),
    Column("duplicate_of", Integer),
    Column("x", Double, nullable=False),
    Column("y", Double, nullable=False),
    Column("memberships", _Json),
)

# Packed little-endian: 32-bit floats, and 32-bit integers for the ids.
vectors = Table(
    "vectors",
    metadata,
    _job_id(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("dense", LargeBinary, nullable=False),
    Column("term_ids", LargeBinary, nullable=False),
    Column("term_weights", LargeBinary, nullable=False),
)

# The words themselves are in `search_words`, which each database builds its own way; see fulltext.py.
search_entries = Table(
    "search_entries",
    metadata,
    Column("id", _Serial, primary_key=True),
    _job_id(),
    Column("position", Integer, nullable=False),
    Column("owner", Text, nullable=False),
    Column("identity", LargeBinary, nullable=False),  # the same for one document in several jobs
    Index("search_entries_by_job", "job_id", "position", unique=True),
)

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
)

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    Column("value", Double, nullable=False),
)
