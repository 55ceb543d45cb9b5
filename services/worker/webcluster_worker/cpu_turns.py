"""Shares a worker's processor among owners. Threads get equal parts of it, however many one owner has."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_AT_ONCE = 2
_LONGEST_TURN_SECONDS = 60  # one that lasts longer may have hung, and holds up nobody
_LONGEST_COURTESY_SECONDS = 1
_SECONDS_BETWEEN_LOOKS = 0.5


@dataclass(eq=False)
class _Turn:
    over_at: float = float("inf")


class CpuTurns:
    """A party (an owner in one queue) computes on few threads, and with a backlog lets others go first."""

    def __init__(self) -> None:
        self._lines: dict[Hashable, list[_Turn]] = {}  # those that compute, then those that wait
        self._changed = threading.Condition()

    @contextmanager
    def take(self, party: Hashable, while_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
        """`while_waiting` is called now and then, and may raise to leave the line."""
        with self._changed:
            line = self._lines.setdefault(party, [])
            line.append(turn := _Turn())
        try:
            with self._changed:
                while not self._changed.wait_for(lambda: _is_next(turn, line), _SECONDS_BETWEEN_LOOKS):
                    while_waiting()
                self._changed.wait_for(lambda: not self._should_let_pass(line), _LONGEST_COURTESY_SECONDS)
                turn.over_at = time.monotonic() + _LONGEST_TURN_SECONDS
            yield
        finally:
            with self._changed:
                line.remove(turn)
                self._changed.notify_all()

    def _should_let_pass(self, line: list[_Turn]) -> bool:
        return len(line) > _AT_ONCE and any(0 < len(other) <= _AT_ONCE for other in self._lines.values())


def _is_next(turn: _Turn, line: list[_Turn]) -> bool:
    now = time.monotonic()
    return sum(ahead.over_at > now for ahead in line[: line.index(turn)]) < _AT_ONCE
