"""robots.txt, by RFC 9309."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from protego import Protego

from webcluster.settings import Settings
from webcluster_worker.network.client import Client
from webcluster_worker.network.deadline import Deadline
from webcluster_worker.network.errors import NetworkError
from webcluster_worker.network.target import Origin, Target
from webcluster_worker.reading.fetching import redirect_location
from webcluster_worker.reading.outcomes import Unread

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
    rules: Protego | Unread | None = None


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

    def permit(self, client: Client, target: Target) -> float | Unread:
        """The seconds to leave between requests if the page may be read, or else why not."""
        with self._lock:
            entry = self._entries.setdefault(target.origin, _Entry())
            self._entries.move_to_end(target.origin)
        with entry.fetching:
            if entry.rules is None:
                text = self._fetch(client, target)
                entry.rules = Protego.parse(text) if isinstance(text, str) else text
                self._remember(target.origin, len(text) if isinstance(text, str) else 0)
        if isinstance(entry.rules, Unread):
            return entry.rules
        if not entry.rules.can_fetch(target.url, self._agent):
            return _DISALLOWED
        return min(entry.rules.crawl_delay(self._agent) or 0.0, MAX_CRAWL_DELAY_SECONDS)

    def abandon(self) -> None:
        with self._lock:
            self._abandoned = True
            for deadline in self._deadlines:
                deadline.cut()

    def _remember(self, origin: Origin, size: int) -> None:
        with self._lock:
            if origin in self._entries and origin not in self._sizes:
                self._sizes[origin] = size + _BYTES_PER_ENTRY
                self._remembered += self._sizes[origin]
            while self._remembered > _MAX_REMEMBERED_BYTES:
                self._remembered -= self._sizes.pop(self._entries.popitem(last=False)[0], 0)

    def _fetch(self, client: Client, page: Target) -> str | Unread:
        deadline = Deadline(0 if self._abandoned else self._settings.url_timeout)
        with self._lock:
            self._deadlines.add(deadline)
        try:
            return _download(client, page.follow("/robots.txt"), deadline)
        except NetworkError as error:
            return Unread(error.kind, str(error))
        finally:
            with self._lock:
                self._deadlines.discard(deadline)


def _download(client: Client, target: Target, deadline: Deadline) -> str | Unread:
    for _ in range(_MAX_REDIRECTS + 1):
        with client.exchange(target, {}, deadline) as response:
            if location := redirect_location(response):
                target = target.follow(location)
            elif response.status_code == 429 or response.status_code >= 500:
                return _UNAVAILABLE
            elif response.status_code >= 300:
                break
            else:
                content: bytes = response.raw.read(_MAX_FILE_BYTES, decode_content=True)
                deadline.remaining()
                return content.decode("utf-8-sig", "replace")
    return ""
