"""The tables. Times are seconds since the epoch.

Every row that holds users' text or vectors belongs to exactly one job and cascades from it, so erasing a
job needs no reference counts.
"""

from webcluster.store.tables import documents, jobs, queue, results
from webcluster.store.tables.base import metadata

__all__ = ["documents", "jobs", "metadata", "queue", "results"]
