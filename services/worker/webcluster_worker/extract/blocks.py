"""Small questions about a page's elements."""

from collections.abc import Iterator
from itertools import count, islice

from resiliparse.parse.html import DocumentNode, ElementNode

CONTROLS = "a[href], button"
SENTENCE_ENDS = tuple('.!?。！？"”')

_MAX_CLIMB = 5
_MAX_LINKED_LENGTH = 10_000


def select(parent: DocumentNode | ElementNode, selectors: str) -> list[ElementNode]:
    # Iterating over the collection itself takes quadratic time.
    return parent.query_selector_all(selectors).values()


def ancestors(element: ElementNode, most: int | None = _MAX_CLIMB) -> Iterator[ElementNode]:
    for _ in islice(count(), most):
        if not (parent := element.parent_element):
            return
        yield (element := parent)


def unlinked_text(block: ElementNode) -> str:
    text = block.text or ""
    if len(text) <= _MAX_LINKED_LENGTH:  # a longer one would take quadratic time
        for link in select(block, CONTROLS):
            text = text.replace(link.text or "", "", 1)
    return " ".join(text.split())


def text_of(element: ElementNode) -> str:
    return " ".join((element.text or "").split())
