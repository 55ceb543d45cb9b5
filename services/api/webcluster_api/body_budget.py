"""Bounds the memory that large requests take together, since each is parsed whole."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from webcluster_api.problems import Refusal

_SMALL = 2**20


class BodyBudget:
    def __init__(self, largest_request: int) -> None:
        self._left = 2 * largest_request
        self._lock = threading.Lock()

    @contextmanager
    def room_for(self, size: int) -> Iterator[None]:
        """Small requests always have room."""
        taken = size if size > _SMALL else 0
        with self._lock:
            if taken > self._left:
                raise Refusal(
                    429, "Other large requests are being read. Try again shortly.", {"Retry-After": "5"}
                )
            self._left -= taken
        try:
            yield
        finally:
            with self._lock:
                self._left += taken
