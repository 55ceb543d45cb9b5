"""A web on loopback whose pages the test writes.

    with Web() as web:
        url = web.add("/tides", page("Tides"))               # a body, or a function of the Request
        web.add("/old", reply(status=301, Location="/tides"))
        web.url("/tides", host=7)                            # the same routes on 127.0.0.7
        web.requests                                         # what has been asked, in order

Web(tls=True) serves HTTPS; trust it through `web.ca_file`.
"""

import selectors
import socket
import ssl
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
import trustme

LOOPBACK = "127.0.0.0/8"
PROSE = (
    "Beekeepers open their hives on the first warm morning of April, count the frames of brood and "
    "look for the queen. A strong colony needs more room before the orchards come into flower. "
)


def page(title, text=PROSE * 3, head=""):
    """A small HTML page with one paragraph."""
    return f"<!doctype html><html><head>{head}<title>{title}</title></head><body><p>{text}</p></body></html>"


def reply(body=b"", content_type="text/html", status=200, delay=0, **headers):
    """A route that always answers the same. Underscores in header names become hyphens."""

    def route(request):
        request.pause(delay)
        request.reply(body, content_type, status, **headers)

    return route


def hang(request):
    """A route that never answers; it ends when the client hangs up."""
    request.close_connection = True
    request.connection.recv(1)


class Request(BaseHTTPRequestHandler):
    """What a route is given: `command`, `path`, `query`, `headers`, `body`, `host` and `time`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def start(self, status=200, content_type="text/html", **headers):
        """Sends the head alone; write the body to `wfile`. A list value repeats its header."""
        self.send_response_only(status)
        for name, values in {"Content-Type": content_type or [], **headers}.items():
            for value in values if isinstance(values, list) else [values]:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def reply(self, body=b"", content_type="text/html", status=200, **headers):
        body = body.encode() if isinstance(body, str) else body
        self.start(status, content_type, **{"Content_Length": len(body), **headers})
        self.wfile.write(body)

    def pause(self, seconds):
        """Sleeps, but not past the end of the test."""
        if self.server.closed.wait(seconds):
            raise ConnectionAbortedError

    def handle_one_request(self):
        # A copy for each request, so that the log's entries stay as they were on a reused connection.
        request = object.__new__(Request)
        request.__dict__.update(self.__dict__)
        BaseHTTPRequestHandler.handle_one_request(request)
        self.close_connection = request.close_connection

    def do_GET(self):
        parts = urlsplit(self.path)
        self.query = dict(parse_qsl(parts.query))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.host = self.connection.getsockname()[0]
        self.time = time.monotonic()
        self.server.requests.append(self)
        self.server.routes.get(parts.path, self.server.default)(self)

    do_POST = do_GET

    def log_message(self, *args):
        pass


@cache
def _authority():
    return trustme.CA()


class Web:
    """Listens on one port of 127.0.0.1 to 127.0.0.`hosts`. Paths without a route go to `default`."""

    def __init__(self, hosts=1, tls=False):
        self.routes = {}
        self.default = reply("no such page", "text/plain", 404)
        self.requests = []
        self.connections = Counter()  # accepted so far, by host
        self.closed = threading.Event()
        self._open = set()
        self._addresses = [f"127.0.0.{n}" for n in range(1, hosts + 1)]
        self._listeners = self._listen()
        self.port = self._listeners[0].getsockname()[1]
        self._folder = tempfile.TemporaryDirectory()
        self._tls = self._certify() if tls else None
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def add(self, path, route):
        """Serves a function of the Request, or a body as HTML, at `path`; returns its URL."""
        self.routes[path] = route if callable(route) else reply(route)
        return self.url(path)

    def url(self, path="/", host=1):
        return f"{'https' if self._tls else 'http'}://127.0.0.{host}:{self.port}{path}"

    def asked(self, path):
        """The requests for one path, whatever their query."""
        return [request for request in self.requests if urlsplit(request.path).path == path]

    @property
    def open_connections(self):
        return len(self._open)

    def close(self):
        self.closed.set()
        self._acceptor.join()
        for connection in list(self._open):
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
        for listener in self._listeners:
            listener.close()
        self._folder.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def _listen(self):
        while True:  # a port that is free on the first address may be taken on another
            listeners = [socket.create_server((self._addresses[0], 0), backlog=512)]
            port = listeners[0].getsockname()[1]
            try:
                for address in self._addresses[1:]:
                    listeners.append(socket.create_server((address, port), backlog=512))
            except OSError:
                for listener in listeners:
                    listener.close()
                if not _can_listen_on(address):
                    pytest.skip(f"this system has no loopback address {address}")
            else:
                return listeners

    def _certify(self):
        self.ca_file = Path(self._folder.name) / "ca.pem"
        _authority().cert_pem.write_to_path(self.ca_file)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        _authority().issue_cert("localhost", *self._addresses).configure_cert(context)
        return context

    def _accept(self):
        with selectors.DefaultSelector() as selector:
            for listener in self._listeners:
                selector.register(listener, selectors.EVENT_READ)
            while not self.closed.is_set():
                for key, _ in selector.select(0.02):
                    connection, client = key.fileobj.accept()
                    self.connections[connection.getsockname()[0]] += 1
                    threading.Thread(target=self._serve, args=(connection, client), daemon=True).start()

    def _serve(self, connection, client):
        with suppress(OSError):  # clients are meant to give up on some pages
            if self._tls:
                connection = self._tls.wrap_socket(connection, server_side=True)
            self._open.add(connection)
            Request(connection, client, self)
        self._open.discard(connection)
        connection.close()


def _can_listen_on(address):
    try:
        socket.create_server((address, 0)).close()
    except OSError:
        return False
    return True
