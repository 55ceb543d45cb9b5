"""A sentence encoder's vectors, joined with tf-idf."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.text.language import detect_language, detect_languages
from webcluster.engine.text.sites import without_site_names
from webcluster.engine.types import Document, Encoder, Features, Floats, ModelUnavailable
from webcluster.parameters import Parameters, choose_method

_PASSAGE_LENGTH = 320  # characters: a whole snippet, or a page's title and first sentences
_WORDS_SHARE = 0.45  # of two documents' cosine
_LEAST_KNOWN_SHARE = 1 / 3  # of a list; for fewer, the encoder would only unbalance it
_TEMPLATE_SHARE = 0.2  # of a passage; for less, encoding it again is not worth the time
_BLOCK_ROWS = 8_192

# Kinds of page that exist on every subject. The encoder hears them, but they are not topics.
_PAGE_KINDS = (
    "Wikipedia, the free encyclopedia",
    "Welcome to the official website home page",
    "latest news, photos, videos and reviews",
    "buy online at low prices, free shipping",
    "definition and meaning in the dictionary",
    "information, facts, history and links",
    "Jan 5, 2010",
    "forum, blog and community",
)
_page_kinds_by_encoder: dict[str, Floats] = {}


def passages_to_encode(
    documents: Sequence[Document], parameters: Parameters, encoder: Encoder
) -> list[str | None]:
    """What the pipeline will most likely encode for each document, so that a caller can do it ahead."""
    if choose_method(parameters, len(documents)).features not in ("auto", "semantic"):
        return [None] * len(documents)
    passages = [_own_passage(document) for document in documents]
    languages = [parameters.language] * len(passages) if parameters.language else detect_languages(passages)
    try:
        return [
            passage if passage and language and encoder.knows(language) else None
            for passage, language in zip(passages, languages, strict=True)
        ]
    except ModelUnavailable:
        return [None] * len(documents)  # the pipeline meets it too, and says so


def semantic_features(
    documents: Sequence[Document], corpus: Corpus, lexical: Features, query: str | None, encoder: Encoder
) -> Features:
    """Unit rows of meaning and words together; of words alone where the encoder doesn't know the language."""
    # Stop words and the query alone say nothing of a subject, whatever vector they would get.
    worded = np.flatnonzero(corpus.counts @ ~(corpus.is_stop | corpus.is_query)).tolist()
    languages = {row: corpus.languages[row] or _likely_language(corpus.documents[row]) for row in worded}
    unknown = Counter(code for code in languages.values() if not encoder.knows(code))
    known = [row for row in worded if languages[row] not in unknown]
    if not known or len(known) < _LEAST_KNOWN_SHARE * len(worded):
        return replace(lexical, notes=_unknown_language_notes(unknown, "Lexical features were used"))

    passages = [_passage(documents[corpus.sources[row]], corpus.documents[row]) for row in known]
    asked = _query_vector(query, passages, encoder)
    ignored = _orthonormal(np.vstack([*asked, *_page_kinds(encoder)]))
    dense = np.zeros((len(corpus.documents), ignored.shape[1]), np.float32)
    meaning_weights = np.where(np.diff(lexical.sparse.indptr), (1 - _WORDS_SHARE) ** 0.5, 1)[:, None]
    toward_query = 0.0
    for start in range(0, len(known), _BLOCK_ROWS):
        vectors = encoder.encode(passages[start : start + _BLOCK_ROWS])
        toward_query += sum(float((vectors @ direction).sum()) for direction in asked)
        rows = known[start : start + _BLOCK_ROWS]
        dense[rows] = unit_rows(vectors - vectors @ ignored.T @ ignored) * meaning_weights[rows]

    words = lexical.sparse
    weights = np.where(dense.any(axis=1), _WORDS_SHARE**0.5, 1).astype(np.float32)
    values = words.data * np.repeat(weights, np.diff(words.indptr))
    return Features(
        "semantic",
        dense,
        csr_array((values, words.indices, words.indptr), words.shape),
        lexical.terms,
        notes=_unknown_language_notes(unknown, "Some documents were compared by their words alone"),
        query_share=toward_query / len(known) if asked else None,
    )


def _lead(document: Document) -> str:
    words = f"{document.title[: _PASSAGE_LENGTH // 2]} {document.text[: 2 * _PASSAGE_LENGTH]}".split()
    return " ".join(words)[:_PASSAGE_LENGTH]


def _own_passage(document: Document) -> str:
    """Depends on this document alone, so that it can be encoded before the others arrive."""
    return _lead(without_site_names([document], None)[0])


def _passage(original: Document, cleaned: Document) -> str:
    """The document's own passage, unless the other documents show that much of it is a site's template."""
    own, clean = _own_passage(original), _lead(cleaned)
    if own == clean:
        return own
    template = Counter(own.split()) - Counter(clean.split())
    return clean if template.total() > _TEMPLATE_SHARE * len(own.split()) else own


def _likely_language(document: Document) -> str:
    """For a list too short to show its language: plain letters are tried as English."""
    return "en" if _lead(document).isascii() else "und"


def _query_vector(query: str | None, passages: Sequence[str], encoder: Encoder) -> list[Floats]:
    """Every result resembles the query, so its direction tells none apart. Empty without a usable query."""
    if not query or not any(map(str.isalnum, query)):
        return []
    # A word or two don't show their language, but plain letters, or a place in a known text, will do.
    readable = query.isascii() or any(query.casefold() in passage.casefold() for passage in passages)
    if readable or encoder.knows(detect_language(query) or "und"):
        return list(encoder.encode([query]))
    return []


def _page_kinds(encoder: Encoder) -> Floats:
    if encoder.identity not in _page_kinds_by_encoder:
        _page_kinds_by_encoder[encoder.identity] = encoder.encode(_PAGE_KINDS if encoder.knows("en") else [])
    return _page_kinds_by_encoder[encoder.identity]


def _orthonormal(directions: Floats) -> Floats:
    _, strengths, axes = np.linalg.svd(directions, full_matrices=False)
    independent: Floats = axes[strengths > 1e-3]
    return independent


def _unknown_language_notes(unknown: Counter[str], consequence: str) -> list[str]:
    if not unknown:
        return []
    codes = ", ".join(sorted(unknown))
    return [f"{consequence}: the model does not know their language ({codes}). A multilingual MODEL would."]
