"""Documents as words: what features and labels are computed from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from webcluster.engine.types import Document, Integers


@dataclass(frozen=True)
class Corpus:
    """One row for each distinct document, in an order that depends only on their content."""

    documents: Sequence[Document]  # without their sites' boilerplate
    positions: Integers  # (rows,) where each row's document first stands in the input
    rows: Integers  # (inputs,) each input's row; copies share one
    language: str | None  # the commonest
    languages: Sequence[str | None]  # (rows,)

    terms: Sequence[str]  # stems, by term id
    spellings: Sequence[str]  # each term as it is most often written
    is_stop: NDArray[np.bool_]  # (terms,)
    is_query: NDArray[np.bool_]  # (terms,)

    tokens: NDArray[np.int32]  # the term of every word, row after row, each title before its text
    offsets: Integers  # (rows + 1,) row r is tokens[offsets[r]:offsets[r + 1]]
    title_lengths: Integers  # (rows,) how many of a row's tokens are its title
    counts: csr_array  # (rows, terms) occurrences, stop words and query words included
