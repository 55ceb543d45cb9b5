"""The words in the paths of one site's URLs, which show how its authors arranged it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from urllib.parse import unquote

import numpy as np
from scipy.sparse import csr_array, hstack

from webcluster.engine.features.selection import document_frequency, tf_idf, unit_length
from webcluster.engine.profiles import LONG_ENOUGH_FOR_ASPECTS
from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.text.matching import hold_phrases
from webcluster.engine.text.stop_words import word_roles
from webcluster.engine.types import Features
from webcluster.urls import split_url

_SHARE = 0.3  # of the cosine of two pages' words
_ONE_SITE = 0.9  # of the list; among several sites, a folder such as /wiki/ would only tell which one
_TOO_COMMON = 0.6  # of the pages: a word in more paths is the site's own folder
_EXTENSION = re.compile(r"\.\w{2,5}$")
_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{3,}(?![^\W_])")  # not the letters in an id such as 3fab9


def with_path_words(features: Features, corpus: Corpus, stop_words: Sequence[str]) -> Features:
    """Adds terms such as "/tutorial" to unit rows of words. Changes nothing unless the list is one site's."""
    rows = len(corpus.hosts)
    if features.has_query or rows < LONG_ENOUGH_FOR_ASPECTS:
        return features
    [(host, pages)] = Counter(corpus.hosts).most_common(1)
    if not host or pages < _ONE_SITE * rows:
        return features

    roles, columns = word_roles(corpus.language), defaultdict[str, int](count().__next__)
    held = [
        [columns[word] for word in _words(document.url) if roles.get(word, Role.SUBJECT) == Role.SUBJECT]
        for document in corpus.documents
    ]
    indices = np.array([column for row in held for column in row], np.int32)
    starts = np.cumsum([0, *map(len, held)], dtype=np.int32)
    counts = csr_array((np.ones(len(indices), np.float32), indices, starts), (rows, len(columns)))
    frequency, words = document_frequency(counts), list(columns)
    shared = np.flatnonzero((frequency > 1) & (frequency < _TOO_COMMON * rows))
    if stop_words and len(shared):
        is_stop = hold_phrases([words[column] for column in shared.tolist()], stop_words, [corpus.language])
        shared = shared[~np.array(is_stop)]
    paths = tf_idf(counts)[:, shared] * np.float32((_SHARE / (1 - _SHARE)) ** 0.5)
    return replace(
        features,
        sparse=unit_length(hstack([features.sparse, paths], format="csr")),
        terms=[*features.terms, *(f"/{words[column]}" for column in shared.tolist())],
    )


def _words(url: str | None) -> list[str]:
    parts = split_url(url) if url else None
    path = _EXTENSION.sub("", unquote(parts.path)).lower() if parts else ""
    return list(dict.fromkeys(_WORD.findall(path)))
