"""The HTTP servers: waitress where the API shares a process with a worker, gunicorn for several processes."""

import signal
import socket
import threading
from collections.abc import Callable
from typing import Any

from flask import Flask
from waitress.channel import HTTPChannel
from waitress.server import create_server
from waitress.task import ErrorTask, ThreadedTaskDispatcher

from webcluster.settings import Settings, SettingsError
from webcluster_api.access import is_loopback
from webcluster_api.problems import PROBLEM_JSON, Refusal, problem_body, too_large
from webcluster_api.waiting import HTTP_THREADS

_CONNECTIONS = 2000


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not settings.api_keys and not is_loopback(str(address[0])):
            raise SettingsError(
                f"listening on {host} lets other machines in: set WEBCLUSTER_API_KEYS=name:token"
            )
        return socket.create_server(address, family=family, backlog=_CONNECTIONS)
    except OSError as error:
        raise SettingsError(
            f"can't listen on {host} port {port}: {error.strerror}; see --host and --port"
        ) from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve_in_threads(app: Flask, listener: socket.socket) -> Callable[[], None]:
    """Serves in the background, and returns the function that stops it."""
    server: Any = create_server(
        app,
        sockets=[listener],
        threads=0,
        connection_limit=_CONNECTIONS,
        asyncore_use_poll=True,
        max_request_body_size=app.config["MAX_CONTENT_LENGTH"] + 1,
        ident="webcluster",
    )
    server.channel_class = _Channel
    server.task_dispatcher = _GrowingDispatcher()
    threading.Thread(target=server.run, name="http", daemon=True).start()

    def stop() -> None:
        server.accepting = False
        app.extensions["webcluster"].waiting_room.close()
        server.task_dispatcher.shutdown(cancel_pending=False, timeout=2)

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


class _ProblemTask(ErrorTask):
    """waitress refuses oversized and malformed requests before the application sees them."""

    def execute(self) -> None:
        request: Any = self.request
        limit = self.channel.adj.max_request_body_size - 1
        error = request.error
        body = problem_body(
            too_large(limit) if error.code == 413 else Refusal(error.code, error.body)
        ).encode()
        error.to_response = lambda _: (f"{error.code} {error.reason}", [("Content-Type", PROBLEM_JSON)], body)
        super().execute()


class _Channel(HTTPChannel):
    error_task_class = _ProblemTask


def serve_in_processes(create: Callable[[], Flask], listener: socket.socket, processes: int) -> None:
    """Serves until told to stop. Each process calls `create`: pools and threads don't survive a fork."""
    from gunicorn.app.base import BaseApplication

    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": processes,
        "worker_class": "gthread",
        "threads": HTTP_THREADS,
        "worker_connections": _CONNECTIONS,
        "keepalive": 75,
        "graceful_timeout": 5,
        "control_socket_disable": True,
        "loglevel": "warning",
        "on_starting": _log_as_the_service_does,
        "post_worker_init": _answer_waiters_on_stop,
    }

    class Application(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> Flask:
            return create()

    Application().run()


def _log_as_the_service_does(arbiter: Any) -> None:
    arbiter.log.error_log.handlers.clear()
    arbiter.log.error_log.propagate = True


def _answer_waiters_on_stop(worker: Any) -> None:
    def stop(number: int, frame: object) -> None:
        worker.handle_exit(number, frame)
        worker.wsgi.extensions["webcluster"].waiting_room.close()

    signal.signal(signal.SIGTERM, stop)
