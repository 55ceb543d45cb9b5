"""Limits on what one file or reply may hold, so that reading it takes bounded time and memory."""

from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from webcluster.inputs.entries import TooManyDocuments
from webcluster.limits import MAX_DOCUMENTS

# Lines, cells or JSON values. A few bytes of input make one, and Python spends about 70 on it.
MAX_VALUES = 5_000_000
MAX_COLUMNS = 1_000
MAX_UNPACKED_MB = 256

T = TypeVar("T")


def require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise TooManyDocuments(f"There are more than {limit:,} {what}. Split the list, or leave some out.")


def up_to_limit(documents: Iterable[T]) -> list[T]:
    """All of them, or a refusal as soon as there is one too many."""
    taken = list(islice(documents, MAX_DOCUMENTS + 1))
    require_at_most(MAX_DOCUMENTS, len(taken), "documents")
    return taken
