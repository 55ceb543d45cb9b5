"""Owners and their jobs."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from webcluster.store.tables.base import Json, index_where_set, metadata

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
    Column("name", Text),
    Column("revision", Integer, nullable=False, server_default="0"),  # counts the edits to its clusters
    Column("parent_id", Text),
    Column("copied_from", Text),  # the nearest job still stored among those whose documents it took over
    Column("assign_to", Text),  # the job whose clusters this one's documents are placed in
    Column("gathered", Json),  # the labels that a gather took, and how many clusters it must outnumber
    Column("transient", Boolean, nullable=False),  # answered within its request: never listed or searched
    Column("query", Text),
    Column("options", Json, nullable=False),
    Column("search", Json),
    Column("site", Json),
    Column("input", Json),  # how an uploaded file was read
    Column("dimensions", Integer),  # of the caller's own vectors, if it gave any
    Column("headings", Json, nullable=False),  # of an uploaded table
    Column("idempotency_key", Text),
    Column("request_digest", LargeBinary),
    Column("status", Text, nullable=False),
    Column("stage", Text, nullable=False),
    Column("done", Integer, nullable=False),
    Column("total", Integer, nullable=False),
    Column("error", Text),
    Column("unindexed_from", Integer),  # the first of its documents that the search index has yet to take
    Column("lost_hits", Boolean),  # documents that it found by a stored search have been erased
    # When its documents were sent, to it or to the job that it copied. Null if a stored search found them.
    Column("supplied_at", Double),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("expires_at", Double),
    Index("jobs_by_age", "owner", "created_at"),
    Index("jobs_by_status", "owner", "status"),
    Index("jobs_by_idempotency_key", "owner", "idempotency_key", unique=True),
    index_where_set("jobs_by_source", "copied_from"),
    index_where_set("jobs_to_index", "unindexed_from", "owner"),
    Index("jobs_by_end", "finished_at"),
    Index("jobs_by_expiry", "expires_at"),
)
