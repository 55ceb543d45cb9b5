"""What a job was given and what it read."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from webcluster.store.tables.base import Json, Serial, job_id_column, metadata

documents = Table(
    "documents",
    metadata,
    job_id_column(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("parent_position", Integer),
    Column("given_id", Text),  # as JSON, so that 7 and "7" each come back as they were sent
    Column("url", Text),
    Column("page_key", LargeBinary),  # set when its URL is to be fetched
    Column("piece", Integer),
    Column("ready", Boolean, nullable=False),  # nothing is left to do for it before clustering
    Column("problem", Text),
    Column("title", Text, nullable=False),
    Column("cells", Json),
    Column("vector", LargeBinary),  # the caller's own, as little-endian 32-bit floats
    Column("text", Text, nullable=False),
)

pages = Table(
    "pages",
    metadata,
    job_id_column(primary_key=True),
    Column("key", LargeBinary, primary_key=True),  # a digest of the owner and the URL
    Column("fetched_at", Double, nullable=False),
    Column("fresh_until", Double),  # set only on the copy that later jobs may reuse
    Column("validator", Text),  # its ETag and Last-Modified, in the fetcher's own form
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
    job_id_column(),
    Column("vector", LargeBinary, nullable=False),
    Index("embeddings_by_job", "job_id"),
)

# The words themselves are in `search_words`, which each database builds its own way; see fulltext.py.
search_entries = Table(
    "search_entries",
    metadata,
    Column("id", Serial, primary_key=True),
    job_id_column(),
    Column("position", Integer, nullable=False),
    Column("owner", Text, nullable=False),
    Column("identity", LargeBinary, nullable=False),  # the same for one document in several jobs
    Index("search_entries_by_job", "job_id", "position", unique=True),
)
