"""Places a job's documents in the clusters of a finished job."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from webcluster.engine.assign import assign_documents
from webcluster.engine.types import UNCLUSTERED, Cluster, Document
from webcluster.store import documents, jobs, results
from webcluster.store.database import Record
from webcluster_worker.steps.context import JobFailure, Work
from webcluster_worker.steps.outcome import Outcome
from webcluster_worker.steps.read import as_document

# Of a larger job, the most typical documents of each cluster stand for it.
_MEMBERS_COMPARED = 3_000


def assign(work: Work, newcomers: Sequence[Document]) -> Outcome:
    clusters, members, groups = work.lease.read(lambda connection: _members(connection, work.job.assign_to))
    placed = assign_documents(members, groups, newcomers, work.options, work.encoder)
    most_typical_first = np.argsort(-placed.scores, kind="stable")
    ordered_groups = placed.groups[most_typical_first]
    return Outcome(
        clusters=[
            Cluster(cluster.id, cluster.label, cluster.keywords, joined)
            for cluster in clusters
            if (joined := most_typical_first[ordered_groups == cluster.id].tolist())
        ],
        groups=placed.groups,
        scores=placed.scores,
        duplicate_of=placed.duplicate_of,
        features=placed.features,
        report={"language": placed.language, "algorithm": "assign", "notes": list(placed.notes)},
    )


def _members(connection: Connection, job_id: str) -> tuple[list[Record], list[Document], list[int]]:
    clusters = jobs.clusters_of(connection, job_id)
    listed = {cluster.id: cluster.documents for cluster in clusters}
    listed[UNCLUSTERED] = results.report_of(connection, job_id).get("unclustered", [])
    share = min(1.0, _MEMBERS_COMPARED / max(1, sum(map(len, listed.values()))))
    group_of = {
        position: group
        for group, positions in listed.items()
        for position in positions[: max(3, round(share * len(positions)))]
    }
    rows = documents.content_of(connection, job_id, list(group_of))
    # Checked last, so that an erasure at any moment of the reading is noticed.
    if jobs.find(connection, job_id) is None:
        raise JobFailure("The job whose clusters these documents were to join has been erased.")
    return (
        clusters,
        [as_document(row.url, row.title, row.text) for row in rows],
        [group_of[row.position] for row in rows],
    )
