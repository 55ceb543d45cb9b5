"""One time limit for a whole exchange. A socket's own timeout starts again with every byte."""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from webcluster_worker.network.errors import timed_out

_TICK_SECONDS = 0.05


class Deadline:
    """An allowance of time that is used up only inside `running()`.

    When it ends, or `cut()` is called, the thread that is blocked on the watched socket wakes up.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds_left = seconds  # as of the last time that the clock stopped
        self._ends_at = float("inf")
        self._cut = False
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._wake: Callable[[], None] | None = None

    @property
    def expired(self) -> bool:
        return self._cut or time.monotonic() >= self._ends_at

    def remaining(self) -> float:
        """The seconds left on the running clock; raises NetworkError when there are none."""
        seconds = self._ends_at - time.monotonic()
        if self._cut or seconds <= 0:
            raise timed_out()
        return seconds

    @contextmanager
    def running(self) -> Iterator[None]:
        self._start_clock()
        _watchdog.add(self)
        try:
            yield
        finally:
            _watchdog.discard(self)
            self._stop_clock()
            self._replace_socket(None)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For a wait, inside `running()`, that is no fault of the server."""
        self._stop_clock()
        try:
            yield
        finally:
            self._start_clock()

    def watch(self, sock: socket.socket) -> None:
        # A descriptor of our own: the original may be closed, and its number reused, at any moment.
        self._replace_socket(socket.fromfd(sock.fileno(), sock.family, sock.type))
        self.remaining()

    def wait(self, event: threading.Event) -> None:
        """Waits for the event; raises NetworkError if the time ends first."""
        self._wake = event.set
        if not event.wait(self.remaining()):
            raise timed_out()
        self.remaining()

    def cut(self) -> None:
        """Ends the allowance now; any thread may call it."""
        with self._lock:
            self._cut = True
            if self._socket:
                with suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)
        if self._wake:
            self._wake()

    def _start_clock(self) -> None:
        self._ends_at = time.monotonic() + self.seconds_left

    def _stop_clock(self) -> None:
        self.seconds_left, self._ends_at = self._ends_at - time.monotonic(), float("inf")

    def _replace_socket(self, sock: socket.socket | None) -> None:
        with self._lock:
            previous, self._socket = self._socket, sock
        if previous:
            previous.close()


class _Watchdog:
    """One thread for all the deadlines of a process; it lives only while some are running."""

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._reset)  # the thread does not come along

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._deadlines: set[Deadline] = set()
        self._patrolling = False

    def add(self, deadline: Deadline) -> None:
        with self._lock:
            self._deadlines.add(deadline)
            if not self._patrolling:
                threading.Thread(target=self._patrol, name="deadlines", daemon=True).start()
                self._patrolling = True

    def discard(self, deadline: Deadline) -> None:
        with self._lock:
            self._deadlines.discard(deadline)

    def _patrol(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                if not self._deadlines:
                    self._patrolling = False
                    return
                expired = [deadline for deadline in self._deadlines if deadline.expired]
            for deadline in expired:
                deadline.cut()


_watchdog = _Watchdog()
