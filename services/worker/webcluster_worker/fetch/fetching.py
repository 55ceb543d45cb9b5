"""Makes one request for a page, and says what came of it."""

from collections.abc import Callable, Iterator
from http import HTTPStatus
from urllib.parse import quote

from requests import Response
from urllib3.exceptions import HTTPError
from urllib3.util import make_headers

from webcluster_worker.fetch import caching
from webcluster_worker.fetch.bodies import Body
from webcluster_worker.fetch.formats import (
    GZIP_MAGIC,
    NOT_A_PAGE,
    SNIFFED_BYTES,
    Format,
    parse_refresh,
    sniff,
)
from webcluster_worker.fetch.outcomes import MAX_BODY_BYTES, TOO_LARGE, NotModified, Unread
from webcluster_worker.fetch.visits import Redirect, Throttled, Visit
from webcluster_worker.network.client import HttpClient
from webcluster_worker.network.errors import NetworkError
from webcluster_worker.network.header_times import retry_after

_RATE_LIMITED = Unread("rate_limited", "The site is limiting requests (HTTP 429); try again later.")

_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/pdf;q=0.9,text/plain;q=0.8,*/*;q=0.5",
    **make_headers(accept_encoding=True),
}
_REDIRECTS = (301, 302, 303, 307, 308)
_OVERLOADED = (502, 503, 504)
_PHRASES = {status.value: f" ({status.phrase})" for status in HTTPStatus}
_ASCII = bytes(range(128))
_CHUNK_BYTES = 128 * 2**10


def fetch(
    client: HttpClient, visit: Visit, make_room: Callable[[int], None], crawler: str | None
) -> Body | NotModified | Redirect | Throttled | Unread:
    """Raises NetworkError. `make_room` is told the body's size as it grows, and may block.

    `crawler` is our name for robots' rules, if the page's links are wanted.
    """
    url = visit.target.url
    conditions = caching.conditions_for(url, visit.validator)
    with client.exchange(
        visit.target, _HEADERS | conditions, visit.deadline, cookies=visit.cookies
    ) as response:
        status = response.status_code
        if refusal := refusal_in(response):
            return refusal
        location = redirect_location(response) or _refresh_location(response, visit)
        is_unchanged = status == HTTPStatus.NOT_MODIFIED and bool(conditions)
        if location is None and not (200 <= status < 300 or is_unchanged):
            return _http_error(status)
        visit.fresh_for = min(visit.fresh_for, caching.fresh_for(status, response.headers))
        if location is not None:
            return Redirect(location)
        if is_unchanged:
            response.raw.drain_conn()  # so that the connection is kept
            return NotModified(visit.fresh_for)
        body = Body(response.headers.get("Content-Type"), response.headers.get("Content-Encoding", ""))
        if crawler:
            robots_headers = "\n".join(response.raw.headers.getlist("X-Robots-Tag"))
            body.crawl = [url, crawler, robots_headers, response.links.get("canonical", {}).get("url", "")]
        return _download(response, body, visit, make_room)


def refusal_in(response: Response) -> Throttled | None:
    status = response.status_code
    if status != HTTPStatus.TOO_MANY_REQUESTS and status not in _OVERLOADED:
        return None
    outcome = _http_error(status) if status in _OVERLOADED else _RATE_LIMITED
    return Throttled(outcome, retry_after(response.headers))


def redirect_location(response: Response) -> str | None:
    if response.status_code not in _REDIRECTS or "Location" not in response.headers:
        return None
    return _as_sent(response.raw.headers.getlist("Location")[0])


def _refresh_location(response: Response, visit: Visit) -> str | None:
    refresh = parse_refresh(_as_sent(response.headers.get("Refresh", "")))
    return refresh.location if refresh and refresh.is_prompt and visit.leads_away(refresh.location) else None


def _as_sent(location: str) -> str:
    """Headers arrive as Latin-1. Like a browser, send the same bytes back, whatever they encode."""
    return quote(location, safe=_ASCII, encoding="latin-1")


def _http_error(status: int) -> Unread:
    return Unread("http_error", f"The server answered HTTP {status}{_PHRASES.get(status, '')}.", status)


def _download(
    response: Response, body: Body, visit: Visit, make_room: Callable[[int], None]
) -> Body | Unread:
    if (response.raw.length_remaining or 0) > MAX_BODY_BYTES:
        return TOO_LARGE
    try:
        for chunk in _chunks(response, visit):
            body.append(chunk)
            if body.size - len(chunk) < SNIFFED_BYTES <= body.size and _is_surely_no_page(body):
                return NOT_A_PAGE
            if body.size > MAX_BODY_BYTES:
                return TOO_LARGE
            make_room(body.size)
    except NetworkError:
        body.free()  # the traceback would keep it until the next garbage collection
        raise
    return body


def _chunks(response: Response, visit: Visit) -> Iterator[bytes]:
    broke_off = False
    try:
        while not visit.deadline.expired and (
            chunk := response.raw.read1(_CHUNK_BYTES, decode_content=False)
        ):
            yield chunk
    except HTTPError:
        broke_off = True
    visit.deadline.remaining()  # a socket that the deadline has shut looks like the body's end
    if broke_off and not visit.retried:
        raise NetworkError("connection", "The connection broke before the page's end.", transient=True)
    if broke_off:
        visit.fresh_for = 0  # a browser would show what there is, but would not keep it
    visit.validator = None if broke_off else caching.validator_of(visit.target.url, response.headers)


def _is_surely_no_page(body: Body) -> bool:
    """Spares downloading a whole video or archive."""
    if body.content_encoding or body.start.startswith(GZIP_MAGIC):
        return False
    if body.crawl and body.start.lstrip().startswith(b"{"):  # may be a JSON Feed
        return False
    return sniff(bytes(body.start[:SNIFFED_BYTES]), body.content_type) is Format.OTHER
