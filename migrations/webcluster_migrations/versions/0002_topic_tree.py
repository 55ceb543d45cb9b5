"""The topic tree and its edits, shared texts, and steps for Celery."""

from webcluster_migrations.revision_0002 import crawls, documents, jobs, queue, results

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for part in (jobs, documents, queue, results, crawls):
        part.upgrade()
