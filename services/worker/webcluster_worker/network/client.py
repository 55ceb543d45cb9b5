"""requests' transport on guarded sockets.

There is no Session: it would follow redirects by itself, read their bodies, and take proxies and
.netrc from the environment.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.cookiejar import CookieJar
from typing import Any

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from requests.cookies import extract_cookies_to_jar, get_cookie_header
from requests.structures import CaseInsensitiveDict
from urllib3 import HTTPConnectionPool
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError

from webcluster.settings import Settings
from webcluster_worker.network.deadline import Deadline
from webcluster_worker.network.dialing import dial
from webcluster_worker.network.errors import explain, timed_out
from webcluster_worker.network.heads import LenientResponse
from webcluster_worker.network.target import Origin, Target


class HttpClient(HTTPAdapter):
    """At most one connection, kept open while requests go to the same origin. For one thread."""

    deadline: Deadline  # of the exchange under way

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self._origin: Origin | None = None
        self._pool: _Pool | None = None

    @contextmanager
    def exchange(
        self,
        target: Target,
        headers: Mapping[str, str],
        deadline: Deadline,
        *,
        body: bytes | None = None,
        cookies: CookieJar | None = None,
    ) -> Iterator[Response]:
        """A GET, or with `body` a POST. The response's body is left to be read from its `raw`.

        Whatever goes wrong, there or in the caller's block, is raised as NetworkError.
        """
        request = self._prepare(target, headers, body, cookies)
        with deadline.running():
            try:
                self._connect_to(target.origin, deadline)
                with self.send(request, stream=True) as response:
                    if cookies is not None and "Set-Cookie" in response.headers:
                        extract_cookies_to_jar(cookies, request, response.raw)  # type: ignore[no-untyped-call]
                    yield response
            except (OSError, HTTPError) as error:
                raise timed_out() if deadline.expired else explain(error) from None

    def close(self) -> None:
        if self._pool:
            self._pool.close()
        self._origin = self._pool = None

    def _prepare(
        self, target: Target, headers: Mapping[str, str], body: bytes | None, cookies: CookieJar | None
    ) -> PreparedRequest:
        # Filled in by hand: `prepare` would quote the URL a second time, its own way.
        request = PreparedRequest()
        request.method = "GET" if body is None else "POST"
        request.url = target.url
        request.body = body
        request.headers = CaseInsensitiveDict({"User-Agent": self.settings.user_agent, **headers})
        if body is not None:
            request.headers["Content-Length"] = str(len(body))
        if authorization := target.authorization:
            request.headers["Authorization"] = authorization
        if cookies and (cookie := get_cookie_header(cookies, request)):  # type: ignore[no-untyped-call]
            request.headers["Cookie"] = cookie
        return request

    def _connect_to(self, origin: Origin, deadline: Deadline) -> None:
        if self._pool is None or origin != self._origin:
            self.close()
            self._origin, self._pool = origin, _Pool(origin.host, origin.port, client=self, origin=origin)
        self.deadline = deadline

    # The rest are HTTPAdapter's hooks.

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> HTTPConnectionPool:
        assert self._pool
        return self._pool

    def request_url(self, request: PreparedRequest, proxies: Any) -> str:
        return "/" + str(request.url).split("/", 3)[3]

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """`dial` verifies every certificate, with a context that is loaded once."""

    def build_response(self, req: PreparedRequest, resp: Any) -> Response:
        """Without a cookie jar and a charset for each response, which nothing would read."""
        response = Response()
        response.status_code, response.headers, response.raw = resp.status, resp.headers, resp
        return response


class _Connection(HTTPConnection):
    """Speaks HTTP over whatever socket `dial` makes, TLS included."""

    response_class = LenientResponse

    def __init__(self, *, client: HttpClient, origin: Origin, **options: Any) -> None:
        super().__init__(**options)
        self.default_port = 443 if origin.scheme == "https" else 80  # type: ignore[misc]
        self._client = client
        self._origin = origin

    def connect(self) -> None:
        deadline = self._client.deadline
        try:
            self.sock = dial(self._origin, self._client.settings, deadline)
        except OSError as error:  # urllib3 would ignore a reset here, and read an answer from no socket
            raise timed_out() if deadline.expired else explain(error) from None
        self.sock.settimeout(None)  # from here the deadline alone ends a wait

    def request(self, *args: Any, **kwargs: Any) -> None:
        if self.sock:
            self._client.deadline.watch(self.sock)
        super().request(*args, **kwargs)


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection
