"""The URLs that a crawl has found, in the order in which it takes them.

It makes no request and depends on no clock, so recording a crawl's log again restores it. A crawl from a
page goes through three phases: that page, the site's sitemaps, and then the pages that either leads to.
"""

from collections import deque
from collections.abc import Sequence
from enum import Enum, auto

from webcluster.urls import host_of, registered_name, resolve
from webcluster_worker.crawl.addresses import Address, Scope, addresses
from webcluster_worker.crawl.log import LogEntry
from webcluster_worker.crawl.traps import Lead, Suspects, lead_to

_MAX_SURVEYED_SITEMAPS = 50
_SITEMAPS_AT_ONCE = 6
# Duplicates, redirects and files that are no pages don't count towards the limit, but are bounded by it.
_REQUESTS_PER_PAGE, _SPARE_REQUESTS = 5, 200
_MOST_WAITING = 200_000
_AGAIN = "#again"  # is not sent, and gives a second fetch its own place in the log


class _Phase(Enum):
    START = auto()
    SURVEY = auto()
    LINKS = auto()
    LISTED = auto()


class Frontier:
    """`may_follow` is called by the fetching threads; everything else by one thread."""

    def __init__(self, url: str, limit: int, sitemaps: Sequence[str] = ()) -> None:
        """With `sitemaps`, it takes their pages and `url` is not fetched."""
        self.limit = limit
        self.pages = 0
        self.forbidden = 0
        self.lost_sitemaps: list[LogEntry] = []  # of those that were given, or listed in an index that was
        self.start: LogEntry | None = None
        self.unlisted: dict[str, Address] = {}  # by key, the pages in scope that the sitemaps leave out
        self._phase = _Phase.LISTED if sitemaps else _Phase.START
        self._scope: Scope | None = None  # None where a sitemap or a feed was given
        self._fetched_as: dict[str, str] = {}  # by key, the URL that is or was fetched for it
        self._leads: dict[str, Lead] = {}  # found and not yet recorded
        self._waiting: deque[str] = deque()
        self._suspects = Suspects()
        self._sitemaps: dict[str, None] = {}  # likewise, in order
        self._under_way: dict[str, bool] = {}  # says whether it is a suspect
        self._taken_keys: set[str] = set()
        self._deferred: dict[str, str] = {}  # by an unread canonical page's URL, a page that deferred to it
        self._checksums: set[int] = set()
        self._seen_links: set[str] = set()
        self._requests = self._sitemaps_found = 0
        self._add_sitemaps(list(sitemaps))
        for address in [] if sitemaps else addresses([url]):
            self._add(address, Lead())

    @property
    def found(self) -> int:
        return min(self.limit, self.pages + len(self._leads))

    @property
    def is_cut_short(self) -> bool:
        """Whether URLs remain, besides those of traps."""
        return bool(self._sitemaps) or not all(map(self._suspects.is_trap, self._leads.values()))

    @property
    def traps(self) -> list[str]:
        """One URL of each pattern that was given up."""
        traps = {lead.pattern: url for url, lead in self._leads.items() if self._suspects.is_trap(lead)}
        return list(traps.values())

    @property
    def dead_end(self) -> Scope | None:
        """The folder, if the first page was all that could be found in it."""
        return self._scope if self.pages == len(self._taken_keys) == 1 and not self._leads else None

    def pass_over(self, urls: list[str]) -> None:
        """For the pages that the job has already."""
        for address in addresses(urls):
            self._fetched_as.setdefault(address.key, address.url)
            self._taken_keys.add(address.key)

    def take(self, most: int) -> list[str]:
        """The URLs to fetch now. Each is to be recorded."""
        urls: list[str] = []
        while len(urls) < most and self._has_room() and (url := self._next()):
            self._under_way[url] = url in self._leads and self._leads[url].is_suspect
            urls.append(url)
        return urls

    def may_follow(self, url: str, location: str) -> bool:
        """A redirect is followed if it stays in scope and leads to a page that no other URL stands for."""
        address = Address.parse(location)
        if self._phase is _Phase.START or url in self._sitemaps:
            return True
        return (
            address is not None
            and self._wants(address)
            and self._fetched_as.setdefault(address.key, url) == url
        )

    def record(self, entry: LogEntry) -> bool:
        """Takes in what a URL came to, and says whether it is to be one of the documents."""
        self._requests += 1
        self._under_way.pop(entry.url, None)
        lead = self._leads.pop(entry.url, Lead())
        self.start = self.start or entry
        is_page = False
        is_nested = self._phase is _Phase.LISTED and entry.links.listing in ("sitemap", "sitemap_index")
        if entry.url in self._sitemaps or is_nested or (self._phase is _Phase.START and entry.links.listing):
            self._open_listing(entry)
        elif self._phase is _Phase.START:
            is_page = self._start_from(entry)
        else:
            is_page = self._record_page(entry, lead)
            is_page &= not self._refetches_deferred(entry)
        if self._phase is _Phase.SURVEY and not self._sitemaps:
            self._end_survey()
        self.pages += is_page
        if not self._leads and len(self.unlisted) > self.pages:  # the sitemaps covered less than it seemed
            self._phase = _Phase.LINKS
            for address in self.unlisted.values():
                self._add(address, Lead())
            self.unlisted, self._seen_links = {}, set()
        return is_page

    def _has_room(self) -> bool:
        may_ask = self._requests + len(self._under_way) < _REQUESTS_PER_PAGE * self.limit + _SPARE_REQUESTS
        return may_ask and (self._phase is _Phase.SURVEY or self.pages + len(self._under_way) < self.limit)

    def _next(self) -> str | None:
        if self._phase is _Phase.SURVEY or self.found < self.limit:
            for url, _ in zip(self._sitemaps, range(_SITEMAPS_AT_ONCE), strict=False):
                if url not in self._under_way:
                    return url
        if self._phase is _Phase.SURVEY:
            return None
        while self._waiting:
            if (url := self._waiting.popleft()) in self._leads:
                return url
        return self._suspects.pop(self._leads) if all(self._under_way.values()) else None

    def _wants(self, address: Address) -> bool:
        return self._scope is None or address in self._scope

    def _add(self, address: Address, lead: Lead) -> bool:
        url = address.url
        if address.key in self._fetched_as or len(self._leads) >= _MOST_WAITING >> lead.is_suspect:
            return False
        self._fetched_as[address.key], self._leads[url] = url, lead
        if lead.is_suspect:
            self._suspects.add(url, lead)
        else:
            self._waiting.append(url)
        return True

    def _add_sitemaps(self, urls: list[str]) -> None:
        for address in addresses(urls):
            if address.key not in self._fetched_as:
                self._sitemaps_found += 1
                if self._phase is not _Phase.SURVEY or self._sitemaps_found <= _MAX_SURVEYED_SITEMAPS:
                    self._fetched_as[address.key] = address.url
                    self._sitemaps[address.url] = None

    def _open_listing(self, entry: LogEntry) -> None:
        self._sitemaps.pop(entry.url, None)
        if self._phase is _Phase.START:
            self._phase = _Phase.LISTED
        if entry.links.listing == "sitemap_index":
            self._add_sitemaps(entry.links.urls)
        elif entry.links.listing:
            listed = addresses(entry.links.urls)
            if entry.links.listing == "sitemap" and not self._scope:
                # A sitemap speaks for its own host, unless it is kept on another, such as a CDN's.
                own = {address.site for address in addresses([entry.final_url])}
                listed = [address for address in listed if address.site in own] or listed
            if entry.links.listing == "sitemap":  # an index is often written as a plain sitemap
                self._add_sitemaps([address.url for address in listed if address.is_named_sitemap])
            for address in listed:
                if self._wants(address) and address.may_be_page:
                    self._add(address, Lead())
        elif not self._scope:
            self.lost_sitemaps.append(entry)

    def _start_from(self, entry: LogEntry) -> bool:
        self._phase = _Phase.LISTED
        if leaves_site(entry):
            return False
        given, final = addresses([entry.url, entry.final_url])
        links = addresses(entry.links.urls)
        self._scope = Scope.around(given, [final, *links])
        if final not in self._scope:
            self._scope = Scope.around(final, links)
        is_page = self._record_page(entry, Lead())
        self._phase = _Phase.SURVEY
        usual = (resolve(final.url, f"{folder}sitemap.xml") for folder in (self._scope.folder, "/"))
        named = [resolve(final.url, sitemap) for sitemap in entry.sitemaps]
        self._add_sitemaps(list(filter(None, [next(usual), *(named or usual)])))
        return is_page and entry.state == "read"  # a folder need not have a page of its own

    def _end_survey(self) -> None:
        """Sitemaps cover the folder if they list at least half of what its first page links to there."""
        assert self.start
        links = filter(self._wants, addresses(self.start.links.urls))
        keys = {address.key for address in links if address.may_be_page and not address.parts.query}
        keys -= self._taken_keys
        is_covered = 2 * len(keys & self._fetched_as.keys()) >= len(keys)
        was_read_whole = self._sitemaps_found <= _MAX_SURVEYED_SITEMAPS
        self._phase = (
            _Phase.LISTED if len(self._leads) > 1 and is_covered and was_read_whole else _Phase.LINKS
        )
        self._follow_links(self.start, 0)

    def _record_page(self, entry: LogEntry, lead: Lead) -> bool:
        is_repeat = self._suspects.is_repeat(entry.sketch)
        repeats_above = lead.repeats_above + 1 if is_repeat else 0
        leads_on = self.start is not entry and self._follow_links(entry, repeats_above)
        self._suspects.note_page(lead, was_useful=leads_on or not is_repeat)
        address = Address.parse(entry.final_url)
        self.forbidden += entry.state == "forbidden" or entry.links.noindex
        if not address or entry.state in ("forbidden", "no page"):
            return False
        self.unlisted.pop(address.key, None)  # a listed URL led to it
        if (alias := self._fetched_as.setdefault(address.key, entry.url)) not in self._under_way:
            self._leads.pop(alias, None)  # when the log is recorded again, no redirect has claimed it
        if (
            entry.links.noindex
            or entry.links.listing
            or self._defers_to_canonical(entry, address, lead, is_repeat)
        ):
            return False
        is_copy = lead.is_suspect and entry.checksum in self._checksums
        if is_copy or address.key in self._taken_keys or (is_repeat and self._suspects.is_trap(lead)):
            return False
        self._taken_keys.add(address.key)
        if entry.checksum:
            self._checksums.add(entry.checksum)
        return True

    def _follow_links(self, entry: LogEntry, repeats_above: int) -> bool:
        """Says whether any was new and did not look generated."""
        new: dict[str, Address] = {}
        for link in entry.links.urls if self._scope and not entry.links.listing else []:
            if link not in self._seen_links and (address := Address.parse(link)) and self._wants(address):
                self._seen_links.add(link)
                if address.may_be_page and address.key not in self._fetched_as:
                    new.setdefault(address.key, address)
        if self._phase is not _Phase.LINKS:
            if len(self.unlisted) < _MOST_WAITING:
                self.unlisted |= {key: a for key, a in new.items() if not lead_to(a, 0).is_generated}
            return False
        leads_on = False
        for address in new.values():
            lead = lead_to(
                address, repeats_above, only_link_of=Address.parse(entry.url) if len(new) == 1 else None
            )
            leads_on |= self._add(address, lead) and not lead.is_generated
        return leads_on

    def _defers_to_canonical(self, entry: LogEntry, address: Address, lead: Lead, is_repeat: bool) -> bool:
        """If so, the canonical page is read in its place."""
        canonical = Address.parse(entry.links.canonical or "")
        if not canonical or canonical.key == address.key or entry.url.endswith(_AGAIN):
            return False
        if not self._wants(canonical) or canonical.site != address.site:
            return False
        # Some sites declare their home page the canonical form of every page.
        home = f"{canonical.site}{self._scope.folder if self._scope else '/'}"
        if not is_repeat and canonical.key == f"{home[:-1]}?" and canonical.parts.path != address.parts.path:
            return False
        self._add(canonical, Lead(repeats_above=lead.repeats_above))
        if (awaited := self._fetched_as.get(canonical.key, "")) in self._leads:
            self._deferred.setdefault(awaited, address.url)
        return awaited in self._leads or canonical.key in self._taken_keys

    def _refetches_deferred(self, entry: LogEntry) -> bool:
        """A canonical link may be broken, or redirect back. The page that deferred is then fetched again."""
        deferred = self._deferred.pop(entry.url, None)
        if not deferred or (entry.state == "read" and not entry.links.noindex):
            return False
        self._leads[deferred + _AGAIN] = Lead()
        self._waiting.append(deferred + _AGAIN)
        return True


def leaves_site(start: LogEntry) -> bool:
    """Whether the first page redirects to another's site, such as a login service."""
    given, final = host_of(start.url), host_of(start.final_url)
    return not start.links.listing and (registered_name(given) or given) != (registered_name(final) or final)
