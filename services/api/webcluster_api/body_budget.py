"""Bounds the memory that large requests take together, since each is parsed whole."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from webcluster.settings import Settings
from webcluster_api.problems import Refusal

_SMALL = 2**20


class BodyBudget:
    """Room for two of the largest requests. Where there are several owners, none takes more than half."""

    def __init__(self, settings: Settings) -> None:
        self._total = 2 * settings.max_request_bytes
        self._share = self._total // 2 if len(dict(settings.api_keys)) > 1 else self._total
        self._taken: Counter[str | None] = Counter()
        self._lock = threading.Lock()

    @contextmanager
    def room_for(self, owner: str | None, size: int) -> Iterator[None]:
        """Small requests always have room. The server has received the body whole by now."""
        wanted = size if size > _SMALL else 0
        with self._lock:
            if self._taken.total() + wanted > self._total or self._taken[owner] + wanted > self._share:
                raise Refusal(
                    429, "Other large requests are being read. Try again shortly.", {"Retry-After": "5"}
                )
            self._taken[owner] += wanted
        try:
            yield
        finally:
            with self._lock:
                self._taken[owner] -= wanted
