"""The worker's end of one parser process.

A page costs one send and one receive: after every system call the thread must queue for the
interpreter lock again, and meanwhile the process has nothing to do.
"""

import os
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable

from webcluster_worker.fetch import parser_process
from webcluster_worker.fetch.bodies import Body
from webcluster_worker.fetch.outcomes import Parsed, Unread

_SLOW_SECONDS = 0.5
_START_SECONDS = 60.0
_MAX_RESULT_BYTES = 256 * 2**10
# Keeps glibc from handing memory back after every page and faulting it in again for the next.
_ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(32 * 2**20), "MALLOC_MMAP_THRESHOLD_": str(8 * 2**20)}

_TOO_SLOW = Unread("unreadable", "The page took too long to parse.")
_CRASHED = Unread("unreadable", "The page is too complex or too damaged to parse.")


class Parser:
    """Its process is started again whenever it is needed and gone. For one thread at a time."""

    _socket: socket.socket

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._ready = False

    def start(self) -> None:
        self._socket, theirs = socket.socketpair()
        for end in (self._socket, theirs):
            end.setblocking(True)  # whatever default timeout a library has set
        # The system's own timeouts; Python's would add a poll to every call.
        for option, seconds in ((socket.SO_RCVTIMEO, _SLOW_SECONDS), (socket.SO_SNDTIMEO, _START_SECONDS)):
            self._socket.setsockopt(
                socket.SOL_SOCKET, option, struct.pack("ll", *divmod(int(seconds * 1e6), 10**6))
            )
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("WEBCLUSTER_")
        }
        with theirs:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    parser_process.__name__,
                    str(theirs.fileno()),
                    str(self._seconds),
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_ALLOCATOR | environment,
                start_new_session=True,  # out of reach of the terminal's Ctrl-C
            )
        self._ready = False

    def parse(self, body: Body, when_slow: Callable[[], None]) -> Parsed:
        """Calls `when_slow` every half second. Raises OSError if no process can be started."""
        try:
            self._send(body)
        except ConnectionError:  # it died before this page, so through no fault of the page
            self.stop()
            self._send(body)
        try:
            # The process ends itself at its time limit; this one is for a process that cannot.
            return parser_process.decode_result(self._receive_line(self._seconds + 1, when_slow))
        except TimeoutError:
            self.stop()
            return _TOO_SLOW
        except ConnectionError:
            return _TOO_SLOW if self.stop() == -signal.SIGALRM else _CRASHED

    def kill(self) -> None:
        """Unlike `stop`, safe while another thread uses the parser."""
        if process := self._process:
            process.kill()

    def stop(self) -> int | None:
        process, self._process = self._process, None
        if not process:
            return None
        process.kill()
        self._socket.close()
        return process.wait()

    def _send(self, body: Body) -> None:
        if not self._process:
            self.start()
        if not self._ready:
            self._ready = bool(self._receive_line(_START_SECONDS, lambda: None))
        self._socket.sendall(parser_process.announce(body) + body.start)
        for block in body.rest():
            self._socket.sendall(block)

    def _receive_line(self, seconds: float, when_slow: Callable[[], None]) -> bytes:
        give_up = time.monotonic() + seconds
        line = b""
        while not line.endswith(b"\n"):
            try:
                received = self._socket.recv(_MAX_RESULT_BYTES - len(line))
            except BlockingIOError:
                if time.monotonic() > give_up:
                    raise TimeoutError("the parser process does not answer") from None
                when_slow()
                continue
            if not received:
                raise ConnectionAbortedError("the parser process has ended")
            line += received
        return line
