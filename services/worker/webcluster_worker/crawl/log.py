"""What a crawl keeps of each URL that it has fetched. Its whole state can be rebuilt from these entries."""

import json
import re
import zlib
from dataclasses import dataclass, field
from typing import Literal, Self

from webcluster_worker.crawl.addresses import Address
from webcluster_worker.fetch.outcomes import NOT_FOLLOWED, Links, Unread, WebPage

_SKETCH_SIZE = 32
_SKETCHED_CHARACTERS = 2_500
_WITH_DIGITS = re.compile(r"(?<![a-z])[a-z]*+\d[\da-z]*")
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+")  # Chinese and Japanese by the character

# A page that "failed" is listed with its reason. One that is "forbidden" or "no page" is left out.
State = Literal["read", "failed", "forbidden", "no page"]
_STATES: dict[str, State] = {"robots": "forbidden", "sitemap": "no page", "unsupported": "no page"}


@dataclass(frozen=True)
class LogEntry:
    url: str
    final_url: str
    state: State
    problem: str | None = None
    links: Links = field(default_factory=Links)
    checksum: int = 0  # of the title and text
    sketch: list[int] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)  # from robots.txt, for the first URL only

    @property
    def page_url(self) -> str:
        address = Address.parse(self.final_url)
        return address.url if address else self.url

    @classmethod
    def of(cls, url: str, final_url: str, outcome: WebPage | Unread, links: Links) -> Self:
        if isinstance(outcome, Unread):
            state = "no page" if outcome == NOT_FOLLOWED else _STATES.get(outcome.kind, "failed")
            return cls(url, final_url, state, outcome.reason, links)
        text = f"{outcome.title}\n{outcome.text or outcome.description}"
        checksum = len(text) << 32 | zlib.crc32(text.encode())
        return cls(url, final_url, "read", None, links, checksum, _sketch(text))

    def packed(self) -> bytes:
        return zlib.compress(json.dumps(self, default=vars).encode(), 1)

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        fields = json.loads(zlib.decompress(packed))
        return cls(**fields | {"links": Links(**fields["links"])})


def _sketch(text: str) -> list[int]:
    """A bottom-k sketch of its word trigrams. Numbers are left out: they are all that a trap varies."""
    words = _WORD.findall(_WITH_DIGITS.sub(" ", text[:_SKETCHED_CHARACTERS].lower()))
    trigrams = map(" ".join, zip(words, words[1:], words[2:], strict=False))
    return sorted({zlib.crc32(trigram.encode()) for trigram in trigrams})[:_SKETCH_SIZE]
