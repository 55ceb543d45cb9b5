"""What the engine's stages hand to one another, and to its callers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float32]
Integers = NDArray[np.intp]

UNCLUSTERED = -1


class EngineError(Exception):
    """The job can't be done as asked. The message is for the user, and gives the remedy."""


class ModelUnavailable(EngineError):
    """The sentence encoder can't be downloaded or loaded."""


@dataclass(frozen=True, slots=True)
class Document:
    """Plain text, free of markup. `text` is a snippet, or a page's description and main text."""

    title: str = ""
    text: str = ""
    url: str | None = None
    vector: Floats | None = field(default=None, compare=False)  # the caller's own embedding


@dataclass(frozen=True)
class RankedWord:
    word: str
    average_count: float
    documents: int
    score: float


@dataclass(frozen=True)
class Features:
    """A document's vector is its row of `dense` followed by its row of `sparse`; either may be 0 wide."""

    kind: str  # what was really used, such as "semantic" or "lexical"
    dense: Floats  # (documents, dimensions)
    sparse: csr_array  # (documents, terms)
    terms: Sequence[str]  # the name of each sparse column
    ranked_words: Sequence[RankedWord] = ()
    notes: Sequence[str] = ()
    has_query: bool = False  # whether the documents are the hits of a query, given or implied


@dataclass(frozen=True)
class Partition:
    """An algorithm's answer."""

    groups: Integers  # (documents,) from 0, or UNCLUSTERED
    scores: Floats  # (documents,) from 0 to 1: how typical each is of its group
    memberships: Floats | None = None  # (documents, groups), where the algorithm is soft
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Topic:
    """A cluster before it has a label. In a list of them its index is its id, and parents come first."""

    parent: int | None
    rows: Integers  # of the corpus, those of its subtopics included, the most typical first


@dataclass(frozen=True)
class Cluster:
    id: int
    label: str
    keywords: list[str]
    documents: list[int]  # positions in the input, the most typical first
    subclusters: list["Cluster"] = field(default_factory=list)  # largest first; they need not cover it
    summary: str | None = None  # a sentence from the operator's language model

    @property
    def size(self) -> int:
        return len(self.documents)


@dataclass(frozen=True)
class Clustering:
    """The engine's answer. Arrays have one row for each document given, in the order given."""

    clusters: list[Cluster]  # largest first
    groups: Integers  # each document's top-level cluster id, or UNCLUSTERED
    scores: Floats
    duplicate_of: list[int | None]
    features: Features
    language: str | None
    algorithm: str
    similarity: str
    memberships: Floats | None = None  # one column for each of `clusters`, in their order
    notes: list[str] = field(default_factory=list)  # what the user should know, as sentences
    model: str | None = None  # the name of the encoder that was used
    estimated: NDArray[np.bool_] | None = None  # true where the vector was estimated from words, not encoded

    @property
    def unclustered(self) -> list[int]:
        return [int(position) for position in np.flatnonzero(self.groups == UNCLUSTERED)]
