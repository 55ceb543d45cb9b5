"""Removes "More stories" lists, by which a site's pages would all seem to share their subjects."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from webcluster.engine.text.sites import title_parts
from webcluster.engine.types import Document

_START = 12  # characters by which a headline is looked up; a shorter one could begin any line
_HEADLINES_A_START = 8  # bounds the time where countless titles begin alike
_FEWEST_TEASERS = 2


def without_teasers(documents: Sequence[Document]) -> list[Document]:
    """A teaser is a line that begins with the headline of another document in the list."""
    if not any(document.text.count("\n") >= _FEWEST_TEASERS for document in documents):
        return list(documents)
    own = [max(title_parts(document.title), key=len) for document in documents]
    headlines: defaultdict[str, list[str]] = defaultdict(list)
    for headline in dict.fromkeys(own):
        if len(headline) >= _START and len(alike := headlines[headline[:_START]]) < _HEADLINES_A_START:
            alike.append(headline)
    return [
        _without(document, headline, headlines) for document, headline in zip(documents, own, strict=True)
    ]


def _without(document: Document, own: str, headlines: Mapping[str, list[str]]) -> Document:
    kept, teased, after_teaser = [], set(), False
    for line in document.text.split("\n"):
        others = [
            other for other in headlines.get(line[:_START], ()) if line.startswith(other) and other not in own
        ]
        teased.update(others)
        is_blurb = after_teaser and line.endswith(("…", "..."))
        if not (others or is_blurb):
            kept.append(line)
        after_teaser = bool(others)
    return replace(document, text="\n".join(kept)) if len(teased) >= _FEWEST_TEASERS else document
