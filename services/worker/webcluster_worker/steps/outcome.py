"""Turns the engine's arrays into rows. The engine counts only readable documents; rows count them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from webcluster.engine.layout import map_positions
from webcluster.engine.types import UNCLUSTERED, Cluster, Features, Floats, Integers


@dataclass(frozen=True)
class Outcome:
    clusters: Sequence[Cluster]
    groups: Integers
    scores: Floats
    duplicate_of: Sequence[int | None]
    features: Features
    report: dict[str, Any]
    memberships: Floats | None = None


class StoredOutcome:
    def __init__(self, outcome: Outcome, positions: Sequence[int]) -> None:
        self._outcome = outcome
        self._positions = positions
        self._groups = outcome.groups.tolist()
        self._places = map_positions(outcome.features, outcome.groups)
        self.terms = outcome.features.terms
        self.report = outcome.report | {
            "features": outcome.features.kind,
            "unclustered": [
                at for at, group in zip(positions, self._groups, strict=True) if group == UNCLUSTERED
            ],
        }
        self.clusters = [
            {
                "id": cluster.id,
                "label": cluster.label,
                "keywords": cluster.keywords,
                "documents": [positions[row] for row in cluster.documents],
            }
            for cluster in outcome.clusters
        ]

    def assignments(self) -> Iterator[dict[str, Any]]:
        outcome, positions = self._outcome, self._positions
        scores, places = _rounded(outcome.scores), _rounded(self._places)
        for row, (group, original) in enumerate(zip(self._groups, outcome.duplicate_of, strict=True)):
            yield {
                "position": positions[row],
                "cluster": None if group == UNCLUSTERED else group,
                "score": scores[row],
                "duplicate_of": None if original is None else positions[original],
                "x": places[row][0],
                "y": places[row][1],
                "memberships": None if outcome.memberships is None else _rounded(outcome.memberships[row]),
            }

    def vectors(self) -> Iterator[dict[str, Any]]:
        dense, sparse = self._outcome.features.dense.astype("<f4", copy=False), self._outcome.features.sparse
        term_ids, weights = sparse.indices.astype("<i4", copy=False), sparse.data.astype("<f4", copy=False)
        bounds = sparse.indptr.tolist()
        for row, position in enumerate(self._positions):
            own = slice(bounds[row], bounds[row + 1])
            yield {
                "position": position,
                "dense": dense[row].tobytes(),
                "term_ids": term_ids[own].tobytes(),
                "term_weights": weights[own].tobytes(),
            }


def _rounded(values: Floats) -> Any:
    return values.astype(float).round(6).tolist()
