"""A sentence encoder's vectors, joined with tf-idf."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.features.lexical import implied_query
from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.text.language import detect_language, detect_languages
from webcluster.engine.text.sites import without_site_names
from webcluster.engine.types import Document, Features, Floats, ModelUnavailable
from webcluster.parameters import Parameters, choose_method
from webcluster.urls import host_of

# In characters. Encoding is most of a job's cost, and a page's words say the rest.
_SNIPPET_LENGTH = 320
_PAGE_LEAD_LENGTH = 240
_WORDS_SHARE = 0.45  # of two documents' cosine
_LEAST_KNOWN_SHARE = 1 / 3  # of a list; for fewer, the encoder would only unbalance it
_TEMPLATE_SHARE = 0.2  # of a passage; for less, encoding it again is not worth the time
_BLOCK_ROWS = 8_192
_UNKNOWN = "unknown"


def uses_encoder(parameters: Parameters) -> bool:
    return choose_method(parameters, 0).features in ("auto", "semantic")


def passages_to_encode(
    documents: Sequence[Document], parameters: Parameters, encoder: Encoder
) -> list[str | None]:
    """What the pipeline will most likely encode for each document, so that a caller can do it ahead."""
    if not uses_encoder(parameters):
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
    query = query or " ".join(corpus.spellings[term] for term in implied_query(corpus))
    direction = _query_direction(query, passages, encoder)
    dense, query_share = _meanings(passages, known, len(corpus.documents), direction, encoder)

    words, word_counts = lexical.sparse, np.diff(lexical.sparse.indptr)
    shares = np.where(dense.any(axis=1), _WORDS_SHARE * (word_counts > 0), 1).astype(np.float32)
    dense *= np.sqrt(1 - shares)[:, None]
    values = words.data * np.repeat(np.sqrt(shares), word_counts)
    return Features(
        "semantic",
        dense,
        csr_array((values, words.indices, words.indptr), words.shape),
        lexical.terms,
        notes=_unknown_language_notes(unknown, "Some documents were compared by their words alone"),
        query_share=query_share,
    )


def _meanings(
    passages: Sequence[str], rows: Sequence[int], count: int, direction: Floats | None, encoder: Encoder
) -> tuple[Floats, float | None]:
    """(count, dimensions) unit vectors at `rows`, less the direction; and how much of them that was."""
    blocks = (slice(start, start + _BLOCK_ROWS) for start in range(0, len(rows), _BLOCK_ROWS))
    dense, shares = np.zeros((count, 0), np.float32), np.zeros(len(rows), np.float32)
    for block in blocks:
        vectors = encoder.encode(passages[block])
        if not block.start:
            dense = np.zeros((count, vectors.shape[1]), np.float32)
        if direction is not None:
            shares[block] = vectors @ direction
            vectors = unit_rows(vectors - np.outer(shares[block], direction))
        dense[rows[block]] = vectors
    return dense, None if direction is None else float(shares.mean())


def _lead(document: Document) -> str:
    length = _PAGE_LEAD_LENGTH if len(document.text) > 2 * _SNIPPET_LENGTH else _SNIPPET_LENGTH
    return " ".join(f"{document.title[: length // 2]} {document.text[: 2 * length]}".split())[:length]


def _own_passage(document: Document) -> str:
    """Depends on this document alone, so that it can be encoded before the others arrive."""
    return _lead(without_site_names([document], [host_of(document.url or "")], None)[0])


def _passage(original: Document, cleaned: Document) -> str:
    """The document's own passage, unless the other documents show that much of it is a site's template."""
    own, clean = _own_passage(original), _lead(cleaned)
    if own == clean:
        return own
    # Against more than the clean passage, which may be cut at another place.
    kept = f"{cleaned.title} {cleaned.text[: 2 * _SNIPPET_LENGTH]}"
    template = Counter(own.split()) - Counter(kept.split())
    return clean if template.total() > _TEMPLATE_SHARE * len(own.split()) else own


def _likely_language(document: Document) -> str:
    """For a list too short to show its language: plain letters are tried as English."""
    return "en" if _lead(document).isascii() else _UNKNOWN


def _query_direction(query: str, passages: Sequence[str], encoder: Encoder) -> Floats | None:
    """Every result resembles the query, so its direction tells none of them apart."""
    if not any(map(str.isalnum, query)):
        return None
    # A word or two don't show their language, but plain letters, or a place in a known text, will do.
    readable = query.isascii() or any(query.casefold() in passage.casefold() for passage in passages)
    if not readable and not encoder.knows(detect_language(query) or _UNKNOWN):
        return None
    direction: Floats = encoder.encode([query])[0]
    return direction


def _unknown_language_notes(unknown: Counter[str], consequence: str) -> list[str]:
    if not unknown:
        return []
    codes = ", ".join(sorted(unknown))
    return [f"{consequence}: the model does not know their language ({codes}). A multilingual MODEL would."]
