"""Runs the engine as a worker would: to cluster, to assign and to update."""

import time
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from webcluster.default_models import configured_models
from webcluster.engine import types as engine
from webcluster.engine.assign import assign_documents
from webcluster.engine.clustering.similarity import take
from webcluster.engine.encoders.choice import default_encoder
from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.pipeline import cluster_documents, featurise
from webcluster.engine.recognition import Edition
from webcluster.engine.types import Clustering, Features
from webcluster.engine.update import update_clusters
from webcluster.library.items import Items
from webcluster.library.state import State
from webcluster.outline import paths, paths_by_position
from webcluster.parameters import Parameters
from webcluster.schemas import Change, ChangedCluster, Cluster, ClusterChange, Job, RemovedDocument

Namer = Callable[[Clustering, Collection[int]], Clustering]

_TOPICS_SHOWN = 3
_loaded_encoder = lru_cache(maxsize=2)(default_encoder)


def sort(items: Items, parameters: Parameters, model: str | None = None) -> State:
    started, name = time.time(), _namer(items, parameters)
    found = cluster_documents(items.documents, parameters, _encoder(model))
    return _state(name(found, ()), items, parameters, started, kind="cluster")


def assign(earlier: State, items: Items) -> State:
    if earlier.job.kind == "assign":
        if earlier.whole is None:
            raise ValueError(
                "a saved assignment holds only a part of the tree; use the result that it came from"
            )
        earlier = earlier.whole
    started, clusters = time.time(), engine_clusters(earlier.job.clusters)
    found = assign_documents(
        earlier.items.documents, clusters, items.documents, earlier.parameters, _encoder_of(earlier)
    )
    state = _state(found, items, earlier.parameters, started, kind="assign", parent=earlier.job.id)
    return replace(state, next_id=earlier.next_id, whole=earlier)


def update(earlier: State, items: Items, parameters: Parameters) -> State:
    started, name = time.time(), _namer(items, parameters)
    updated = update_clusters(
        Edition(earlier.items.documents, earlier.items.ids),
        engine_clusters(earlier.job.clusters),
        Edition(items.documents, items.ids),
        parameters,
        _encoder_of(earlier),
        earlier.next_id,
    )
    changes = {number: ClusterChange(**asdict(change)) for number, change in updated.changes.items()}
    found = name(updated.clustering, {number for number, change in changes.items() if not change.new})
    state = _state(found, items, parameters, started, changes, kind="update", parent=earlier.job.id)
    job = state.job
    job.new_documents = [position for position, origin in enumerate(updated.origins) if origin is None]
    changed = [
        (
            change.new,
            ChangedCluster(id=c.id, label=c.label, size=c.size, added=change.added, removed=change.removed),
        )
        for *_, c in paths(job.clusters)
        if (change := c.change) and (change.new or change.added)
    ]
    job.change = Change(
        added=len(job.new_documents),
        removed=len(updated.removed),
        new_clusters=[cluster for is_new, cluster in changed if is_new],
        grown_clusters=[cluster for is_new, cluster in changed if not is_new],
        gone_clusters=[
            ChangedCluster(id=c.id, label=c.label, size=0, added=0, removed=c.size) for c in updated.gone
        ],
    )
    return replace(state, next_id=updated.next_id, removed=_removed(earlier, updated.removed))


def features_of(state: State) -> Features:
    """For a result that was loaded from JSON, which leaves them out."""
    corpus, _, features = featurise(state.items.documents, state.parameters, _encoder_of(state))
    return take(features, corpus.rows)


def engine_clusters(clusters: Sequence[Cluster]) -> list[engine.Cluster]:
    return [
        engine.Cluster(c.id, c.label, c.keywords, c.documents, engine_clusters(c.subclusters), c.summary)
        for c in clusters
    ]


def _encoder(model: str | None) -> Encoder:
    usual, multilingual = configured_models()
    return _loaded_encoder(model or usual, multilingual)


def _encoder_of(state: State) -> Encoder:
    is_configured = state.model in configured_models()
    return _encoder(None if is_configured else state.model).for_model(state.model)


def _namer(items: Items, parameters: Parameters) -> Namer:
    """Refuses `naming: model` without an endpoint now, before the work."""
    if parameters.naming != "model" and not parameters.label_language:
        return lambda found, _: found
    from webcluster.naming import Endpoint, check_endpoint, name_clusters  # loads an HTTP client

    check_endpoint(parameters, endpoint := Endpoint.from_environment())

    def name(found: Clustering, keep: Collection[int]) -> Clustering:
        clusters, notes = name_clusters(found.clusters, items.documents, parameters, endpoint, keep)
        return replace(found, clusters=clusters, notes=[*found.notes, *notes])

    return name


def _state(
    found: Clustering,
    items: Items,
    parameters: Parameters,
    started: float,
    changes: Mapping[int, ClusterChange] | None = None,
    **job_fields: Any,
) -> State:
    has_ids = any(given is not None for given in items.ids)

    def shown(cluster: engine.Cluster) -> dict[str, Any]:
        return vars(cluster) | {
            "size": cluster.size,
            "ids": [items.ids[position] for position in cluster.documents] if has_ids else None,
            "change": changes[cluster.id] if changes else None,
            "subclusters": list(map(shown, cluster.subclusters)),
        }

    notes, total, ended = list(found.notes), len(items.documents), time.time()
    if bare := sum(bool(d.url and not d.title and not d.text and d.vector is None) for d in items.documents):
        notes.append(
            f"{bare} of the documents have only a URL. Nothing is fetched here: use webcluster.Client."
        )
    job = Job.model_validate(
        {
            **dict.fromkeys(("parent", "error", "expires_at")),
            **parameters.model_dump(include=set(Job.model_fields)),
            "id": uuid.uuid4().hex,
            "status": "succeeded",
            "progress": {"stage": "done", "done": total, "total": total},
            **dict.fromkeys(("created_at", "started_at"), datetime.fromtimestamp(started, UTC)),
            "finished_at": datetime.fromtimestamp(ended, UTC),
            "timings": {"clustering": round(ended - started, 4)},
            "clusters": list(map(shown, found.clusters)),
            "topics": [cluster.label for cluster in found.clusters[:_TOPICS_SHOWN]],
            "unclustered": found.unclustered,
            "language": found.language,
            "features": found.features.kind,
            "algorithm": found.algorithm,
            "similarity": found.similarity,
            "ranked_words": list(map(asdict, found.features.ranked_words)),
            "notes": notes,
            **job_fields,
        }
    )
    return State(
        job,
        items,
        parameters,
        found.model,
        found.scores,
        found.duplicate_of,
        found.memberships,
        features=found.features,
    )


def _removed(earlier: State, positions: Sequence[int]) -> list[RemovedDocument]:
    places = paths_by_position(earlier.job.clusters)

    def removed(position: int) -> RemovedDocument:
        document, path = earlier.items.documents[position], [c.id for c in places.get(position, ())]
        return RemovedDocument(
            parent_index=position,
            id=earlier.items.ids[position],
            url=document.url,
            title=document.title,
            cluster=next(iter(path), None),
            path=path,
        )

    return list(map(removed, positions))
