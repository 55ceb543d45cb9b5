"""HTTP to addresses that strangers choose: guarded, and under one deadline."""

from webcluster_worker.network.errors import NetworkError
from webcluster_worker.network.posting import post_guarded

__all__ = ["NetworkError", "post_guarded"]
