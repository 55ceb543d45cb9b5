"""Runs a costly step in a child process, which can be killed without harm to any other job.

Celery's prefork pool would do that for every task of a worker, each with a model of its own.
"""

from webcluster_worker.isolation.pool import ChildPool

__all__ = ["ChildPool"]
