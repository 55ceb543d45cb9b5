"""Places a job's documents in the clusters of a finished job."""

from collections.abc import Mapping

from webcluster.engine.assign import assign_documents
from webcluster.engine.types import Document
from webcluster_worker.steps.context import Work
from webcluster_worker.steps.load import load_earlier
from webcluster_worker.steps.outcome import Outcome


def assign(work: Work, newcomers: Mapping[int, Document]) -> Outcome:
    earlier = load_earlier(work, sample=True)
    placed = assign_documents(
        list(earlier.documents.values()),
        earlier.clusters,
        list(newcomers.values()),
        work.options,
        work.encoder.for_model(earlier.result.model),
    )
    return Outcome(placed, list(newcomers), earlier.result.next_cluster_id)
