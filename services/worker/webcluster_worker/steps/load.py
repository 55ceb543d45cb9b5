"""Loads a job's documents, and the result that it builds on, as the engine takes them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection

from webcluster.engine.placement import representatives
from webcluster.engine.types import Cluster, Document
from webcluster.limits import MAX_TEXT_LENGTH
from webcluster.store import documents, jobs, results
from webcluster.store.database import Record
from webcluster.store.tree import Tree
from webcluster_worker.steps.context import JobFailure, Work
from webcluster_worker.steps.pages import as_document

# The larger the job, the less of each document is loaded, so that a worker's memory stays bounded.
_CHARACTERS_A_JOB = 100_000_000
_LEAST_CHARACTERS = 2_000


@dataclass(frozen=True)
class Earlier:
    """A finished job as it stands, edits included."""

    result: Record
    tree: Tree
    documents: dict[int, Document]  # by position
    clusters: list[Cluster]  # pointing into the values of `documents`


def load_documents(connection: Connection, job: Record) -> tuple[dict[int, Document], dict[int, str]]:
    """By position: the documents that have text, and why the others have none."""
    return _documents(connection, job, documents.content(connection, job.id, job.total, _characters(job)))


def load_earlier(work: Work, sample: bool = False) -> Earlier:
    """The job whose clusters this one uses; with `sample`, only enough documents to stand for them."""

    def load(connection: Connection) -> Earlier | None:
        job, result = jobs.find(connection, work.job.assign_to), results.find(connection, work.job.assign_to)
        if job is None or result is None:
            return None
        tree = results.tree_of(connection, job.id, result.report)
        if sample:
            positions, places = list(tree.deepest), np.fromiter(tree.deepest.values(), np.intp)
            rows: Iterable[Record] = documents.content_of(
                connection, job.id, [positions[index] for index in representatives(places)]
            )
        else:
            rows = documents.content(connection, job.id, job.total, _characters(job))
        readable, _ = _documents(connection, job, rows)
        clusters = _clusters(tree, {position: index for index, position in enumerate(readable)})
        # Looked for again, so that an erasure at any moment of the reading is noticed.
        return Earlier(result, tree, readable, clusters) if jobs.find(connection, job.id) else None

    if (earlier := work.lease.read(load)) is None:
        raise JobFailure("The job whose clusters these documents were to join has been erased.")
    return earlier


def _characters(job: Record) -> int:
    return min(MAX_TEXT_LENGTH, max(_LEAST_CHARACTERS, _CHARACTERS_A_JOB // max(1, int(job.total))))


def _documents(
    connection: Connection, job: Record, rows: Iterable[Record]
) -> tuple[dict[int, Document], dict[int, str]]:
    readable, reasons = {}, {}
    for row in rows:
        if row.readable:
            readable[row.position] = as_document(row.url, row.title, row.text)
        else:
            reasons[row.position] = row.reason
    if job.dimensions:
        for position, packed in documents.given_vectors(connection, job.id, list(readable)).items():
            readable[position] = replace(readable[position], vector=np.frombuffer(packed, "<f4"))
    return readable, reasons


def _clusters(tree: Tree, index_of: Mapping[int, int], parent: int | None = None) -> list[Cluster]:
    return [
        Cluster(
            node.id,
            node.label,
            node.keywords,
            [index_of[position] for position in node.documents if position in index_of],
            _clusters(tree, index_of, node.id),
            node.summary,
        )
        for node in tree.children(parent)
    ]
