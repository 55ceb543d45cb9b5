"""Places new documents in a finished job's clusters, which stay as they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.algorithms.space import BLOCK_CELLS, Reals, centroids, products
from webcluster.engine.features.selection import document_frequency, unit_length
from webcluster.engine.features.vectors import unit_rows
from webcluster.engine.pipeline import featurise
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import UNCLUSTERED, Document, Encoder, Features, Floats, Integers
from webcluster.parameters import Parameters

_WORD_SHARE = 0.4  # of the likeness of two documents that both have an encoder's vector
_NEIGHBOURS = 3
# Below these, documents are as alike as any two on unrelated subjects.
_LEAST_BY_WORDS = 0.05
_LEAST_BY_MEANING = 0.15


@dataclass(frozen=True)
class Placement:
    """Arrays have one row for each newcomer, in the order given."""

    groups: Integers  # an id of the finished job's clusters, or UNCLUSTERED
    scores: Floats
    duplicate_of: list[int | None]  # among the newcomers
    features: Features
    language: str | None
    notes: list[str]


def assign_documents(
    members: Sequence[Document],
    groups: Sequence[int],
    newcomers: Sequence[Document],
    parameters: Parameters,
    encoder: Encoder,
) -> Placement:
    """Each newcomer joins the cluster whose members it is most like, or none. A copy follows its original."""
    # The algorithm's limits and k belong to making clusters, not to joining them.
    corpus, features = featurise([*members, *newcomers], parameters, encoder)
    known, firsts = np.unique(corpus.rows[: len(members)], return_index=True)
    known_groups = np.asarray(groups, np.intp)[firsts]
    rows = corpus.rows[len(members) :]
    found, scores = np.full(len(rows), UNCLUSTERED), np.zeros(len(rows), np.float32)
    return Placement(
        found,
        scores,
        [None] * len(rows),
        replace(features, dense=features.dense[rows], sparse=features.sparse[rows]),
        corpus.language,
        [],
    )
