"""Documents as words: what features and labels are computed from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from webcluster.engine.types import Document, Integers


class Role:
    """What a term may do in a label."""

    SUBJECT = 0
    GENERIC = 1  # may be part of a name ("New York"), but says little alone
    DETAIL = 2  # a number or a letter: only completes a name ("Apollo 13", "Mac OS X")
    CONNECTOR = 3  # a stop word that may stand inside a phrase ("Lord of the Rings")
    NONE = 4


@dataclass(frozen=True)
class Corpus:
    """One row for each distinct document, in an order that depends only on their content."""

    documents: Sequence[Document]  # without their sites' boilerplate
    positions: Integers  # (rows,) where each row's document first stands in the input
    sources: Integers  # (rows,) the input that a row's text comes from: among copies, chosen by content
    rows: Integers  # (inputs,) each input's row; copies share one
    hosts: Sequence[str]  # (rows,) "" without a URL
    language: str | None  # the commonest
    languages: Sequence[str | None]  # (rows,)

    terms: Sequence[str]  # stems, by term id
    term_ids: Mapping[str, int]
    spellings: Sequence[str]  # each term as it is most often written
    is_stop: NDArray[np.bool_]  # (terms,)
    is_query: NDArray[np.bool_]  # (terms,)
    query_phrases: set[tuple[int, ...]]  # the query's terms in order, as each language reads it
    roles: NDArray[np.uint8]  # (terms,) a Role

    tokens: NDArray[np.int32]  # the term of every word, row after row, each title before its text
    offsets: Integers  # (rows + 1,) row r is tokens[offsets[r]:offsets[r + 1]]
    title_lengths: Integers  # (rows,) how many of a row's tokens are its title
    counts: csr_array  # (rows, terms) occurrences, stop words and query words included

    forms: Sequence[str]  # words exactly as written, by form id
    token_forms: NDArray[np.int32]  # (tokens,)
    gaps: NDArray[np.uint8]  # (tokens,) the words.Gap before each


def originals(rows: Integers) -> list[int | None]:
    """For each document, the first with the same corpus row, unless that is itself."""
    _, firsts, copy_of = np.unique(rows, return_index=True, return_inverse=True)
    return [None if first == index else first for index, first in enumerate(firsts[copy_of].tolist())]
