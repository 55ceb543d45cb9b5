"""The part of a document that the sentence encoder reads."""

from collections import Counter

from webcluster.engine.text.sites import without_site_names
from webcluster.engine.types import Document
from webcluster.urls import host_of

# In characters. Encoding is most of a job's cost, and a page's words say the rest.
_SNIPPET_LENGTH = 320
_PAGE_LEAD_LENGTH = 240
_TEMPLATE_SHARE = 0.2  # of a passage; for less, encoding it again is not worth the time


def own_passage(document: Document) -> str:
    """Depends on this document alone, so that it can be encoded before the others arrive."""
    return _excerpt(without_site_names([document], [host_of(document.url or "")], None)[0])


def passage_in_list(original: Document, cleaned: Document) -> str:
    """The document's own passage, unless the other documents show that much of it is a site's template."""
    own, clean = own_passage(original), _excerpt(cleaned)
    if own == clean:
        return own
    # Against more than the clean passage, which may be cut at another place.
    kept = f"{cleaned.title} {cleaned.text[: 2 * _SNIPPET_LENGTH]}"
    template = Counter(own.split()) - Counter(kept.split())
    return clean if template.total() > _TEMPLATE_SHARE * len(own.split()) else own


def _excerpt(document: Document) -> str:
    length = _PAGE_LEAD_LENGTH if len(document.text) > 2 * _SNIPPET_LENGTH else _SNIPPET_LENGTH
    return " ".join(f"{document.title[: length // 2]} {document.text[: 2 * length]}".split())[:length]
