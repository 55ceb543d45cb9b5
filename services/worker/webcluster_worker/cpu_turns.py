"""Shares a worker's processor among owners. Threads get equal parts of it, however many one owner has."""

import threading
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import partial

_AT_ONCE = 2
_LONGEST_WAIT_SECONDS = 30  # those ahead may have hung
_LONGEST_COURTESY_SECONDS = 1


class CpuTurns:
    """Each party computes on few threads at once, and one with a backlog lets those without go first."""

    def __init__(self) -> None:
        self._turns: dict[Hashable, threading.Semaphore] = defaultdict(partial(threading.Semaphore, _AT_ONCE))
        self._wanting: Counter[Hashable] = Counter()  # threads that compute or wait to
        self._changed = threading.Condition()

    @contextmanager
    def take(self, party: Hashable) -> Iterator[None]:
        with self._changed:
            self._wanting[party] += 1
            turns = self._turns[party]
        has_turn = turns.acquire(timeout=_LONGEST_WAIT_SECONDS)
        try:
            with self._changed:
                self._changed.wait_for(lambda: not self._should_let_pass(party), _LONGEST_COURTESY_SECONDS)
            yield
        finally:
            if has_turn:
                turns.release()
            with self._changed:
                self._wanting[party] -= 1
                self._changed.notify_all()

    def _should_let_pass(self, party: Hashable) -> bool:
        return self._wanting[party] > _AT_ONCE and any(0 < n <= _AT_ONCE for n in self._wanting.values())
