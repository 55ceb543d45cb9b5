"""What a job found."""

from sqlalchemy import Column, Double, Integer, LargeBinary, Table, Text

from webcluster.store.tables.base import Json, job_id_column, metadata

results = Table(
    "results",
    metadata,
    job_id_column(primary_key=True),
    Column("report", Json, nullable=False),
    Column("terms", Json, nullable=False),  # what the ids in vectors.term_ids stand for
)

clusters = Table(
    "clusters",
    metadata,
    job_id_column(primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("label", Text, nullable=False),
    Column("keywords", Json, nullable=False),
    Column("documents", Json, nullable=False),
)

assignments = Table(
    "assignments",
    metadata,
    job_id_column(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("cluster", Integer),
    Column("score", Double, nullable=False),
    Column("duplicate_of", Integer),
    Column("x", Double, nullable=False),
    Column("y", Double, nullable=False),
    Column("memberships", Json),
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
)
