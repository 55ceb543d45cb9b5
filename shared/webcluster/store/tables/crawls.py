"""The state of a site's crawl."""

from sqlalchemy import Column, Integer, LargeBinary, Table

from webcluster.store.tables.base import Json, job_id_column, metadata

crawls = Table(
    "crawls",
    metadata,
    job_id_column(primary_key=True),
    Column("found", Integer, nullable=False),
    Column("notes", Json),  # set when it has ended
)

# One row for each URL fetched. A crawl resumes from them, and an update finds unchanged pages' links here.
crawl_log = Table(
    "crawl_log",
    metadata,
    job_id_column(primary_key=True),
    Column("key", LargeBinary, primary_key=True),  # a digest of the URL
    Column("position", Integer, nullable=False),
    Column("entry", LargeBinary, nullable=False),  # in the crawler's own form
)
