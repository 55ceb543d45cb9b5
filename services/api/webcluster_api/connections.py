"""How waitress treats a connection.

It reads a whole request before a thread takes it, so a slow or stalled client holds none.
"""

from typing import Any

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import ErrorTask

from webcluster.settings import Settings
from webcluster_api.access import carries_key
from webcluster_api.problems import PROBLEM_JSON, Refusal, problem_body, too_large

MAX_CONNECTIONS = 2000
_KEPT_FREE = 50


def channel_class(settings: Settings) -> type[HTTPChannel]:
    class Parser(HTTPRequestParser):
        path: str

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            receiver: Any = self.body_rcv
            # A body waits in a temporary file. One that will get a 401 unread must not fill the disk.
            if receiver is not None and not carries_key(
                settings, self.headers.get("AUTHORIZATION", ""), self.path
            ):
                receiver.buf.append = lambda _: None

    class Channel(HTTPChannel):
        parser_class = Parser
        error_task_class = _ProblemTask

        def __init__(self, server: Any, *arguments: Any, **options: Any) -> None:
            _make_room(server)
            super().__init__(server, *arguments, **options)

    return Channel


def _make_room(server: Any) -> None:
    """Near the limit, each new connection displaces the one that has been silent for longest."""
    if len(server.active_channels) >= MAX_CONNECTIONS - _KEPT_FREE:
        idle = [c for c in server.active_channels.values() if not (c.requests or c.will_close)]
        if idle:
            min(idle, key=lambda channel: channel.last_activity).will_close = True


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
