"""A job's result as a file."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from tempfile import SpooledTemporaryFile

from flask import Blueprint, Response, send_file

from webcluster import export
from webcluster.export.contents import Contents, Row
from webcluster.schemas import UNFINISHED, ExportOptions, ExportRequest, RemovedDocument
from webcluster.store import job_views, result_pages, results
from webcluster.store.database import BATCH, batches
from webcluster_api.problems import Refusal
from webcluster_api.routes.results import chosen_positions
from webcluster_api.submission import no_such_job, reading
from webcluster_api.validation import route

blueprint = Blueprint("export", __name__)

_BYTES_IN_MEMORY = 2**20


@blueprint.get("/jobs/<job:job_id>/export")
@route("Results", {200: None}, 404, 409)
def export_job(job_id: str, query: ExportOptions) -> Response:
    """Download a job, or one of its clusters, as a CSV file, a workbook or a report."""
    return _download(job_id, query)


@blueprint.post("/jobs/<job:job_id>/export")
@route("Results", {200: None}, 404, 409, 413)
def export_documents(job_id: str, json: ExportRequest) -> Response:
    """Download chosen documents of a job, such as those that match a filter."""
    return _download(job_id, json, json.documents)


def _download(job_id: str, options: ExportOptions, documents: list[int] | None = None) -> Response:
    contents = _contents(job_id, options, documents)
    # Written in full before any of it is sent, so that an erasure meanwhile gives a 404 and never a part.
    with ExitStack() as on_failure:
        file = on_failure.enter_context(SpooledTemporaryFile(_BYTES_IN_MEMORY))
        export.write(contents, options.format, file)
        on_failure.pop_all()
    size = file.tell()
    file.seek(0)
    name = f"webcluster-{job_id}.{options.format}"
    response = send_file(file, export.MEDIA_TYPES[options.format], as_attachment=True, download_name=name)
    response.content_length = size
    response.headers["Cache-Control"] = "no-store"
    return response


def _contents(job_id: str, options: ExportOptions, documents: list[int] | None) -> Contents:
    with reading(job_id) as (connection, job):
        if job.status in UNFINISHED:
            raise Refusal(409, f"The job is still {job.status}. Wait for it to end.")
        view = job_views.view(connection, job.owner, job_id)
        positions = chosen_positions(job, results.tree_of(connection, job_id), options.cluster)
    if view is None:
        raise no_such_job()
    if documents is not None:
        if unknown := [position for position in documents if not 0 <= position < job.total]:
            raise Refusal(422, f"documents: the job has no document {unknown[0]}; positions count from 0")
        positions = list(set(documents).intersection(positions))
    removed = partial(_removed, job_id, view.change.removed if view.change else 0)
    whole = Contents(view, range(job.total), partial(_rows, job_id), job.headings, removed)
    return whole if len(positions) == job.total else whole.only(positions)


def _rows(job_id: str, positions: Sequence[int]) -> Iterator[Row]:
    for batch in batches(positions):
        # A connection for each batch, so that a long export holds none.
        with reading(job_id) as (connection, _):
            rows = result_pages.export_rows(connection, job_id, sorted(batch))
        yield from (rows[position] for position in batch)


def _removed(job_id: str, count: int) -> Iterator[RemovedDocument]:
    for offset in range(0, count, BATCH):
        with reading(job_id) as (connection, _):
            page = result_pages.removed_page(connection, job_id, offset, BATCH)
        yield from page.documents
