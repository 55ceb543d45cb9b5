"""What reading a URL can come to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Page:
    """Plain, storable text within the stated limits; `text` has one line for each block."""

    title: str
    description: str
    text: str
    fresh_for: float = 0.0  # seconds for which one owner may reuse it


@dataclass(frozen=True)
class Unread:
    kind: str  # one of the few that docs/fetching.md lists, for metrics
    reason: str  # a sentence for the user, the same for the same cause


@dataclass(frozen=True)
class Forward:
    """A page that sends a browser on, by a meta refresh or a frame."""

    location: str
    otherwise: Page | Unread  # what it holds itself, in case it only points to itself


Outcome = Page | Unread
Parsed = Page | Unread | Forward

MAX_BODY_BYTES = 32 * 2**20
TOO_LARGE = Unread("too_large", f"The page is larger than {MAX_BODY_BYTES >> 20} MiB.")
INTERNAL_ERROR = Unread("internal", "The page could not be read because of an error in this service.")
