"""robots.txt, by RFC 9309."""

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
from webcluster_worker.fetch.visits import Refusal
from webcluster_worker.network.client import Client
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


@dataclass
class _Entry:
    fetching: threading.Lock = field(default_factory=threading.Lock)
    rules: Protego | Refusal | Unread = _UNAVAILABLE
    valid_until: float = -inf


class Robots:
    """The rules of the origins that one reading meets, each fetched when first needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._agent = settings.user_agent.partition("/")[0]
        self._lock = threading.Lock()
        self._entries: OrderedDict[Origin, _Entry] = OrderedDict()
        self._sizes: dict[Origin, int] = {}
        self._remembered = 0
        self._deadlines: set[Deadline] = set()
        self._abandoned = False

    def permit(self, client: Client, target: Target) -> float | Refusal | Unread:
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
        if not rules.can_fetch(target.url, self._agent):
            return _DISALLOWED
        return min(float(rules.crawl_delay(self._agent) or 0), MAX_CRAWL_DELAY_SECONDS)

    def abandon(self) -> None:
        with self._lock:
            self._abandoned = True
            for deadline in self._deadlines:
                deadline.cut()

    def _fill(self, entry: _Entry, client: Client, target: Target) -> None:
        answer = self._fetch(client, target)
        entry.rules = Protego.parse(answer) if isinstance(answer, str) else answer
        if isinstance(answer, Refusal):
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

    def _fetch(self, client: Client, page: Target) -> str | Refusal | Unread:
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


def _download(client: Client, target: Target, deadline: Deadline) -> str | Refusal | Unread:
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
