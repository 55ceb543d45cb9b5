"""Runs a job's query on one of the operator's search backends."""

from webcluster_worker.search.connection import SearchError
from webcluster_worker.search.paging import search_backend

__all__ = ["SearchError", "search_backend"]
