"""A lock that hung work can't keep."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from webcluster_worker.lease import Lease


class Turnstile:
    def __init__(self) -> None:
        self._holder: Lease | None = None
        self._changed = threading.Condition()

    @contextmanager
    def turn(self, lease: Lease) -> Iterator[None]:
        with self._changed:
            while self._holder and not self._holder.stalled:
                lease.progress()
                self._changed.wait(1)
            self._holder = lease
        try:
            yield
        finally:
            with self._changed:
                if self._holder is lease:
                    self._holder = None
                self._changed.notify()
