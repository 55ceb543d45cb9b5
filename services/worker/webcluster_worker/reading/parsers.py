"""Parses bodies in helper processes, so that a page that hangs or crashes a parser costs only itself."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from multiprocessing.connection import Connection

from webcluster_worker.reading import parser_process
from webcluster_worker.reading.bodies import Body
from webcluster_worker.reading.outcomes import INTERNAL_ERROR, Parsed, Unread

log = logging.getLogger(__name__)

PARSE_SECONDS = 10.0
# Past this a page gives up its turn on a core to a spare process, so that it holds nobody up.
_SLOW_SECONDS = 0.5
_SPARE_PROCESSES = 2
_MAX_BUSY_PROCESSES = 2
_START_SECONDS = 60.0
_MAX_RESULT_BYTES = 2**20
# Keeps glibc from handing memory back after every page and faulting it in again for the next.
_ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(32 * 2**20), "MALLOC_MMAP_THRESHOLD_": str(8 * 2**20)}

_TOO_SLOW = Unread("unreadable", "The page took too long to parse.")
_CRASHED = Unread("unreadable", "The page is too complex or too damaged to parse.")


_Task = tuple[Body, Callable[[Parsed], None]]


class ParserPool:
    """Owners take turns, so a long queue of one owner's pages does not delay another's."""

    def __init__(self, seconds: float = PARSE_SECONDS) -> None:
        self._cores = min(os.cpu_count() or 1, _MAX_BUSY_PROCESSES)
        self._parsers = [_Parser(seconds) for _ in range(self._cores + _SPARE_PROCESSES)]
        self._idle = list(self._parsers)  # a stack: the spares at its bottom are seldom started
        self._free_cores = self._cores
        self._queues: dict[Hashable, deque[_Task]] = {}
        self._changed = threading.Condition()
        self._started = self._closed = False

    def warm_up(self) -> None:
        """Starts the processes, without waiting for them."""
        with self._changed:
            if self._started:
                return
            self._started = True
            for parser in self._idle[-self._cores :]:
                parser.start()
            for _ in self._parsers:
                threading.Thread(target=self._work, name="parse", daemon=True).start()

    def submit(self, owner: Hashable, body: Body, done: Callable[[Parsed], None]) -> None:
        with self._changed:
            self._queues.setdefault(owner, deque()).append((body, done))
            if self._free_cores:
                self._changed.notify()

    def discard(self, owner: Hashable) -> None:
        """Answers for the owner's waiting pages without parsing them."""
        with self._changed:
            queue = self._queues.pop(owner, ())
        for _, done in queue:
            done(INTERNAL_ERROR)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            idle = list(self._idle)
        for parser in self._parsers:
            parser.kill()
        for parser in idle:
            parser.stop()

    def _work(self) -> None:
        while self._parse_next():
            pass

    def _parse_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or (self._queues and self._free_cores))
            if self._closed:
                return False
            owner = next(iter(self._queues))
            queue = self._queues.pop(owner)
            body, done = queue.popleft()
            if queue:
                self._queues[owner] = queue
            self._free_cores -= 1
            parser = self._idle.pop()
        slow = False
        try:
            parser.send(body)
            if slow := not parser.has_answered(_SLOW_SECONDS):
                with self._changed:
                    self._free_cores += 1
                    self._changed.notify()
            result = parser.receive()
        except Exception:
            log.exception("A parser process could not be used")
            parser.stop()
            result = INTERNAL_ERROR
        with self._changed:
            self._free_cores += not slow
            self._idle.append(parser)
            if self._closed:
                parser.stop()
        done(result)
        return True


class _Parser:
    """One process, started again whenever it is needed and gone."""

    _pipe: Connection

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._ready = False

    def start(self) -> None:
        ours, theirs = socket.socketpair()
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("WEBCLUSTER_")
        }
        with ours, theirs:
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
            self._pipe = Connection(ours.detach())
        self._ready = False

    def send(self, body: Body) -> None:
        if not self._process or self._process.poll() is not None:
            self.stop()
            self.start()
        if not self._ready:
            if not self._pipe.poll(_START_SECONDS):
                raise TimeoutError("the parser process did not start")
            self._ready = bool(self._pipe.recv_bytes())
        with suppress(ConnectionError):  # `receive` reports it
            pieces = body.pieces()
            self._pipe.send_bytes(
                json.dumps([body.content_type, body.content_encoding, len(pieces)]).encode()
            )
            for piece in pieces:
                self._pipe.send_bytes(piece)

    def has_answered(self, seconds: float) -> bool:
        return self._pipe.poll(seconds)

    def receive(self) -> Parsed:
        # The process ends itself at its time limit; this wait is for one that cannot.
        if not self._pipe.poll(self._seconds + 1):
            self.stop()
            return _TOO_SLOW
        try:
            return parser_process.decode_result(self._pipe.recv_bytes(_MAX_RESULT_BYTES))
        except (EOFError, OSError):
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
        self._pipe.close()
        return process.wait()
