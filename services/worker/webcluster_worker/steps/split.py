"""Cuts a large job into pieces of a fixed size, which any number of workers can read at once."""

from collections import Counter
from collections.abc import Sequence

from webcluster.store.database import Record, batches
from webcluster.urls import site_of

PIECE_SIZE = 200


def split(unready: Sequence[Record]) -> list[Sequence[int]]:
    """Positions by piece. Hosts take turns, so that the first pieces keep them all busy."""
    seen: Counter[str] = Counter()
    turns = {}
    for document in unready:
        if document.page_key:
            seen[host := site_of(document.url)] += 1
            turns[document.position] = seen[host]
    to_fetch = sorted(turns, key=turns.__getitem__)
    at_hand = [document.position for document in unready if not document.page_key]
    return [*batches(to_fetch, PIECE_SIZE), *batches(at_hand, PIECE_SIZE)]
