"""A sentence encoder's vectors, joined with tf-idf."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.text.language import detect_language
from webcluster.engine.types import Document, Encoder, Features, ModelUnavailable
from webcluster.parameters import Parameters, choose_method

_PASSAGE_LENGTH = 350
_LEXICAL_SHARE = 0.4


def passages_to_encode(
    documents: Sequence[Document], parameters: Parameters, encoder: Encoder
) -> list[str | None]:
    """What the pipeline will most likely encode for each document, so that a caller can do it ahead."""
    if choose_method(parameters, len(documents)).features not in ("auto", "semantic"):
        return [None] * len(documents)
    passages = [_passage(document) for document in documents]
    try:
        return [
            passage
            if passage and encoder.knows(parameters.language or detect_language(passage) or "en")
            else None
            for passage in passages
        ]
    except ModelUnavailable:
        return [None] * len(documents)


def semantic_features(
    documents: Sequence[Document], corpus: Corpus, lexical: Features, query: str | None, encoder: Encoder
) -> Features:
    passages = [_passage(documents[position]) for position in corpus.positions]
    known = [
        row
        for row, passage in enumerate(passages)
        if passage and encoder.knows(corpus.languages[row] or corpus.language or "en")
    ]
    if not known:
        return lexical
    vectors = encoder.encode([passages[row] for row in known])
    if query:
        (direction,) = encoder.encode([query])
        vectors = unit_rows(vectors - np.outer(vectors @ direction, direction))
    dense = np.zeros((len(passages), vectors.shape[1]), np.float32)
    dense[known] = vectors * (1 - _LEXICAL_SHARE) ** 0.5
    return replace(lexical, kind="semantic", dense=dense, sparse=lexical.sparse * _LEXICAL_SHARE**0.5)


def _passage(document: Document) -> str:
    return " ".join(f"{document.title[:_PASSAGE_LENGTH]} {document.text[:_PASSAGE_LENGTH]}".split())[
        :_PASSAGE_LENGTH
    ]
