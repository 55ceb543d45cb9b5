"""A job's documents, vectors and export."""

from collections.abc import Iterator

from flask import Blueprint, Response

from webcluster.export import ExportRow, csv_lines
from webcluster.schemas import UNFINISHED, DocumentPage, VectorPage
from webcluster.store import results
from webcluster.store.database import BATCH
from webcluster_api.problems import Refusal
from webcluster_api.routes.queries import DocumentPaging, Export, Paging
from webcluster_api.state import service
from webcluster_api.submission import own_job
from webcluster_api.validation import route

blueprint = Blueprint("results", __name__)


@blueprint.get("/jobs/<job:job_id>/documents")
@route("Results", {200: DocumentPage}, 404)
def list_documents(job_id: str, query: DocumentPaging) -> DocumentPage:
    """Page through a job's documents, in the order of the request."""
    with service().database.read() as connection:
        total = own_job(connection, job_id).total
        return DocumentPage(
            total=total, documents=results.document_page(connection, job_id, query.offset, query.limit)
        )


@blueprint.get("/jobs/<job:job_id>/vectors")
@route("Results", {200: VectorPage}, 404)
def list_vectors(job_id: str, query: Paging) -> VectorPage:
    """Page through the feature vectors of the documents that were read."""
    with service().database.read() as connection:
        own_job(connection, job_id)
        return results.vector_page(connection, job_id, query.offset, query.limit)


@blueprint.get("/jobs/<job:job_id>/export")
@route("Results", {200: None}, 404, 409)
def export_job(job_id: str, query: Export) -> Response:
    """Download a row for each document: a file's own columns, then cluster, label, score and reason."""
    database = service().database
    with database.read() as connection:
        job = own_job(connection, job_id)
    if job.status in UNFINISHED:
        raise Refusal(409, f"The job is still {job.status}. Wait for it to end.")

    def rows() -> Iterator[ExportRow]:
        for offset in range(0, job.total, BATCH):
            # A connection for each batch, so that a slow download holds none.
            with database.read() as connection:
                batch = results.export_page(connection, job_id, offset, BATCH)
            yield from batch

    attachment = {"Content-Disposition": f'attachment; filename="webcluster-{job_id}.{query.format}"'}
    return Response(csv_lines(job.headings, rows()), mimetype="text/csv", headers=attachment)
