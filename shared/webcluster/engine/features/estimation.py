"""Spares the encoder most of a long list, by estimating vectors from words.

A sample is encoded, and ridge regression learns from it what each word adds to a vector. The texts about
which their words then say least are encoded next, in a few rounds, and the rest keep their estimates.
"""

from collections.abc import Callable
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from webcluster.engine.features.selection import tf_idf
from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import Document, Floats, Integers

LONG_LIST = 5_000  # texts; up to here, every one is encoded

# The budget of texts to encode.
_LEAST_ENCODED = 3_000
_ENCODED_GROWTH = 28  # times the square root of the list's length: new words get rarer as a list grows
_SAMPLE_SHARE = 0.5  # of the budget; the rest goes to the doubtful texts
_ROUNDS = 4  # one text with new words often explains several others, which a later round can skip
# Weaker estimates mislead the clustering, as for texts of a few words. Those are encoded beyond the budget.
_LEAST_STRENGTH = 0.4
_RIDGE = 0.7
_TOLERANCE = 0.02  # of the vectors' length: the solver stops at this residual
_MOST_STEPS = 100
_BLOCK_ROWS = 8_192


def encode_or_estimate(
    corpus: Corpus, rows: Integers, encode: Callable[[list[int]], Floats]
) -> tuple[Floats, NDArray[np.bool_]]:
    """For every row of the corpus, its unit vector and whether that is an estimate.

    Those not in `rows` get zeros. `encode` gives the vectors of the rows that it is asked for.
    """
    # Unlike the lexical features, these keep the query's words, as the encoder reads them too.
    words = tf_idf(corpus.counts[:, np.flatnonzero(~corpus.is_stop)])[rows]
    budget = min(len(rows), max(_LEAST_ENCODED, int(_ENCODED_GROWTH * len(rows) ** 0.5)))
    # By checksum, so that a list which changes a little keeps its sample, whose vectors a server has stored.
    checksums = [_checksum(corpus.documents[row]) for row in rows.tolist()]
    chosen = np.argsort(checksums, kind="stable")[: int(_SAMPLE_SHARE * budget)]
    encoded = encode(rows[chosen].tolist())
    for rounds_left in range(_ROUNDS, 0, -1):
        strengths = _Regression(words, chosen, encoded).strengths()
        strengths[chosen] = np.inf
        weak = int(np.count_nonzero(strengths < _LEAST_STRENGTH))
        count = max(budget - len(chosen), weak) // rounds_left
        if len(doubtful := np.argsort(strengths, kind="stable")[:count]):
            chosen = np.append(chosen, doubtful)
            encoded = np.vstack([encoded, encode(rows[doubtful].tolist())])

    regression = _Regression(words, chosen, encoded)
    vectors = np.zeros((len(corpus.documents), encoded.shape[1]), np.float32)
    for block in _blocks(len(rows)):
        vectors[rows[block]] = regression.estimates(block)
    vectors[rows[chosen]] = encoded
    is_estimate = np.zeros(len(vectors), np.bool_)
    is_estimate[np.delete(rows, chosen)] = True
    return vectors, is_estimate


class _Regression:
    """Predicts from each row of `words` how its vector differs from the mean. `chosen` rows are `encoded`."""

    def __init__(self, words: csr_array, chosen: Integers, encoded: Floats) -> None:
        self._words = words[:, np.unique(words[chosen].indices)]
        self._mean = encoded.mean(axis=0)
        self._weights = _ridge(self._words[chosen], encoded - self._mean)

    def strengths(self) -> Floats:
        """Each prediction's length, as a share of the usual one. Ridge shrinks what it is unsure of."""
        blocks = _blocks(self._words.shape[0])
        lengths = np.concatenate([np.linalg.norm(self._words[b] @ self._weights, axis=1) for b in blocks])
        strengths: Floats = lengths / max(1 - float(self._mean @ self._mean), 1e-6) ** 0.5
        return strengths

    def estimates(self, block: slice) -> Floats:
        """Goes from the mean in the predicted direction, as far as the unit sphere.

        Scaling the sum to length 1 would enlarge the mean too, and make all estimates resemble each other.
        """
        directions = unit_rows(self._words[block] @ self._weights)
        along = directions @ self._mean
        distances = np.sqrt(np.maximum(along**2 + 1 - self._mean @ self._mean, 0)) - along
        return unit_rows(self._mean + distances[:, None] * directions)


def _ridge(words: csr_array, targets: Floats) -> Floats:
    """(terms, dimensions) weights, by conjugate residuals on the dual problem.

    The more texts a subject has, the more steps it takes. Unlike conjugate gradients, whose early steps can
    give a large subject another's direction, every step brings the fit closer.
    SciPy's and scikit-learn's sparse solvers take one dimension at a time, which is many times slower.
    """
    transposed = words.T.tocsr()
    dual, direction, change = (np.zeros_like(targets) for _ in range(3))
    residual, energy = targets.copy(), np.inf
    enough = max(_TOLERANCE * float(np.linalg.norm(targets)), 1e-4)
    for _ in range(_MOST_STEPS):
        if np.linalg.norm(residual) < enough:
            break
        product = words @ (transposed @ residual) + _RIDGE * residual
        earlier, energy = energy, float(np.vdot(residual, product))
        direction = residual + energy / earlier * direction
        change = product + energy / earlier * change
        step = energy / float(np.vdot(change, change))
        dual += step * direction
        residual -= step * change
    weights: Floats = transposed @ dual
    return weights


def _checksum(document: Document) -> int:
    return crc32(f"{document.title} {document.text}".encode(errors="replace"))


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, count, _BLOCK_ROWS)]
