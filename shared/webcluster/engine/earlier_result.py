"""What assigning and updating share: comparing with an earlier result, and filling its tree anew."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from webcluster.engine.placement import walk
from webcluster.engine.types import UNCLUSTERED, Cluster, Document, EngineError, Floats, Integers
from webcluster.methods import choose_method
from webcluster.parameters import Parameters, vectors_differ

_FOR_ANY_METHOD = {"query", "language", "stop_words", "banned_labels", "granularity", "min_cluster_size"}


def comparing(parameters: Parameters) -> Parameters:
    """What is needed to compare two lists. The papers' features and limits hold only within one."""
    features = choose_method(parameters, 0).features
    return Parameters(
        **parameters.model_dump(include=_FOR_ANY_METHOD),
        features=features if features in ("auto", "semantic") else "lexical",
    )


def check_vectors(earlier: Sequence[Document], later: Sequence[Document]) -> None:
    if not (earlier and later):
        return
    before, now = (0 if first.vector is None else len(first.vector) for first in (earlier[0], later[0]))
    if before != now:
        raise EngineError(vectors_differ(before, now))


def top_level(tree: Sequence[Cluster], places: Integers) -> Integers:
    """The top-level id above each of these ids."""
    tops = {below.id: top.id for top in tree for below in walk([top])}
    return np.array([tops.get(place, UNCLUSTERED) for place in places.tolist()], np.intp)


def filled(tree: Sequence[Cluster], places: Integers, scores: Floats) -> list[Cluster]:
    """The tree with the documents whose deepest clusters are `places`, and without empty clusters."""
    order = np.argsort(-scores, kind="stable").tolist()
    ranks: defaultdict[int, list[int]] = defaultdict(list)
    for rank, place in enumerate(places[order].tolist()):
        ranks[place].append(rank)

    def fill(siblings: Sequence[Cluster]) -> list[Cluster]:
        kept = [
            replace(cluster, documents=[order[rank] for rank in held], subclusters=fill(cluster.subclusters))
            for cluster in siblings
            if (held := sorted(rank for below in walk([cluster]) for rank in ranks[below.id]))
        ]
        return sorted(kept, key=lambda cluster: (-cluster.size, cluster.id))

    return fill(tree)
