"""Turns documents into a corpus."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import Stemmer
import stopwordsiso
from scipy.sparse import csr_array

from webcluster.engine.text.corpus import Corpus
from webcluster.engine.text.language import detect_language
from webcluster.engine.types import Document
from webcluster.parameters import Parameters


def analyse(documents: Sequence[Document], parameters: Parameters) -> Corpus:
    keys = [(d.title, d.text) for d in documents]
    row_of = {key: row for row, key in enumerate(sorted(set(keys)))}
    rows = np.array([row_of[key] for key in keys], dtype=np.intp)
    positions = np.unique(rows, return_index=True)[1]
    kept = [documents[p] for p in positions]
    found = [parameters.language or detect_language(f"{d.title} {d.text}") for d in kept]
    language = next((code for code, _ in Counter(filter(None, found)).most_common(1)), None)
    code = language or "en"
    stem = Stemmer.Stemmer(code).stemWord if code in Stemmer.algorithms(True) + ["en", "tr"] else str
    words = re.compile(r"\w+").findall
    texts = [words(f"{d.title} {d.text[:3000]}") for d in kept]
    ids: dict[str, int] = {}
    spellings: dict[int, str] = {}
    term_of = {}
    for word, _ in Counter(word for text in texts for word in text).most_common():
        term_of[word] = ids.setdefault(stem(word.lower()), len(ids))
        spellings.setdefault(term_of[word], word)
    stops = stopwordsiso.stopwords(code)
    query = {stem(word.lower()) for word in words(parameters.query or "")}
    tokens = np.array([term_of[word] for text in texts for word in text], dtype=np.int32)
    offsets = np.cumsum([0, *map(len, texts)])
    counts = csr_array((np.ones(len(tokens), np.float32), tokens, offsets), (len(kept), len(ids)), copy=True)
    counts.sum_duplicates()
    return Corpus(
        documents=kept,
        positions=positions,
        rows=rows,
        language=language,
        languages=[code or language for code in found],
        terms=list(ids),
        spellings=list(spellings.values()),
        is_stop=np.array([word.lower() in stops or word.isdigit() for word in spellings.values()], bool),
        is_query=np.array([term in query for term in ids], bool),
        tokens=tokens,
        offsets=offsets,
        title_lengths=np.array([len(words(d.title)) for d in kept], np.intp),
        counts=counts,
    )
