"""Turns the engine's answer into rows. The engine counts only readable documents; rows count them all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from webcluster.engine.layout import map_positions
from webcluster.engine.types import Cluster, Clustering, Features, Floats
from webcluster.store.results import ResultRows
from webcluster.store.tree import Node


@dataclass(frozen=True)
class Outcome:
    clustering: Clustering
    positions: Sequence[int]  # in the job, of each of the engine's documents
    next_cluster_id: int = 0  # at least
    # The rest is an update's.
    earlier_positions: Sequence[int | None] | None = None
    changes: Mapping[int, dict[str, Any]] = field(default_factory=dict)  # by cluster id
    removed: Sequence[dict[str, Any]] = ()
    more_report: Mapping[str, Any] = field(default_factory=dict)

    def report(self) -> dict[str, Any]:
        found = self.clustering
        return {
            "language": found.language,
            "features": found.features.kind,
            "algorithm": found.algorithm,
            "similarity": found.similarity,
            "notes": found.notes,
            "ranked_words": [asdict(word) for word in found.features.ranked_words],
            "unclustered": [self.positions[row] for row in found.unclustered],
            **self.more_report,
        }

    def rows(self) -> ResultRows:
        """Does the costly part now, ahead of the transaction that stores it."""
        nodes = list(self._nodes(self.clustering.clusters, None))
        return ResultRows(
            terms=_own_terms(self.clustering.features),
            model=self.clustering.model,
            next_cluster_id=max([self.next_cluster_id, *(node.id + 1 for node in nodes)]),
            nodes=nodes,
            assignments=self._assignments(nodes),
            vectors=_VectorRows(self.clustering, self.positions),
            removed=self.removed,
        )

    def _nodes(self, siblings: Sequence[Cluster], parent: int | None) -> Iterator[Node]:
        for cluster in siblings:
            yield Node(
                cluster.id,
                parent,
                cluster.label,
                cluster.keywords,
                cluster.summary,
                self.changes.get(cluster.id),
                documents=[self.positions[row] for row in cluster.documents],
            )
            yield from self._nodes(cluster.subclusters, cluster.id)

    def _assignments(self, nodes: Sequence[Node]) -> list[dict[str, Any]]:
        found, positions = self.clustering, self.positions
        deepest = {position: node.id for node in nodes for position in node.documents}  # parents come first
        scores, places = _rounded(found.scores), _rounded(map_positions(found.features, found.clusters))
        return [
            {
                "position": position,
                "cluster": deepest.get(position),
                "score": scores[row],
                "duplicate_of": None if original is None else positions[original],
                "x": places[row][0],
                "y": places[row][1],
                "memberships": None if found.memberships is None else _rounded(found.memberships[row]),
                "earlier_position": self.earlier_positions[row] if self.earlier_positions else None,
            }
            for row, (position, original) in enumerate(zip(positions, found.duplicate_of, strict=True))
        ]


@dataclass(frozen=True)
class _VectorRows:
    """Made as they are stored, since they are large; and anew if the transaction is tried again."""

    clustering: Clustering
    positions: Sequence[int]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        features = self.clustering.features
        dense, sparse = features.dense.astype("<f4", copy=False), features.sparse
        term_ids, weights = sparse.indices.astype("<i4", copy=False), sparse.data.astype("<f4", copy=False)
        bounds, estimated = sparse.indptr.tolist(), self.clustering.estimated
        for row, position in enumerate(self.positions):
            own = slice(bounds[row], bounds[row + 1])
            yield {
                "position": position,
                "dense": dense[row].tobytes(),
                "term_ids": term_ids[own].tobytes(),
                "term_weights": weights[own].tobytes(),
                "estimated": estimated is not None and bool(estimated[row]),
            }


def _own_terms(features: Features) -> list[str]:
    """Blank where none of these documents has the term: a parent's words must go when it is erased."""
    is_used = np.bincount(features.sparse.indices, minlength=len(features.terms)).tolist()
    return [term if used else "" for term, used in zip(features.terms, is_used, strict=True)]


def _rounded(values: Floats) -> Any:
    return values.astype(float).round(6).tolist()
