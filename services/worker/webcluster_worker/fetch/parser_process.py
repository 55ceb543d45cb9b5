"""The program that a parser process runs, and the messages that it exchanges with the worker.

    python -m webcluster_worker.fetch.parser_process DESCRIPTOR SECONDS

It ends when the worker's end of the socket closes, however the worker died.
"""

import json
import resource
import signal
import socket
import sys
from contextlib import suppress
from typing import Any

from webcluster_worker.fetch.bodies import Body
from webcluster_worker.fetch.outcomes import MAX_BODY_BYTES, TOO_LARGE, Forward, Page, Parsed, Unread

MAX_MEMORY_BYTES = 400 * 2**20


def announce(body: Body) -> bytes:
    """The line that goes before a body's bytes."""
    return json.dumps([body.content_type, body.content_encoding, body.size]).encode() + b"\n"


# JSON and not pickle: a parser that a page has corrupted must not be able to run code in the worker.
def encode_result(result: Parsed) -> bytes:
    return json.dumps(result, default=vars, ensure_ascii=False).encode() + b"\n"


def decode_result(message: bytes) -> Parsed:
    def revive(fields: dict[str, Any]) -> Parsed:
        return (Page if "text" in fields else Unread if "kind" in fields else Forward)(**fields)

    result: Parsed = json.loads(message, object_hook=revive)
    return result


def serve(worker: socket.socket, seconds: float) -> None:
    from webcluster_worker.extract import extract_page  # the worker never loads the native parsers
    from webcluster_worker.fetch.unpacking import unpack

    worker.sendall(b"ready\n")
    incoming = worker.makefile("rb")
    for announcement in incoming:
        content_type, content_encoding, size = json.loads(announcement)
        packed = incoming.read(size)
        # The signal's default action ends the process, even inside native code and with no worker left.
        signal.setitimer(signal.ITIMER_REAL, seconds)
        body = unpack(packed, content_encoding)
        result = TOO_LARGE if len(body) > MAX_BODY_BYTES else extract_page(body, content_type)
        signal.setitimer(signal.ITIMER_REAL, 0)
        del packed, body
        worker.sendall(encode_result(result))


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # macOS refuses it, and a lower limit may be in force already
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    with suppress(ConnectionError, MemoryError):
        serve(socket.socket(fileno=int(sys.argv[1])), float(sys.argv[2]))
