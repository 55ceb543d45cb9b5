"""Bounds the bytes of bodies that are held at once, whatever the pages are."""

import threading
from collections.abc import Hashable

from webcluster_worker.fetch.bodies import SMALL_BYTES
from webcluster_worker.fetch.visits import Visit

SHARED_BYTES = 128 * 2**20
_RECHECK_SECONDS = 0.1


class BodyMemory:
    """Large bodies share a budget. Once it is spent, each owner gets on with one body at a time."""

    def __init__(self, budget: int = SHARED_BYTES) -> None:
        self._free = budget
        self._held: dict[Visit, int] = {}
        self._overdrawn: dict[Hashable, Visit] = {}
        self._released = threading.Condition()

    def grow(self, owner: Hashable, visit: Visit, size: int) -> None:
        """Waits, off the visit's clock, until its body may be `size` bytes long."""
        if size <= SMALL_BYTES:
            return
        with visit.deadline.paused(), self._released:
            while self._free <= 0 and self._overdrawn.setdefault(owner, visit) is not visit:
                visit.deadline.remaining()  # raises once the visit has been abandoned
                self._released.wait(_RECHECK_SECONDS)
            self._free -= size - self._held.get(visit, 0)
            self._held[visit] = size

    def release(self, owner: Hashable, visit: Visit) -> None:
        with self._released:
            if visit in self._held:
                self._free += self._held.pop(visit)
                if self._overdrawn.get(owner) is visit:
                    del self._overdrawn[owner]
                self._released.notify_all()
