"""Runs a parser in a child process that is kept between calls, within limits on time and memory.

A few bytes can hang or crash a native parser, and only a process can be stopped. The standard pools
can't kill one child, and they unpickle its answers, which would let a corrupted child run code here.
"""

import json
import os
import pkgutil
import resource
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

_SLOW_SECONDS = 0.5
_START_SECONDS = 60.0
_CHUNK_BYTES = 256 * 2**10
# Keeps glibc from handing memory back after every call and faulting it in again for the next.
_ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(32 * 2**20), "MALLOC_MMAP_THRESHOLD_": str(8 * 2**20)}

Chunks = Sequence[bytes | bytearray | memoryview]


class SandboxError(Exception):
    """The child ran out of time, or else it crashed or ran out of memory."""

    def __init__(self, *, timed_out: bool) -> None:
        super().__init__("the parser took too long" if timed_out else "the parser crashed")
        self.timed_out = timed_out


class Sandbox:
    """Calls `function`, named as "package.module:name". For one thread at a time.

    The child is started whenever it is needed and gone, and it ends with this process.
    """

    _socket: socket.socket

    def __init__(self, function: str, *, seconds: float, memory: int) -> None:
        self._function = function
        self._seconds = seconds
        self._memory = memory
        self._process: subprocess.Popen[bytes] | None = None
        self._ready = False

    def start(self) -> None:
        """Does not wait for the child. Raises OSError if none can be started."""
        self._socket, theirs = socket.socketpair()
        for end in (self._socket, theirs):
            end.setblocking(True)  # whatever default timeout a library has set
        # The system's own timeouts: Python's add a poll, and a wait for the interpreter lock, to each call.
        for option, seconds in ((socket.SO_RCVTIMEO, _SLOW_SECONDS), (socket.SO_SNDTIMEO, _START_SECONDS)):
            timeval = struct.pack("ll", *divmod(int(seconds * 1e6), 10**6))
            self._socket.setsockopt(socket.SOL_SOCKET, option, timeval)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("WEBCLUSTER_")}
        arguments = map(str, (self._function, theirs.fileno(), self._seconds, self._memory))
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_ALLOCATOR | inherited,
                start_new_session=True,  # out of reach of the terminal's Ctrl-C
            )
        self._ready = False

    def call(
        self, data: bytes | Chunks, *arguments: Any, when_slow: Callable[[], None] = lambda: None
    ) -> Any:
        """`function(data, *arguments)`. Arguments and result travel as JSON, a dataclass as a dict.

        Calls `when_slow` every half second. Raises SandboxError, or OSError if no child can be started.
        """
        chunks = [data] if isinstance(data, bytes) else data
        try:
            self._send(chunks, arguments)
        except ConnectionError:  # it died before this call, so through no fault of the data
            self.close()
            self._send(chunks, arguments)
        try:
            # The child ends itself at its time limit; this one is for a child that cannot.
            return json.loads(self._receive_line(self._seconds + 1, when_slow))
        except (TimeoutError, ConnectionError) as error:
            timed_out = self.close() == -signal.SIGALRM or isinstance(error, TimeoutError)
            raise SandboxError(timed_out=timed_out) from None

    def kill(self) -> None:
        """Unlike `close`, safe while another thread is in `call`."""
        if process := self._process:
            process.kill()

    def close(self) -> int | None:
        """Ends the child, and returns its exit status."""
        process, self._process = self._process, None
        if not process:
            return None
        process.kill()
        self._socket.close()
        return process.wait()

    def _send(self, chunks: Chunks, arguments: Sequence[Any]) -> None:
        if not self._process:
            self.start()
        if not self._ready:
            self._ready = bool(self._receive_line(_START_SECONDS, lambda: None))
        first, *rest = chunks
        self._socket.sendall(_line([sum(map(len, chunks)), *arguments]) + first)
        for chunk in rest:
            self._socket.sendall(chunk)

    def _receive_line(self, seconds: float, when_slow: Callable[[], None]) -> bytearray:
        give_up = time.monotonic() + seconds
        line = bytearray()
        while not line.endswith(b"\n"):
            if time.monotonic() > give_up:
                raise TimeoutError("the child does not answer")
            try:
                received = self._socket.recv(_CHUNK_BYTES)
            except BlockingIOError:
                when_slow()
                continue
            if not received or len(line) > self._memory:
                raise ConnectionAbortedError("the child has ended")
            line += received
        return line


def _line(value: Any) -> bytes:
    return json.dumps(value, default=vars, ensure_ascii=False).encode(errors="surrogatepass") + b"\n"


def _serve(function: Callable[..., Any], parent: socket.socket, seconds: float) -> None:
    parent.sendall(b"ready\n")
    incoming = parent.makefile("rb")
    for request in incoming:
        size, *arguments = json.loads(request)
        data = incoming.read(size)
        # The signal's default action ends the process, even inside native code and with no parent left.
        signal.setitimer(signal.ITIMER_REAL, seconds)
        answer = _line(function(data, *arguments))
        signal.setitimer(signal.ITIMER_REAL, 0)
        del data
        parent.sendall(answer)


def _main(function: str, descriptor: str, seconds: str, memory: str) -> None:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # macOS refuses it, and a lower limit may be in force already
        resource.setrlimit(resource.RLIMIT_AS, (int(memory), int(memory)))
    with suppress(ConnectionError, MemoryError):
        _serve(pkgutil.resolve_name(function), socket.socket(fileno=int(descriptor)), float(seconds))


if __name__ == "__main__":
    _main(*sys.argv[1:])
