"""Labels as people type them."""

import unicodedata
from collections.abc import Iterable


def tidy_label(label: str) -> str:
    """The same for spellings that look the same."""
    return " ".join(unicodedata.normalize("NFKC", label).split())


def loose_label(label: str) -> str:
    """The same for spellings that may be a slip (beer, Beer) or may be meant (turkey, Turkey)."""
    return label.casefold().rstrip(".")


def near_twins(labels: Iterable[str | None]) -> tuple[str, str] | None:
    """Two labels that differ only in case or a full stop, if there are any."""
    seen: dict[str, str] = {}
    for label in filter(None, labels):
        if (first := seen.setdefault(loose_label(label), label)) != label:
            return first, label
    return None
