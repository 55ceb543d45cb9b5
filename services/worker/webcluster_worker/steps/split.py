"""Cuts a large job into pieces of a fixed size, which any number of workers can read at once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

from webcluster.store.database import Record, batches
from webcluster.urls import site_of

PIECE_SIZE = 200


def split(unready: Sequence[Record]) -> list[Sequence[int]]:
    """Positions by piece. Hosts take turns, so that the first pieces keep them all busy."""
    by_page: dict[bytes, list[int]] = defaultdict(list)  # so that a URL listed twice is fetched once
    seen: Counter[str] = Counter()
    turns: dict[bytes, int] = {}
    for document in unready:
        if document.page_key:
            by_page[document.page_key].append(document.position)
            seen[host := site_of(document.url)] += 1
            turns.setdefault(document.page_key, seen[host])
    pages = [by_page[key] for key in sorted(turns, key=turns.__getitem__)]
    at_hand = [document.position for document in unready if not document.page_key]
    return [*(list(chain(*batch)) for batch in batches(pages, PIECE_SIZE)), *batches(at_hand, PIECE_SIZE)]
