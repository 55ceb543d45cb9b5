"""Keeps calendars, endless parameters and other generated pages from using up a crawl.

A page is a repeat if it has hardly any wording that earlier pages lacked. Links that look generated, and
the links of repeats, are suspects. They wait until nothing else does, and then their patterns take turns.
"""

import re
from collections import Counter, OrderedDict, deque
from collections.abc import Container
from dataclasses import dataclass

from webcluster_worker.crawl.addresses import Address

_LEAST_NEW_TRIGRAMS = 6  # of a sketch; another month's name brings three
# A generated pattern is given up after this many repeats in a row, and any chain of repeats at this length.
_MAX_REPEATS = 10
_MAX_CHAIN = 50

_ENDS_IN_DATE = re.compile(r"\b\d{4}[-/]\d\d?(?:[-/]\d\d?)?(?:\.[a-z]+|/)?$")
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True, slots=True)
class Lead:
    """How a URL was found."""

    pattern: str = ""
    is_generated: bool = False
    may_be_endless: bool = False
    repeats_above: int = 0  # the unbroken chain of repeats that led to it

    @property
    def is_suspect(self) -> bool:
        return self.is_generated or self.repeats_above > 0


def lead_to(address: Address, repeats_above: int, only_link_of: Address | None = None) -> Lead:
    """`only_link_of` is the page that links to it, if that page leads to nothing else that is new."""
    path, query = address.parts.path, address.parts.query
    segments = Counter("#" if _NUMBER.search(segment) else segment for segment in path.split("/") if segment)
    is_loop = any(count > 2 for segment, count in segments.items() if segment != "#")
    is_date = _ENDS_IN_DATE.search(path) is not None
    # /week/7 repeats other pages, and leads only to /week/8.
    is_count = repeats_above > 0 and only_link_of is not None and _differ_in_numbers(address, only_link_of)
    is_generated = bool(query) or is_date or is_loop or is_count
    names = sorted({_NUMBER.sub("", pair.partition("=")[0]) for pair in query[1:].split("&")})
    pattern = f"{'/'.join(segments)}?{'&'.join(names[:2])}"
    return Lead(pattern, is_generated, is_date or (is_generated and repeats_above > 0), repeats_above)


def _differ_in_numbers(one: Address, other: Address) -> bool:
    return _NUMBER.sub("#", one.key) == _NUMBER.sub("#", other.key)


class Suspects:
    def __init__(self) -> None:
        self._waiting: OrderedDict[tuple[str, bool], deque[str]] = OrderedDict()
        self._repeats_in_a_row: Counter[str] = Counter()
        self._trigrams: set[int] = set()

    def is_repeat(self, sketch: list[int]) -> bool:
        """Also remembers the wording."""
        known = len(self._trigrams)
        self._trigrams.update(sketch)
        return len(self._trigrams) - known < _LEAST_NEW_TRIGRAMS

    def note_page(self, lead: Lead, *, was_useful: bool) -> None:
        if was_useful:
            self._repeats_in_a_row.pop(lead.pattern, None)
        elif lead.may_be_endless:
            self._repeats_in_a_row[lead.pattern] += 1

    def is_trap(self, lead: Lead) -> bool:
        is_exhausted = lead.may_be_endless and self._repeats_in_a_row[lead.pattern] > _MAX_REPEATS
        return is_exhausted or lead.repeats_above > _MAX_CHAIN

    def add(self, url: str, lead: Lead) -> None:
        if lead.repeats_above <= _MAX_CHAIN:
            self._waiting.setdefault((lead.pattern, lead.may_be_endless), deque()).append(url)

    def pop(self, wanted: Container[str]) -> str | None:
        """A pattern that was given up keeps its URLs, since a page under way may yet show new wording."""
        while turn := next(filter(self._is_open, self._waiting), None):
            urls = self._waiting.pop(turn)
            url = urls.popleft()
            if urls:
                self._waiting[turn] = urls
            if url in wanted:
                return url
        return None

    def _is_open(self, turn: tuple[str, bool]) -> bool:
        pattern, may_be_endless = turn
        return not self.is_trap(Lead(pattern, may_be_endless=may_be_endless))
