"""Runs the engine on what was read, and ends the job with its result."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from webcluster.engine.pipeline import cluster_documents
from webcluster.engine.types import Document
from webcluster.naming import Endpoint, check_endpoint, name_clusters
from webcluster.store import jobs, results
from webcluster.store.database import Record
from webcluster_worker.steps.assign import assign
from webcluster_worker.steps.context import JobFailure, Work
from webcluster_worker.steps.load import load_documents
from webcluster_worker.steps.outcome import Outcome
from webcluster_worker.steps.update import update

log = logging.getLogger(__name__)


def cluster(work: Work) -> None:
    with work.timed("clustering"):
        readable, reasons = work.lease.read(partial(load_documents, job=work.job))
        if reasons and not readable:
            reason, count = Counter(reasons.values()).most_common(1)[0]
            raise JobFailure(
                f"No document could be read. The commonest reason ({count} of {len(reasons)}): {reason}",
                skipped=list(reasons),
            )
        outcome = _sort(work, readable)
        rows = outcome.rows()
    timings = {"queued": work.job.started_at - work.job.created_at, **work.timings}
    report = outcome.report() | {
        "skipped": list(reasons),
        "timings": {stage: round(seconds, 4) for stage, seconds in timings.items()},
    }

    def finish(connection: Connection, job: Record) -> None:
        work.encoder.save(connection)
        results.save(connection, job.id, report, rows)
        jobs.end(connection, job, "succeeded", timings=timings)

    work.lease.write(finish)
    log.info(
        "succeeded: %d documents in %d clusters, %d skipped",
        len(readable),
        len(outcome.clustering.clusters),
        len(reasons),
    )


def _sort(work: Work, readable: Mapping[int, Document]) -> Outcome:
    if work.job.assign_to and work.job.kind != "update":
        return assign(work, readable)
    endpoint, documents = Endpoint.from_settings(work.tools.settings), list(readable.values())
    check_endpoint(work.options, endpoint)
    if work.job.kind == "update":
        outcome = update(work, readable)
    else:
        gathered = work.job.gathered["count"] if work.job.gathered else 0
        outcome = Outcome(
            cluster_documents(documents, work.options, work.encoder, gathered=gathered), list(readable)
        )
    if work.options.naming == "model":
        work.lease.progress(next_within=endpoint.timeout)
    found = outcome.clustering
    kept = {number for number, change in outcome.changes.items() if not change["new"]}
    named, notes = name_clusters(
        found.clusters, documents, work.options, endpoint, keep=kept, before_call=work.lease.progress
    )
    return replace(outcome, clustering=replace(found, clusters=named, notes=[*found.notes, *notes]))
