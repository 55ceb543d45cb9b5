"""What reading a URL can come to."""

from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class WebPage:
    """Plain, storable text within the stated limits; `text` has one line for each block."""

    title: str
    description: str
    text: str
    fresh_for: float = 0.0  # seconds for which one owner may reuse it
    validator: str | None = None  # to be given back when the page is read again


@dataclass(frozen=True)
class NotModified:
    """The page is as it was when it got the validator that was sent."""

    fresh_for: float


@dataclass(frozen=True)
class Unread:
    kind: str  # one of the few that docs/fetching.md lists, for metrics
    reason: str  # a sentence for the user, the same for the same cause
    status: int | None = None  # of an HTTP error

    @property
    def may_pass(self) -> bool:
        """The site is in trouble or keeps us out for now; nothing says that the page has gone."""
        return self.kind in _PASSING or (self.status or 0) >= 500


FetchOutcome = WebPage | NotModified | Unread


@dataclass(frozen=True)
class Links:
    """What a response tells a crawl."""

    urls: list[str] = field(default_factory=list)  # absolute, and without those marked nofollow
    listing: str | None = None  # "sitemap", "sitemap_index" or "feed", if it is one and no page
    canonical: str | None = None
    noindex: bool = False


@dataclass(frozen=True)
class Parsed:
    content: WebPage | Unread
    forward: str | None = None  # where a meta refresh or a frame sends a browser
    links: Links = field(default_factory=Links)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        content = (WebPage if "text" in fields["content"] else Unread)(**fields["content"])
        return cls(content, fields["forward"], Links(**fields["links"]))


@dataclass(frozen=True)
class Fetched:
    url: str  # as given
    outcome: FetchOutcome
    final_url: str  # after redirects
    links: Links = field(default_factory=Links)


MAX_BODY_BYTES = 32 * 2**20
TOO_LARGE = Unread("too_large", f"The page is larger than {MAX_BODY_BYTES >> 20} MiB.")
INTERNAL_ERROR = Unread("internal", "The page could not be read because of an error in this service.")
SITEMAP = Unread("sitemap", "It is a sitemap, not a page. Give it as a site to read the pages in it.")
NOT_FOLLOWED = Unread("redirect", "The page redirects to an address outside the site.")
_PASSING = {"bot_wall", "connection", "deadline", "dns", "internal", "rate_limited", "timeout", "tls"}
