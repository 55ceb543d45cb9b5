"""Places a job's documents in the clusters of a finished job."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from sqlalchemy import Connection

from webcluster.engine.assign import assign_documents
from webcluster.engine.placement import representatives
from webcluster.engine.types import Cluster, Document
from webcluster.store import documents, jobs, results
from webcluster.store.database import Record
from webcluster_worker.steps.context import JobFailure, Work
from webcluster_worker.steps.load import engine_clusters, load_documents
from webcluster_worker.steps.outcome import Outcome

_ERASED = "The job whose clusters these documents were to join has been erased."


def assign(work: Work, newcomers: Mapping[int, Document]) -> Outcome:
    result, members, clusters = work.lease.read(partial(_load_members, job_id=work.job.assign_to))
    encoder = work.encoder.for_model(result.model)
    placed = assign_documents(members, clusters, list(newcomers.values()), work.options, encoder)
    return Outcome(placed, list(newcomers), result.next_cluster_id)


def _load_members(connection: Connection, job_id: str) -> tuple[Record, list[Document], list[Cluster]]:
    job, result = jobs.find(connection, job_id), results.find(connection, job_id)
    if job is None or result is None:
        raise JobFailure(_ERASED)
    tree = results.tree_of(connection, job_id, result.report)
    positions = list(tree.deepest)
    wanted = [positions[index] for index in representatives(np.fromiter(tree.deepest.values(), np.intp))]
    members, _ = load_documents(connection, job, documents.content_of(connection, job_id, wanted))
    # Checked again, so that an erasure at any moment of the reading is noticed.
    if jobs.find(connection, job_id) is None:
        raise JobFailure(_ERASED)
    index_of = {position: index for index, position in enumerate(members)}
    return result, list(members.values()), engine_clusters(tree, index_of)
