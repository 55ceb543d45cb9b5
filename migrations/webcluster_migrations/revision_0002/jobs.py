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
    ):
        op.add_column("jobs", column)
    op.create_index("jobs_by_parent", "jobs", ["parent_id"])
