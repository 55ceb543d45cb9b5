"""The jobs table."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    for column in (
        sa.Column("name", sa.Text()),
        sa.Column("revision", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("site", sa.JSON()),
        sa.Column("input", sa.JSON()),
        sa.Column("dimensions", sa.Integer()),
        sa.Column("copied_from", sa.Text()),
        sa.Column("unindexed_from", sa.Integer()),
        sa.Column("lost_hits", sa.Boolean()),
        sa.Column("supplied_at", sa.Double()),
    ):
        op.add_column("jobs", column)
    op.drop_column("jobs", "searchable")
    op.execute("UPDATE jobs SET copied_from = parent_id WHERE kind IN ('gather', 'retry')")
    for name, column_name, indexed in (
        ("jobs_by_source", "copied_from", "copied_from"),
        ("jobs_to_index", "unindexed_from", "owner"),
    ):
        is_set = sa.text(f"{column_name} IS NOT NULL")
        op.create_index(name, "jobs", [indexed], sqlite_where=is_set, postgresql_where=is_set)
    _date_documents()
    op.execute(
        "UPDATE jobs SET unindexed_from = 0 "
        "WHERE status = 'succeeded' AND total > 0 AND supplied_at IS NOT NULL AND NOT transient"
    )


def _date_documents() -> None:
    """A copy's documents are as old as the original's. A stored search's hits have no date of their own."""
    supplied: dict[str, float | None] = {}
    oldest_first = sa.text("SELECT id, copied_from, created_at, search FROM jobs ORDER BY created_at")
    for job in op.get_bind().execute(oldest_first.columns(search=sa.JSON)).all():
        is_stored_search = job.search and job.search["backend"] == "stored"
        supplied[job.id] = None if is_stored_search else supplied.get(job.copied_from, job.created_at)
    if supplied:
        op.get_bind().execute(
            sa.text("UPDATE jobs SET supplied_at = :at WHERE id = :id"),
            [{"id": job_id, "at": at} for job_id, at in supplied.items()],
        )
