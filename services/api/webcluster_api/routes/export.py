"""A job's result as a file."""

from collections.abc import Iterator

from flask import Blueprint, Response

from webcluster.export import ExportRow, csv_lines
from webcluster.schemas import UNFINISHED
from webcluster.store import jobs, result_pages, results
from webcluster.store.database import batches
from webcluster_api.problems import Refusal
from webcluster_api.routes.queries import Export
from webcluster_api.state import service
from webcluster_api.submission import reading
from webcluster_api.validation import route

blueprint = Blueprint("export", __name__)


@blueprint.get("/jobs/<job:job_id>/export")
@route("Results", {200: None}, 404, 409)
def export_job(job_id: str, query: Export) -> Response:
    """Download a row for each document: a file's own columns, then cluster, label, score and reason."""
    database = service().database
    with reading(job_id) as (connection, job):
        tree = results.tree_of(connection, job_id)
    if job.status in UNFINISHED:
        raise Refusal(409, f"The job is still {job.status}. Wait for it to end.")

    def rows() -> Iterator[ExportRow]:
        for positions in batches(range(job.total)):
            # A connection for each batch, so that a slow download holds none.
            with database.snapshot() as connection:
                if jobs.find(connection, job_id) is None:
                    # Breaks the download off, so that a part is never taken for the whole.
                    raise ConnectionAbortedError("the job was erased during its export")
                batch = result_pages.export_page(connection, job_id, tree, positions)
            yield from batch

    attachment = {"Content-Disposition": f'attachment; filename="webcluster-{job_id}.{query.format}"'}
    return Response(csv_lines(job.headings, rows()), mimetype="text/csv", headers=attachment)
