"""How well clusters agree with known labels. Memory is linear in the documents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.special import entr

from webcluster.engine.types import UNCLUSTERED


@dataclass(frozen=True)
class Misplaced:
    index: int
    label: str
    cluster: int | None  # None where it is unclustered
    taken_for: str | None  # the label that its cluster was matched with


@dataclass(frozen=True)
class Scores:
    judged: int
    accuracy: float  # under the best one-to-one match of clusters with labels
    baseline: float  # the accuracy of one cluster that holds everything
    ari: float
    nmi: float
    matches: dict[int, str]  # by cluster
    misplaced: list[Misplaced]


def score(labels: Sequence[str | None], groups: Sequence[int]) -> Scores:
    """Documents labelled None are left out; at least one must remain.

    An UNCLUSTERED document is wrong for accuracy, and a cluster of its own for ARI and NMI.
    """
    judged = [
        (index, label, int(group))
        for index, (label, group) in enumerate(zip(labels, groups, strict=True))
        if label is not None
    ]
    if not judged:
        raise ValueError("no document has a label")
    matches = _best_match(Counter((group, label) for _, label, group in judged if group != UNCLUSTERED))
    misplaced = [
        Misplaced(index, label, None if group == UNCLUSTERED else group, matches.get(group))
        for index, label, group in judged
        if matches.get(group) != label
    ]
    pairs = [(label, -1 - index if group == UNCLUSTERED else group) for index, label, group in judged]
    both, true, found = (
        np.array(list(Counter(items).values()), np.float64) for items in (pairs, *zip(*pairs, strict=True))
    )
    return Scores(
        judged=len(judged),
        accuracy=1 - len(misplaced) / len(judged),
        baseline=float(true.max() / len(judged)),
        ari=_adjusted_rand(both, true, found),
        nmi=_normalised_mutual_information(both, true, found),
        matches=matches,
        misplaced=misplaced,
    )


def _best_match(shared: Counter[tuple[int, str]]) -> dict[int, str]:
    """The Hungarian method, in its sparse form."""
    if not shared:
        return {}
    clusters, rows = np.unique([cluster for cluster, _ in shared], return_inverse=True)
    labels = {label: column for column, label in enumerate(sorted({label for _, label in shared}))}
    # Every cluster must get a partner, so each has a spare worth 1; a label is worth 1 more than it shares.
    table = coo_array((np.array(list(shared.values())) + 1.0, (rows, [labels[label] for _, label in shared])))
    padded = hstack([table, eye_array(len(clusters))], format="csr")
    names = list(labels)
    return {
        int(clusters[row]): names[column]
        for row, column in zip(*min_weight_full_bipartite_matching(padded, maximize=True), strict=True)
        if column < len(names)
    }


def _adjusted_rand(both: NDArray[np.float64], true: NDArray[np.float64], found: NDArray[np.float64]) -> float:
    if len(both) == len(true) == len(found):
        return 1.0  # the same partition, where the formula may give 0 / 0
    agreed, in_true, in_found, in_all = (
        sizes @ (sizes - 1) for sizes in (both, true, found, true.sum(keepdims=True))
    )
    chance = in_true * in_found / in_all
    return float((agreed - chance) / ((in_true + in_found) / 2 - chance))


def _normalised_mutual_information(
    both: NDArray[np.float64], true: NDArray[np.float64], found: NDArray[np.float64]
) -> float:
    """Over the arithmetic mean of the two entropies."""
    apart = _entropy(true) + _entropy(found)
    return float(max(0, 2 * (1 - _entropy(both) / apart))) if apart else 1.0


def _entropy(sizes: NDArray[np.float64]) -> float:
    return float(entr(sizes / sizes.sum()).sum())
