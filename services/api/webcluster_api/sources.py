"""Turns a request's source of documents into a job: a list, a file, a search or a site."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from webcluster.inputs.entries import Entry, Fields, InputError, Listing, TooManyDocuments
from webcluster.inputs.files import read_listing
from webcluster.limits import MAX_DOCUMENTS
from webcluster.schemas import STORED, JobOptions, JobRequest, Listed, Search, given_options
from webcluster.search.replies import read_reply
from webcluster.store.jobs import NewJob
from webcluster_api.access import owner
from webcluster_api.bodies import upload
from webcluster_api.problems import Refusal
from webcluster_api.routes.queries import SubmitHeaders, SubmitQuery, Wait
from webcluster_api.state import service
from webcluster_api.submission import Answer, accept, answer, with_entries
from webcluster_api.validation import validated


def submit(
    query: Wait,
    headers: SubmitHeaders,
    body: Listed | None,
    inherited: Mapping[str, Any] | None = None,
    earlier_input: Mapping[str, Any] | None = None,
    **job_fields: Any,
) -> Answer:
    """Accepts a job from the body or, without one, from the uploaded file. `job_fields` are NewJob's."""
    listing, mapped = _listing_and_mapping(body, query, (earlier_input or {}).get("mapped", {}))
    report = listing.report()
    named = {"query": listing.query} if listing.query else {}
    given = (given_options(body) if body else {}) | given_options(query)
    search, site = (body.search, body.site) if isinstance(body, JobRequest) else (None, None)
    inherited = dict(inherited or {})
    if site or (body and body.urls):  # these have no text unless they are fetched, whatever the parent did
        inherited.pop("fetch", None)
    options = validated(JobOptions, inherited | named | given)
    job = NewJob(
        owner(),
        options,
        total=len(listing.entries),
        search=search and allowed_search(search, options),
        site=site.model_dump() if site else _site_of_index(listing),
        input=report and report | {"mapped": mapped},
        headings=listing.columns,
        **job_fields,
    )
    if job.site and options.fetch == "never":
        source = "a site's pages" if site else "a sitemap index lists other sitemaps, which"
        raise Refusal(422, f'fetch: {source} have to be fetched; leave out "never"')
    fill = with_entries(job, listing.entries, listing.fetch)
    return answer(accept(job, fill, headers.idempotency_key), query.wait)


def allowed_search(search: Search, options: JobOptions) -> Search:
    if search.backend not in (usable := backend_kinds()):
        raise Refusal(422, f"search.backend: there is no such backend; choose from {', '.join(usable)}")
    if not (options.query or "").strip():
        raise Refusal(422, "query: a search needs the words to search for")
    return search


def backend_kinds() -> dict[str, str]:
    """The backends that the caller may use, by name."""
    configured = {
        name: backend.kind for name, backend in service().backends.items() if backend.allows(owner())
    }
    return {**configured, STORED: STORED}


def _listing_and_mapping(body: Listed | None, query: Wait, earlier: Fields) -> tuple[Listing, Fields]:
    """Without `fields` of its own, a list is read with the earlier job's, if they fit it."""
    given = (query.fields if isinstance(query, SubmitQuery) else None) or (body.fields if body else None)
    fields = {str(ours): theirs for ours, theirs in (given or {}).items() if theirs}
    source = body or upload() or b""
    if earlier and not fields and (body is None or body.results is not None):
        with suppress(InputError):
            return _listing(source, earlier), earlier
    return _listing(source, fields), fields


def _listing(body: Listed | bytes, fields: Fields) -> Listing:
    if isinstance(body, bytes):
        return read_listing(body, fields)
    if body.results is not None:
        try:
            return read_reply(body.results, fields)
        except InputError as error:
            if not isinstance(error, TooManyDocuments) and not str(error).startswith(("results", "fields")):
                error.args = (f"results: {error}",)
            raise
    if fields:
        raise Refusal(422, "fields: it applies only to results and files")
    listed = [Entry(url=url) for url in body.urls or ()]
    return Listing(listed + [Entry(**vars(document)) for document in body.documents or ()])


def _site_of_index(listing: Listing) -> dict[str, Any] | None:
    if not listing.sitemaps:
        return None
    return {"url": listing.sitemaps[0], "limit": MAX_DOCUMENTS, "sitemaps": listing.sitemaps}
