"""Renaming, merging and moving by hand, and taking that back. Each answers with the edited job."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import Blueprint

from webcluster.schemas import (
    EditPage,
    EditRequest,
    Job,
    LabelRequest,
    MergeRequest,
    MoveRequest,
    NameRequest,
)
from webcluster.store import edits
from webcluster.store.edits import EditConflict, EditError, Editor, NoSuchCluster
from webcluster_api.problems import Refusal
from webcluster_api.routes.queries import Paging
from webcluster_api.routes.results import require_clusters
from webcluster_api.state import service
from webcluster_api.submission import awaited, own_job, reading
from webcluster_api.validation import route

blueprint = Blueprint("edits", __name__)

_edit = route("Edits", {200: Job}, 404, 409, 413)
_STATUS = {NoSuchCluster: 404, EditConflict: 409, EditError: 422}


@blueprint.patch("/jobs/<job:job_id>")
@_edit
def name_job(job_id: str, json: NameRequest) -> Job:
    """Name a job."""
    with _editing(job_id, json, needs_clusters=False) as editor:
        editor.name(json.name or None)
    return awaited(job_id, wait=0)


@blueprint.patch("/jobs/<job:job_id>/clusters/<int:cluster_id>")
@_edit
def rename_cluster(job_id: str, cluster_id: int, json: LabelRequest) -> Job:
    """Give a cluster another label."""
    with _editing(job_id, json) as editor:
        editor.rename(cluster_id, json.label)
    return awaited(job_id, wait=0)


@blueprint.post("/jobs/<job:job_id>/clusters/<int:cluster_id>/merge")
@_edit
def merge_clusters(job_id: str, cluster_id: int, json: MergeRequest) -> Job:
    """Join other clusters to this one, which keeps its id and label and takes over their subclusters."""
    with _editing(job_id, json) as editor:
        editor.merge(cluster_id, json.clusters)
    return awaited(job_id, wait=0)


@blueprint.post("/jobs/<job:job_id>/clusters/<int:cluster_id>/documents")
@_edit
def move_documents(job_id: str, cluster_id: int, json: MoveRequest) -> Job:
    """Move documents to this cluster. One that is left empty goes."""
    with _editing(job_id, json) as editor:
        editor.move(cluster_id, json.documents)
    return awaited(job_id, wait=0)


@blueprint.post("/jobs/<job:job_id>/unclustered/documents")
@_edit
def uncluster_documents(job_id: str, json: MoveRequest) -> Job:
    """Take documents out of their clusters."""
    with _editing(job_id, json) as editor:
        editor.move(None, json.documents)
    return awaited(job_id, wait=0)


@blueprint.post("/jobs/<job:job_id>/undo")
@_edit
def undo_edit(job_id: str, json: EditRequest) -> Job:
    """Take back the latest edit that has not been undone."""
    with _editing(job_id, json, needs_clusters=False) as editor:
        editor.undo()
    return awaited(job_id, wait=0)


@blueprint.get("/jobs/<job:job_id>/edits")
@route("Edits", {200: EditPage}, 404)
def list_edits(job_id: str, query: Paging) -> EditPage:
    """Page through a job's edits, newest first."""
    with reading(job_id) as (connection, job):
        return edits.page(connection, job, query.offset, query.limit)


@contextmanager
def _editing(job_id: str, request: EditRequest, needs_clusters: bool = True) -> Iterator[Editor]:
    try:
        with service().database.write() as connection:
            job = own_job(connection, job_id, lock=True)
            if needs_clusters:
                require_clusters(job)
            yield Editor(connection, job, request.revision)
    except EditError as error:
        raise Refusal(_STATUS[type(error)], str(error)) from None
