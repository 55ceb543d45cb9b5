"""The passage that the sentence encoder reads for a document.

A snippet is read as it is written. A page is read as its opening followed by the words that its whole text
uses most, which costs about as much as a snippet.
"""

from collections import Counter

import numpy as np

from webcluster.engine.text.abridging import abridged
from webcluster.engine.text.language import detect_language
from webcluster.engine.text.sites import without_site_names
from webcluster.engine.text.stems import fold
from webcluster.engine.text.stop_words import word_roles
from webcluster.engine.text.words import split_words
from webcluster.engine.types import Document
from webcluster.urls import host_of

# In characters. Encoding is most of a job's cost, and grows with the passage.
_SNIPPET_LENGTH = 320
_PAGE_LENGTH = 2 * _SNIPPET_LENGTH  # a longer text is a page
_OPENING_LENGTH = 200
_COUNTED_LENGTH = 6_000  # of a longer page, words are counted in passages from all through it
_KEYWORDS = 20
_TEMPLATE_SHARE = 0.2  # of a passage; for less, encoding it again is not worth the time


def own_passage(document: Document) -> str:
    """Depends on this document alone, so that it can be encoded before the others arrive."""
    return _passage(_without_site_name(document))


def passage_in_list(original: Document, cleaned: Document) -> str:
    """The document's own passage, unless the other documents show that much of it is a site's template."""
    own = _without_site_name(original)
    opening, keywords = _opening(own), _keywords(own.text)
    if (own.title, own.text) != (cleaned.title, cleaned.text):
        # Against more than the clean opening, which may be cut at another place.
        kept = f"{cleaned.title} {cleaned.text[:_PAGE_LENGTH]}"
        template = (Counter(opening) - Counter(kept.split())).total()
        template += sum(word not in cleaned.text for word in keywords)
        if template > _TEMPLATE_SHARE * (len(opening) + len(keywords)):
            return _passage(cleaned)
    return " ".join(opening + keywords)


def _without_site_name(document: Document) -> Document:
    return without_site_names([document], [host_of(document.url or "")], None)[0]


def _passage(document: Document) -> str:
    return " ".join(_opening(document) + _keywords(document.text))


def _opening(document: Document) -> list[str]:
    length = _OPENING_LENGTH if len(document.text) > _PAGE_LENGTH else _SNIPPET_LENGTH
    return " ".join(f"{document.title[: length // 2]} {document.text[: 2 * length]}".split())[:length].split()


def _keywords(text: str) -> list[str]:
    """A page's most frequent words, but for stop words. A snippet has none."""
    if len(text) <= _PAGE_LENGTH:
        return []
    words = split_words([abridged(text, _COUNTED_LENGTH)])
    language = detect_language(abridged(text, _SNIPPET_LENGTH))
    # Pages in any language quote English.
    stop_words, english = word_roles(language), word_roles("en")
    uses = np.bincount(words.ids).tolist()
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for form, folded, count in zip(words.forms, fold(words.forms, language), uses, strict=True):
        if len(form) > 1 and not form[0].isdigit() and folded not in stop_words and folded not in english:
            counts[folded] += count
            spellings.setdefault(folded, form)
    return [spellings[word] for word, _ in counts.most_common(_KEYWORDS)]
