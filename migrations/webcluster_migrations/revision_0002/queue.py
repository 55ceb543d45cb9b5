"""Tasks are published to Celery, and a piece lists its own documents."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.alter_column("tasks", "lane", new_column_name="queue")
    op.add_column("tasks", sa.Column("positions", sa.JSON()))
    op.add_column("tasks", sa.Column("not_before", sa.Double()))
    op.add_column("tasks", sa.Column("published_at", sa.Double()))
    op.add_column("tasks", sa.Column("waits_for", sa.LargeBinary()))
    op.create_index("tasks_by_owner", "tasks", ["owner", "queue"])
    # A job that was being read in pieces starts again, and is split anew from what it still lacks.
    op.execute(
        "DELETE FROM tasks WHERE step = 'read' "
        "AND id NOT IN (SELECT min(id) FROM tasks WHERE step = 'read' GROUP BY job_id)"
    )
    op.execute("UPDATE tasks SET step = 'start', piece = NULL WHERE step = 'read'")
    op.drop_column("documents", "piece")
    op.execute("UPDATE tasks SET lease = NULL, leased_until = NULL")

    op.execute("DELETE FROM workers")
    op.add_column("workers", sa.Column("queues", sa.Text(), nullable=False, server_default=""))
