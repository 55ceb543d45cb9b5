"""A job's result as the API shows it: the tree, and what an update changed."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from webcluster.store import edits, results
from webcluster.store.database import Record
from webcluster.store.tables.documents import documents
from webcluster.store.tables.results import clusters
from webcluster.store.tree import Node

_TOPICS_SHOWN = 3
_GIVEN_IDS = select(*documents.c["position", "given_id"]).where(
    documents.c.job_id == bindparam("job"), documents.c.given_id.is_not(None)
)


def details(connection: Connection, job: Record, report: Mapping[str, Any] | None) -> dict[str, Any]:
    """The fields of schemas.Job that come from its result and its edits."""
    shown = dict(report or {})
    if job.revision:
        shown["last_edit"] = edits.last_standing(connection, job.id)
    if job.status != "succeeded":
        return shown
    tree = results.tree_of(connection, job.id, shown)
    ids, new = given_ids(connection, job.id), set(shown.get("new_documents", ()))

    def nested(node: Node) -> dict[str, Any]:
        return vars(node) | {
            "size": len(node.documents),
            "ids": [ids.get(position) for position in node.documents] if ids else None,
            "change": node.change and node.change | {"added": len(new.intersection(node.documents))},
            "subclusters": [nested(child) for child in tree.children(node.id)],
        }

    top = tree.children(None)
    return shown | {
        "clusters": [nested(node) for node in top],
        "topics": [node.label for node in top[:_TOPICS_SHOWN]],
        "change": results.change(tree, shown),
    }


def topics(connection: Connection, job_ids: Collection[str]) -> Mapping[str, Sequence[str]]:
    """The labels of each job's largest clusters, for the list of jobs."""
    rank = func.row_number().over(
        partition_by=clusters.c.job_id, order_by=(clusters.c.size.desc(), clusters.c.id)
    )
    ranked = (
        select(clusters.c.job_id, clusters.c.label, rank.label("rank"))
        .where(clusters.c.job_id.in_(job_ids), clusters.c.parent.is_(None))
        .subquery()
    )
    labels = defaultdict(list)
    for row in connection.execute(
        select(ranked).where(ranked.c.rank <= _TOPICS_SHOWN).order_by(ranked.c.rank)
    ):
        labels[row.job_id].append(row.label)
    return labels


def given_ids(connection: Connection, job_id: str) -> dict[int, int | str]:
    """The caller's own ids, by position."""
    rows = connection.execute(_GIVEN_IDS, {"job": job_id}).all()
    # Parsed as one array, which is several times faster than one by one.
    ids = json.loads(f"[{','.join(given for _, given in rows)}]")
    return {position: given for (position, _), given in zip(rows, ids, strict=True)}
