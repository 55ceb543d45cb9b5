"""The HTTP server, waitress: on threads beside a worker, or in several processes."""

import logging
import multiprocessing
import os
import resource
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

from flask import Flask
from waitress.server import create_server
from waitress.task import ThreadedTaskDispatcher

from webcluster.settings import Settings, SettingsError
from webcluster_api.access import is_loopback
from webcluster_api.connections import MAX_CONNECTIONS, channel_class
from webcluster_api.waiting import HTTP_THREADS

# A connection may take three: its socket, and a temporary file each for a large request and answer.
_OPEN_FILES = 4 * MAX_CONNECTIONS
_SECONDS_TO_FINISH = 2
_SECONDS_BETWEEN_CHECKS = 0.2
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)

log = logging.getLogger(__name__)


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not settings.api_keys and not is_loopback(str(address[0])):
            raise SettingsError(
                f"listening on {host} lets other machines in: set WEBCLUSTER_API_KEYS=name:token"
            )
        return socket.create_server(address, family=family, backlog=MAX_CONNECTIONS)
    except OSError as error:
        raise SettingsError(
            f"can't listen on {host} port {port}: {error.strerror}; see --host and --port"
        ) from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve_in_threads(app: Flask, listener: socket.socket) -> Callable[[], None]:
    """Serves in the background, and returns the function that stops it."""
    _allow_open_files()
    service = app.extensions["webcluster"]
    server: Any = create_server(
        app,
        sockets=[listener],
        threads=0,
        connection_limit=MAX_CONNECTIONS,
        asyncore_use_poll=True,
        max_request_body_size=service.settings.max_request_bytes + 1,
        recv_bytes=2**18,  # each read costs a look at every connection
        ident="webcluster",
    )
    server.channel_class = channel_class(service.settings)
    server.task_dispatcher = _GrowingDispatcher()
    threading.Thread(target=server.run, name="http", daemon=True).start()

    def stop() -> None:
        server.accepting = False
        service.waiting_room.close()
        server.task_dispatcher.shutdown(cancel_pending=False, timeout=_SECONDS_TO_FINISH)

    return stop


class _GrowingDispatcher(ThreadedTaskDispatcher):
    """waitress would start every thread at once, and reserve gigabytes for stacks that are seldom needed."""

    _growing = threading.Lock()

    def add_task(self, task: Any) -> None:
        super().add_task(task)
        with self._growing:
            with self.lock:
                needed = min(self.active_count + len(self.queue), HTTP_THREADS)
            if needed > len(self.threads):
                self.set_thread_count(needed)


def _allow_open_files() -> None:
    """The usual soft limit is 1,024, and 256 on macOS."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def serve_in_processes(create: Callable[[], Flask], listener: socket.socket, processes: int) -> None:
    """Serves until told to stop. Each process calls `create`: pools and threads don't survive a fork."""
    told: list[int] = []  # each child inherits the handlers, and a list of its own
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda number, _: told.append(number))
    parent = os.getpid()

    def serve() -> None:
        stop = serve_in_threads(create(), listener)
        while not told and os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_CHECKS)
        stop()

    def start() -> BaseProcess:
        child = multiprocessing.get_context("fork").Process(target=serve, name="api")
        child.start()
        return child

    children = [start() for _ in range(processes)]
    while not told:
        for index, child in enumerate(children):
            if not child.is_alive() and not told:
                log.error("an API process ended with code %s; starting another", child.exitcode)
                children[index] = start()
        time.sleep(_SECONDS_BETWEEN_CHECKS)
    for child in children:
        child.terminate()
    for child in children:
        child.join(2 * _SECONDS_TO_FINISH)
        child.kill()
