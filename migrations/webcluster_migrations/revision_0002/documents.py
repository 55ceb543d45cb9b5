"""Documents and pages."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("documents", sa.Column("vector", sa.LargeBinary()))
    op.add_column("pages", sa.Column("validator", sa.Text()))
