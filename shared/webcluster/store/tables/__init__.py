"""The tables. Times are seconds since the epoch.

Every row belongs to one job and cascades from it, but for texts and the search index's entries. Those are
shared by an owner's jobs, so delete a job only through `erasure`.
"""

from webcluster.store.tables import crawls, documents, jobs, queue, results
from webcluster.store.tables.base import metadata

__all__ = ["crawls", "documents", "jobs", "metadata", "queue", "results"]
