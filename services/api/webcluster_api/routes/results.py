"""A job's documents and vectors."""

from collections.abc import Sequence

from flask import Blueprint

from webcluster.schemas import ClusterChoice, DocumentPage, RemovedPage, VectorPage
from webcluster.store import result_pages, results
from webcluster.store.database import Record
from webcluster.store.tree import UNCLUSTERED, Tree
from webcluster_api.problems import Refusal
from webcluster_api.routes.queries import DocumentPaging, Paging
from webcluster_api.submission import reading
from webcluster_api.validation import route

blueprint = Blueprint("results", __name__)


@blueprint.get("/jobs/<job:job_id>/documents")
@route("Results", {200: DocumentPage}, 404, 409)
def list_documents(job_id: str, query: DocumentPaging) -> DocumentPage:
    """Page through a job's documents, or one cluster's, in the order of the request."""
    with reading(job_id) as (connection, job):
        tree = results.tree_of(connection, job_id)
        positions = chosen_positions(job, tree, query.cluster)
        page = positions[query.offset : query.offset + query.limit]
        return DocumentPage(
            total=len(positions), documents=result_pages.document_page(connection, job, tree, page)
        )


@blueprint.get("/jobs/<job:job_id>/removed")
@route("Results", {200: RemovedPage}, 404)
def list_removed(job_id: str, query: Paging) -> RemovedPage:
    """Page through the documents that an update no longer has."""
    with reading(job_id) as (connection, _):
        return result_pages.removed_page(connection, job_id, query.offset, query.limit)


@blueprint.get("/jobs/<job:job_id>/vectors")
@route("Results", {200: VectorPage}, 404)
def list_vectors(job_id: str, query: Paging) -> VectorPage:
    """Page through the feature vectors of the documents that were read."""
    with reading(job_id) as (connection, _):
        return result_pages.vector_page(connection, job_id, query.offset, query.limit)


def require_clusters(job: Record) -> None:
    if job.status != "succeeded":
        raise Refusal(409, f"The job is {job.status}; only one that has succeeded has clusters.")


def chosen_positions(job: Record, tree: Tree, cluster: ClusterChoice | None) -> Sequence[int]:
    """In rising order: all of the job's, or those that a `cluster` parameter asks for."""
    if cluster is None:
        return range(job.total)
    require_clusters(job)
    if cluster != "unclustered" and not tree.has_cluster(cluster):
        raise Refusal(422, f"cluster: {tree.why_missing(cluster)}")
    return sorted(tree.nodes[UNCLUSTERED if cluster == "unclustered" else cluster].documents)
