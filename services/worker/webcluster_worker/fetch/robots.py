"""robots.txt, by RFC 9309."""

import re
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass, field
from math import inf

from protego import Protego

from webcluster.settings import Settings
from webcluster_worker.fetch.fetching import redirect_location, refusal_in
from webcluster_worker.fetch.outcomes import Unread
from webcluster_worker.fetch.pace import FIRST_PAUSE_SECONDS
from webcluster_worker.fetch.visits import Throttled
from webcluster_worker.network.client import HttpClient
from webcluster_worker.network.deadline import Deadline
from webcluster_worker.network.errors import NetworkError
from webcluster_worker.network.target import Origin, Target

MAX_CRAWL_DELAY_SECONDS = 10.0
_MAX_FILE_BYTES = 500 * 2**10
_MAX_REDIRECTS = 5
_MAX_REMEMBERED_BYTES = 4 * 2**20
_BYTES_PER_ENTRY = 500

_DISALLOWED = Unread("robots", "The site's robots.txt does not allow reading this page.")
_UNAVAILABLE = Unread("robots", "The site's robots.txt could not be had, which counts as a refusal.")

_COMPATIBLE = re.compile(r"compatible;\s*([\w-]+)")
_COMMENT = re.compile(r"\([^)]*\)")
_BROWSER_PARTS = {"mozilla", "applewebkit", "gecko", "chrome", "firefox", "safari", "version", "mobile"}


def product_token(user_agent: str) -> str:
    """The crawler's own name, in lower case: "acmebot" in "Mozilla/5.0 (compatible; acmebot/1.0)"."""
    user_agent = user_agent.lower()
    products = [product.partition("/")[0] for product in _COMMENT.sub(" ", user_agent).split()]
    own = (
        name
        for name in [*products[:1], *_COMPATIBLE.findall(user_agent), *products]
        if name not in _BROWSER_PARTS
    )
    return next(own, "mozilla")


@dataclass
class _Entry:
    fetching: threading.Lock = field(default_factory=threading.Lock)
    rules: Protego | Throttled | Unread = _UNAVAILABLE
    valid_until: float = -inf


class Robots:
    """The rules of the origins that one reading meets, each fetched when first needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.agent = product_token(settings.user_agent)
        self._lock = threading.Lock()
        self._entries: OrderedDict[Origin, _Entry] = OrderedDict()
        self._sizes: dict[Origin, int] = {}
        self._remembered = 0
        self._deadlines: set[Deadline] = set()
        self._abandoned = False

    def permit(self, client: HttpClient, target: Target) -> float | Throttled | Unread:
        """The seconds to leave between requests if the page may be read, or else why not."""
        with self._lock:
            entry = self._entries.setdefault(target.origin, _Entry())
            self._entries.move_to_end(target.origin)
        with entry.fetching:
            if entry.valid_until <= time.monotonic():
                self._fill(entry, client, target)
            rules = entry.rules
        if not isinstance(rules, Protego):
            return rules
        if not rules.can_fetch(target.url, self.agent):
            return _DISALLOWED
        return min(float(rules.crawl_delay(self.agent) or 0), MAX_CRAWL_DELAY_SECONDS)

    def sitemaps(self, target: Target) -> list[str]:
        """Those that the origin's robots.txt names, if it has been read."""
        with self._lock:
            entry = self._entries.get(target.origin)
        return list(entry.rules.sitemaps) if entry and isinstance(entry.rules, Protego) else []

    def abandon(self) -> None:
        with self._lock:
            self._abandoned = True
            for deadline in self._deadlines:
                deadline.cut()

    def _fill(self, entry: _Entry, client: HttpClient, target: Target) -> None:
        answer = self._fetch(client, target)
        entry.rules = Protego.parse(answer) if isinstance(answer, str) else answer
        if isinstance(answer, Throttled):
            entry.valid_until = time.monotonic() + max(answer.retry_after or 0, FIRST_PAUSE_SECONDS)
        else:
            entry.valid_until = inf
            self._remember(target.origin, len(answer) if isinstance(answer, str) else 0)

    def _remember(self, origin: Origin, size: int) -> None:
        with self._lock:
            if origin in self._entries and origin not in self._sizes:
                self._sizes[origin] = size + _BYTES_PER_ENTRY
                self._remembered += self._sizes[origin]
            while self._remembered > _MAX_REMEMBERED_BYTES:
                self._remembered -= self._sizes.pop(self._entries.popitem(last=False)[0], 0)

    def _fetch(self, client: HttpClient, page: Target) -> str | Throttled | Unread:
        with self._lock:
            deadline = Deadline(0 if self._abandoned else self._settings.url_timeout)
            self._deadlines.add(deadline)
        try:
            return _download(client, page.follow("/robots.txt"), deadline)
        except NetworkError as error:
            return Unread(error.kind, str(error))
        finally:
            with self._lock:
                self._deadlines.discard(deadline)


def _download(client: HttpClient, target: Target, deadline: Deadline) -> str | Throttled | Unread:
    for _ in range(_MAX_REDIRECTS + 1):
        with client.exchange(target, {}, deadline) as response:
            if location := redirect_location(response):
                target = target.follow(location)
            elif (refusal := refusal_in(response)) and refusal.is_explicit:
                return refusal
            elif response.status_code >= 500:
                return _UNAVAILABLE
            elif response.status_code >= 300:
                break
            else:
                content: bytes = response.raw.read(_MAX_FILE_BYTES, decode_content=True)
                deadline.remaining()
                return content.decode("utf-8-sig", "replace")
    return ""
