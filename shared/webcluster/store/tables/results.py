"""What a job found, and how people have edited it."""

from sqlalchemy import Boolean, Column, Double, Integer, LargeBinary, Table, Text

from webcluster.store.tables.base import Json, job_id_column, metadata

results = Table(
    "results",
    metadata,
    job_id_column(primary_key=True),
    Column("report", Json, nullable=False),
    Column("terms", Json, nullable=False),  # what the ids in vectors.term_ids stand for
    Column("model", Text),  # the encoder that was used, which assigning and updating keep to
    # Above every id that this job or those that it updates have had, so that none is used twice.
    Column("next_cluster_id", Integer, nullable=False, server_default="0"),
)

clusters = Table(
    "clusters",
    metadata,
    job_id_column(primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("parent", Integer),
    Column("size", Integer, nullable=False, server_default="0"),
    Column("label", Text, nullable=False),
    Column("keywords", Json, nullable=False),
    Column("summary", Text),
    Column("change", Json),  # in an update: whether it is new, and how many documents it lost
    Column("absorbed", Json),  # the ids of the clusters that were merged into it
    Column("documents", Json, nullable=False),  # those of its subclusters too
)

assignments = Table(
    "assignments",
    metadata,
    job_id_column(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("cluster", Integer),  # the deepest one that holds it
    Column("score", Double, nullable=False),
    Column("duplicate_of", Integer),
    Column("x", Double, nullable=False),
    Column("y", Double, nullable=False),
    Column("memberships", Json),  # by the top-level ids that the job had before any edit
    Column("earlier_position", Integer),  # in an update: where the updated job had it
)

# Packed little-endian: 32-bit floats, and 32-bit integers for the ids.
vectors = Table(
    "vectors",
    metadata,
    job_id_column(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("dense", LargeBinary, nullable=False),
    Column("term_ids", LargeBinary, nullable=False),
    Column("term_weights", LargeBinary, nullable=False),
    Column("estimated", Boolean),
)

# What an update no longer has. Copied from the updated job, which may be erased first.
removed_documents = Table(
    "removed_documents",
    metadata,
    job_id_column(primary_key=True),
    Column("earlier_position", Integer, primary_key=True),
    Column("given_id", Text),
    Column("url", Text),
    Column("title", Text, nullable=False),
    Column("path", Json, nullable=False),
    Column("hit_key", LargeBinary),  # if a stored search had found it
)

edits = Table(
    "edits",
    metadata,
    job_id_column(primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("undone", Boolean, nullable=False),
    Column("made_at", Double, nullable=False),
    Column("subjects", Json, nullable=False),  # what it changed, to find edits that collide
    Column("inverse", Json),  # what an undo needs
)
