"""Tf-idf over stems."""

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import Features


def lexical_features(corpus: Corpus) -> Features:
    """Unit tf-idf rows, without stop words and query words."""
    rows = corpus.counts.shape[0]
    frequency = np.bincount(corpus.counts.indices, minlength=len(corpus.terms))
    kept = np.flatnonzero(~corpus.is_stop & ~corpus.is_query & (frequency > 0))
    weights = csr_array(corpus.counts[:, kept], dtype=np.float32)
    idf = np.log((1 + rows) / (1 + frequency[kept])) + 1
    weights.data = ((1 + np.log(weights.data)) * idf[weights.indices]).astype(np.float32)
    owners = np.repeat(np.arange(rows), np.diff(weights.indptr))
    weights.data /= np.sqrt(np.bincount(owners, weights.data**2, rows))[owners]
    return Features("lexical", np.zeros((rows, 0), np.float32), weights, [corpus.terms[t] for t in kept])
