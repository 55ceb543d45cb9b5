"""The state of a site's crawl."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.create_table(
        "crawls",
        _job_id(),
        sa.Column("found", sa.Integer(), nullable=False),
        sa.Column("notes", sa.JSON()),
    )
    op.create_table(
        "crawl_log",
        _job_id(),
        sa.Column("key", sa.LargeBinary(), primary_key=True),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("entry", sa.LargeBinary(), nullable=False),
    )


def _job_id() -> sa.Column[str]:
    return sa.Column("job_id", sa.Text(), sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
