"""One URL on its way to an outcome, and what a single request can come to."""

from dataclasses import dataclass, field
from http.cookiejar import CookieJar
from math import inf

from webcluster_worker.fetch.outcomes import Unread
from webcluster_worker.network.deadline import Deadline
from webcluster_worker.network.errors import NetworkError
from webcluster_worker.network.target import Target

MAX_REDIRECTS = 20  # as in browsers


@dataclass(eq=False, repr=False)
class Visit:
    """Made when the URL's turn first comes. Its cookies are its own, so no URL affects another."""

    url: str  # as given
    target: Target
    deadline: Deadline
    validator: str | None = None  # the one to send, and after a body the one that it came with
    cookies: CookieJar = field(default_factory=CookieJar)
    fresh_for: float = inf  # the least over the responses so far
    links_on_the_way: list[str] = field(default_factory=list)  # a frameset's, whose menu a crawl needs
    redirects: int = 0
    refusals: int = 0
    retried: bool = False

    def leads_away(self, location: str) -> bool:
        """Whether it names another page; a refresh may only reload this one, or open an app."""
        try:
            return self.target.follow(location).url != self.target.url
        except NetworkError:
            return False

    def follow(self, location: str) -> Unread | None:
        """Moves on to where a redirect points, or says why it can't."""
        self.redirects += 1
        if self.redirects > MAX_REDIRECTS:
            return Unread("redirect", f"The page redirects in a loop, or more than {MAX_REDIRECTS} times.")
        try:
            self.target = self.target.follow(location)
        except NetworkError:
            return Unread("redirect", "The page redirects to something that is not an http or https URL.")
        return None


@dataclass(frozen=True)
class Redirect:
    location: str


@dataclass(frozen=True)
class Throttled:
    """The site is rate-limiting us or is overloaded."""

    outcome: Unread  # if asking again does not help
    retry_after: float | None

    @property
    def is_explicit(self) -> bool:
        """It speaks for the whole site; a bare 503 may be the fault of one page."""
        return self.retry_after is not None or self.outcome.kind == "rate_limited"
