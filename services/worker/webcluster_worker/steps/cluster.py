"""Runs the engine on what was read, and ends the job with its result."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from sqlalchemy import Connection

from webcluster.engine.pipeline import cluster_documents
from webcluster.engine.types import Clustering, Document
from webcluster.limits import MAX_TEXT_LENGTH
from webcluster.store import documents, jobs, results
from webcluster.store.database import Record
from webcluster_worker.lease import STALL_SECONDS
from webcluster_worker.steps.assign import assign
from webcluster_worker.steps.context import JobFailure, Work
from webcluster_worker.steps.outcome import Outcome, StoredOutcome
from webcluster_worker.steps.read import as_document

# The larger the job, the less of each document is loaded, so that a worker's memory stays bounded.
_CHARACTERS_A_JOB = 100_000_000
_LEAST_CHARACTERS = 2_000
# The engine gives no sign of life, so it gets an allowance: many times what it needs.
_SECONDS_A_DOCUMENT = 0.03
_MOST_SUBGROUPS = 6

log = logging.getLogger(__name__)


def cluster(work: Work) -> None:
    with work.timed("clustering"):
        readable, reasons = work.lease.read(partial(_load, job=work.job))
        if reasons and not readable:
            reason, count = Counter(reasons.values()).most_common(1)[0]
            raise JobFailure(
                f"No document could be read. The commonest reason ({count} of {len(reasons)}): {reason}",
                skipped=list(reasons),
            )
        work.lease.progress(next_within=STALL_SECONDS + _SECONDS_A_DOCUMENT * len(readable))
        outcome = (assign if work.job.assign_to else _find_clusters)(work, list(readable.values()))
        stored = StoredOutcome(outcome, positions=list(readable))
    timings = {"queued": work.job.started_at - work.job.created_at, **work.timings}
    report = stored.report | {
        "skipped": list(reasons),
        "timings": {stage: round(seconds, 4) for stage, seconds in timings.items()},
    }

    def finish(connection: Connection, job: Record) -> None:
        work.encoder.save(connection)
        results.save(
            connection, job.id, report, stored.terms, stored.clusters, stored.assignments(), stored.vectors()
        )
        jobs.end(connection, job, "succeeded", timings=timings)

    work.lease.write(finish)
    log.info(
        "succeeded: %d documents in %d clusters, %d skipped",
        len(readable),
        len(stored.clusters),
        len(reasons),
    )


def _load(connection: Connection, job: Record) -> tuple[dict[int, Document], dict[int, str]]:
    """By position: the documents that have text, and why the others have none."""
    characters = min(MAX_TEXT_LENGTH, max(_LEAST_CHARACTERS, _CHARACTERS_A_JOB // max(1, job.total)))
    readable, reasons = {}, {}
    for position, url, title, text, has_text, reason in documents.content(
        connection, job.id, job.total, characters
    ):
        if has_text:
            readable[position] = as_document(url, title, text)
        else:
            reasons[position] = reason
    return readable, reasons


def _find_clusters(work: Work, readable: Sequence[Document]) -> Outcome:
    found = cluster_documents(readable, work.options, work.encoder)
    if len(found.clusters) < 2 and (k := _subgroups_wanted(work, found)):
        found = cluster_documents(readable, work.options.model_copy(update={"k": k}), work.encoder)
    return Outcome(
        clusters=found.clusters,
        groups=found.groups,
        scores=found.scores,
        duplicate_of=found.duplicate_of,
        features=found.features,
        memberships=found.memberships,
        report={
            "language": found.language,
            "algorithm": found.algorithm,
            "similarity": found.similarity,
            "notes": found.notes,
            "ranked_words": [asdict(word) for word in found.features.ranked_words],
        },
    )


def _subgroups_wanted(work: Work, found: Clustering) -> int | None:
    """One topic gives one cluster; but whoever gathers a topic has asked to see it divided."""
    distinct = found.duplicate_of.count(None)
    has_say = {"k", "granularity"} & work.options.model_fields_set or found.algorithm == "dbscan"
    if work.job.kind != "gather" or has_say or distinct < 4:
        return None
    return max(2, min(_MOST_SUBGROUPS, math.isqrt(distinct // 3)))
