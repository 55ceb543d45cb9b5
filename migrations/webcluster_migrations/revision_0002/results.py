"""The topic tree, edits to it, and updates. An earlier result becomes a tree of one level."""

from typing import Any

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    added: dict[str, list[sa.Column[Any]]] = {
        "jobs": [sa.Column("gathered", sa.JSON())],
        "results": [
            sa.Column("model", sa.Text()),
            sa.Column("next_cluster_id", sa.Integer(), nullable=False, server_default="0"),
        ],
        "clusters": [
            sa.Column("parent", sa.Integer()),
            sa.Column("size", sa.Integer(), nullable=False, server_default="0"),
            sa.Column("summary", sa.Text()),
            sa.Column("change", sa.JSON()),
            sa.Column("absorbed", sa.JSON()),
        ],
        "assignments": [sa.Column("earlier_position", sa.Integer())],
        "vectors": [sa.Column("estimated", sa.Boolean())],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)
    op.execute("UPDATE clusters SET size = json_array_length(documents)")
    op.execute(
        "UPDATE results SET next_cluster_id = "
        "(SELECT coalesce(max(id) + 1, 0) FROM clusters WHERE clusters.job_id = results.job_id)"
    )
    op.create_table(
        "removed_documents",
        _job_id(),
        sa.Column("earlier_position", sa.Integer(), primary_key=True),
        sa.Column("given_id", sa.Text()),
        sa.Column("url", sa.Text()),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("path", sa.JSON(), nullable=False),
        sa.Column("hit_key", sa.LargeBinary()),
    )
    _record_borrowed_hits()
    op.create_table(
        "edits",
        _job_id(),
        sa.Column("revision", sa.Integer(), primary_key=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("undone", sa.Boolean(), nullable=False),
        sa.Column("made_at", sa.Double(), nullable=False),
        sa.Column("subjects", sa.JSON(), nullable=False),
        sa.Column("inverse", sa.JSON()),
    )


def _record_borrowed_hits() -> None:
    op.create_table(
        "borrowed_hits",
        _job_id(),
        sa.Column("hit_key", sa.LargeBinary(), primary_key=True),
        sa.Column("url", sa.Text()),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text_key", sa.LargeBinary()),
        sa.Column("read_text_key", sa.LargeBinary()),
    )
    op.create_index("borrowed_hits_by_hit", "borrowed_hits", ["hit_key"])
    op.execute(
        "INSERT INTO borrowed_hits "
        "SELECT j.id, d.hit_key, d.url, d.title || ' ' || coalesce(p.title, ''), d.text_key, "
        "coalesce(p.text_key, d.text_key) "
        "FROM jobs j JOIN documents d ON d.job_id = j.assign_to "
        "LEFT JOIN pages p ON p.job_id = d.job_id AND p.key = d.page_key "
        "WHERE d.hit_key IS NOT NULL ON CONFLICT DO NOTHING"
    )


def _job_id() -> sa.Column[str]:
    return sa.Column("job_id", sa.Text(), sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
