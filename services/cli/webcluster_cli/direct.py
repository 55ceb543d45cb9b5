"""Clusters with the library where nothing is to be fetched, searched or kept.

Starting a service takes far longer than clustering a short list. Whatever is unusual about a request is
left to the service all the same, so that each refusal and each reason for a skip is worded once.
"""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from webcluster.export.contents import Contents, Row
from webcluster.inputs.cleaned import cleaned, is_to_be_fetched
from webcluster.inputs.entries import AmbiguousInput, Entry, InputError, Listing
from webcluster.inputs.files import read_listing
from webcluster.inputs.job_requests import is_file_json
from webcluster.inputs.json_text import load_json
from webcluster.methods import MethodError
from webcluster.schemas import InputReport, JobOptions, JobRequest, given_options
from webcluster.urls import without_credentials
from webcluster_cli.failures import Exit, Failure, refusal
from webcluster_cli.imports import quick_imports
from webcluster_cli.progress import progress_bar

_DOCUMENTS_WORTH_A_BAR = 500


def cluster_directly(source: dict[str, Any], given: dict[str, Any]) -> Contents | None:
    """None if the job needs a service."""
    try:
        if (read := _read(source)) is None:
            return None
        listing, own_options = read
        options = JobOptions.model_validate(own_options | given)
        entries = [cleaned(entry) for entry in listing.entries]
        fetch = options.fetch if "fetch" in options.model_fields_set else listing.fetch
        is_ready = [(e.title or e.text) and not (e.problem or is_to_be_fetched(e, fetch)) for e in entries]
        return _cluster(listing, entries, options) if entries and all(is_ready) else None
    except ValidationError:
        return None
    except AmbiguousInput as error:
        raise refusal(str(error), error.field, error.choices) from None
    except (InputError, MethodError) as error:
        raise refusal(str(error)) from None


def _read(source: dict[str, Any]) -> tuple[Listing, dict[str, Any]] | None:
    """The documents, and the options that the file itself sets."""
    request: Any = source
    if "file" in source:
        request = None
        if source["file"].lstrip().startswith((b"{", b"\xef\xbb\xbf{")):
            with suppress(InputError):
                request = load_json(source["file"])
        if request is None or is_file_json(request):
            listing = read_listing(source["file"], source["fields"])
            return listing, {"query": listing.query}
    body = JobRequest.model_validate(request)
    if not body.documents or source.get("fields"):
        return None
    return Listing([Entry(**vars(document)) for document in body.documents]), given_options(body)


def _cluster(listing: Listing, entries: list[Entry], options: JobOptions) -> Contents:
    with quick_imports():
        from webcluster.engine.types import EngineError
        from webcluster.library import Result
        from webcluster.library.items import items_of
        from webcluster.library.sorting import sort

    try:
        with progress_bar() if len(entries) > _DOCUMENTS_WORTH_A_BAR else nullcontext() as show:
            if show:
                show("clustering", 0, 0)
            contents = Result(sort(items_of(entries), options)).contents()
    except EngineError as error:
        raise Failure(Exit.JOB_FAILED, str(error)) from None
    contents.job.notes[:0] = listing.notes
    if listing.format:
        contents.job.input = InputReport(format=listing.format, fields=listing.fields)

    def with_cells(positions: Sequence[int]) -> Iterator[Row]:
        for row in contents.read(positions):
            entry = entries[row.position]
            yield replace(row, cells=entry.cells, url=entry.url and without_credentials(entry.url))

    return replace(contents, read=with_cells, columns=listing.columns)
