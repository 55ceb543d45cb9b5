"""What a job was given and what it read."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from webcluster.store.tables.base import Serial, index_where_set, job_id_column, metadata

texts = Table(
    "texts",
    metadata,
    Column("key", LargeBinary, primary_key=True),  # a digest of the owner and the text
    Column("text", Text, nullable=False),
)

documents = Table(
    "documents",
    metadata,
    job_id_column(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("parent_position", Integer),
    Column("given_id", Text),  # as JSON, so that 7 and "7" each come back as they were sent
    Column("url", Text),
    Column("page_key", LargeBinary),  # set when its URL is to be fetched
    Column("ready", Boolean, nullable=False),  # nothing is left to do for it before clustering
    Column("problem", Text),
    Column("title", Text, nullable=False),
    Column("text_key", LargeBinary),
    Column("cells_key", LargeBinary),  # its row in an uploaded table, as JSON in `texts`
    Column("hit_key", LargeBinary),  # the entry under which a stored search found it
    Column("vector", LargeBinary),  # the caller's own, as little-endian 32-bit floats
    index_where_set("documents_by_text", "text_key"),
    index_where_set("documents_by_cells", "cells_key"),
    index_where_set("documents_by_hit", "hit_key"),
)

pages = Table(
    "pages",
    metadata,
    job_id_column(primary_key=True),
    Column("key", LargeBinary, primary_key=True),  # a digest of the owner and the URL
    Column("fetched_at", Double, nullable=False),
    # Ahead only on the copy that later jobs may reuse; 0 on one that a retry or gather took from its parent.
    Column("fresh_until", Double),
    Column("validator", Text),  # its ETag and Last-Modified, in the fetcher's own form
    Column("reason", Text),  # why it was not read
    Column("title", Text, nullable=False),
    Column("text_key", LargeBinary),  # set if it was read
    index_where_set("pages_by_text", "text_key"),
    Index("pages_by_freshness", "key", "fresh_until"),
)

# The stored hits behind the labels that a job took over. A row outlives the search, and goes with the hit.
borrowed_hits = Table(
    "borrowed_hits",
    metadata,
    job_id_column(primary_key=True),
    Column("hit_key", LargeBinary, primary_key=True),
    Column("url", Text),
    Column("title", Text, nullable=False),
    # Neither keeps its text stored. They differ if the search fetched the hit's page.
    Column("text_key", LargeBinary),
    Column("read_text_key", LargeBinary),
    Index("borrowed_hits_by_hit", "hit_key"),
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

# The words themselves are in `search_words`, which each database builds its own way; see search_index.py.
search_entries = Table(
    "search_entries",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("key", LargeBinary, nullable=False),  # a digest of the owner, the URL, the title and the text
    Column("identity", LargeBinary, nullable=False),  # the same for all versions of one URL
    Index("search_entries_by_key", "key", unique=True),
)

search_places = Table(
    "search_places",
    metadata,
    job_id_column(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("entry_key", LargeBinary, nullable=False),
    Column("dated", Double, nullable=False),  # when this version was fetched or supplied
    Index("search_places_by_entry", "entry_key", "dated", "job_id", "position"),
)

# On SQLite, one row while the index still holds marks of erased entries.
index_erasures = Table("index_erasures", metadata, Column("erased_at", Double, primary_key=True))
