"""Gathers a backend's hits page by page."""

import threading
from concurrent.futures import Future
from contextlib import closing

from webcluster.backends import Backend
from webcluster.inputs.entries import InputError, Listing
from webcluster.inputs.records import paths_read
from webcluster.search.adapter import Hit, Json, ResultPage
from webcluster.search.replies import partial_note, read_hits, unmapped
from webcluster_worker.search.connection import Connection

PAGE_SIZE = 250
# For an engine that chooses its own page size and has no total.
MAX_PAGES = 50


def search_backend(backend: Backend, query: str, size: int) -> Listing:
    """Up to `size` hits in the engine's order, within the backend's timeout. Raises SearchError."""
    words = " ".join(backend.adapter.words(query).split())
    if not words:
        return Listing([], is_search=True)
    connection = Connection(backend)
    outcome: Future[Listing] = Future()

    def search() -> None:
        try:
            with closing(connection):
                listing = _Search(connection, backend, words).run(size)
            outcome.set_result(listing)
        except InputError as error:
            outcome.set_exception(connection.failure(f"gave hits that can't be used: {error}"))
        except Exception as error:
            outcome.set_exception(error)

    # A socket's timeout covers one read, and not the name's lookup. Waiting for a thread covers everything.
    threading.Thread(target=search, name="search", daemon=True).start()
    try:
        return outcome.result(backend.timeout)
    except TimeoutError:
        raise connection.too_slow() from None


class _Search:
    def __init__(self, connection: Connection, backend: Backend, words: str) -> None:
        self._connection = connection
        self._backend = backend
        self._adapter = backend.adapter
        self._words = words
        self._fields = {str(ours): theirs for ours, theirs in backend.fields.items()}
        self._within: list[str] = []  # the fields to search, if the engine must be told

    def run(self, size: int) -> Listing:
        found: dict[str, Hit] = {}
        notes = []
        offset = 0
        for number in range(1, MAX_PAGES + 1):
            hits, reply = self._page(ResultPage(number, offset, min(PAGE_SIZE, size - offset)))
            known = len(found)
            for hit in hits:
                found.setdefault(self._adapter.identity(hit), hit)
            if shortfall := self._adapter.shortfall(reply):
                if not (found and self._adapter.tolerates_shortfall):
                    raise self._connection.failure(f"answered only in part: {shortfall}")
                notes = [partial_note(self._connection.redacted(shortfall))]
            offset = offset + len(hits) if self._adapter.has_indexes else len(found)
            total = self._adapter.total(reply)
            if len(found) == known or offset >= size or (total is not None and offset >= total):
                break
        hits = list(found.values())[:size]
        listing = read_hits(hits, self._fields, self._adapter)
        # Engines leave out empty fields, so one query's hits may all lack a field that others have.
        absent = unmapped(hits, self._fields).items()
        listing.notes = notes + [f'No hit has "{path}", the backend\'s {field}.' for field, path in absent]
        listing.format = self._backend.kind
        return listing

    def _page(self, page: ResultPage) -> tuple[list[Hit], Json]:
        request = self._adapter.request(self._backend, self._words, page, self._within)
        status, reply = self._connection.ask(request)
        may_retry = page.number == 1 and not self._within
        if may_retry and (sample := self._adapter.sample_request(self._backend, reply)):
            records = [hit.record for hit in self._connection.hits_in(*self._connection.ask(sample))]
            paths = paths_read(records, self._fields)
            read = (path for field in ("title", "snippet", "text") for path in paths.get(field, ()))
            self._within = [path.removeprefix("_source.") for path in read]
            if self._within:
                return self._page(page)
        return self._connection.hits_in(status, reply), reply
