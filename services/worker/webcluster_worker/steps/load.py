"""Loads a job's documents, and an earlier job's tree, as the engine takes them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from webcluster.engine.types import Cluster, Document
from webcluster.limits import MAX_TEXT_LENGTH
from webcluster.store import documents
from webcluster.store.database import Record
from webcluster.store.tree import Tree
from webcluster_worker.steps.read import as_document

# The larger the job, the less of each document is loaded, so that a worker's memory stays bounded.
_CHARACTERS_A_JOB = 100_000_000
_LEAST_CHARACTERS = 2_000


def characters_each(document_count: int) -> int:
    return min(MAX_TEXT_LENGTH, max(_LEAST_CHARACTERS, _CHARACTERS_A_JOB // max(1, document_count)))


def load_documents(
    connection: Connection, job: Record, rows: Iterable[Record] | None = None
) -> tuple[dict[int, Document], dict[int, str]]:
    """By position: the documents that have text, and why the others have none. All of them without `rows`."""
    if rows is None:
        rows = documents.content(connection, job.id, job.total, characters_each(job.total))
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


def engine_clusters(tree: Tree, index_of: Mapping[int, int], parent: int | None = None) -> list[Cluster]:
    """The tree with its positions translated. Those that `index_of` lacks are left out."""
    return [
        Cluster(
            node.id,
            node.label,
            node.keywords,
            [index_of[position] for position in node.documents if position in index_of],
            engine_clusters(tree, index_of, node.id),
            node.summary,
        )
        for node in tree.children(parent)
    ]
