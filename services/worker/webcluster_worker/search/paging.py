"""Gathers a backend's hits page by page."""

import json
import threading
from concurrent.futures import Future
from contextlib import closing
from typing import Any

from webcluster.backends import Backend
from webcluster.inputs.entries import Entry, InputError
from webcluster.inputs.results import entries_of, error_of, hits_of
from webcluster_worker.search.connection import Connection
from webcluster_worker.search.queries import Page, query_for, searchable

PAGE_SIZE = 250
# SearXNG chooses its own page size and has no total, and each page asks every engine behind it again.
MAX_PAGES = 50


def search_backend(backend: Backend, query: str, size: int) -> list[Entry]:
    """Up to `size` hits in the engine's order, within the backend's timeout. Raises SearchError."""
    words = searchable(backend, query)
    if not words:
        return []
    connection = Connection(backend)
    outcome: Future[list[Entry]] = Future()

    def search() -> None:
        try:
            with closing(connection):
                entries = entries_of(_hits(connection, backend, words, size), backend.fields)
            outcome.set_result(entries)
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


def _hits(connection: Connection, backend: Backend, words: str, size: int) -> list[Any]:
    found: dict[str, Any] = {}
    offset = 0
    for number in range(1, MAX_PAGES + 1):
        page = Page(number, offset, min(PAGE_SIZE, size - offset))
        reply = connection.ask(query_for(backend, words, page))
        # Some of SearXNG's engines always fail, so past its first page an empty one is just the end.
        if (error := error_of(reply)) and not (found and backend.kind == "searxng"):
            raise connection.failure(f"failed: {error}")
        hits = hits_of(reply) or []
        known = len(found)
        for hit in hits:
            found.setdefault(_identity(backend, hit), hit)
        offset = len(found) if backend.kind == "searxng" else offset + len(hits)
        if len(found) == known or offset >= size or _is_past_total(reply, offset):
            break
    return list(found.values())[:size]


def _identity(backend: Backend, hit: Any) -> str:
    """Pages overlap when the index changes in between, and SearXNG's do as a rule."""
    match hit:
        case {"_index": index, "_id": key}:
            return json.dumps([index, key])
        case {"url": str(url)} if backend.kind == "searxng":
            return url
    return json.dumps(hit)


def _is_past_total(reply: Any, offset: int) -> bool:
    """Meilisearch's total is only an estimate, so there an empty page marks the end."""
    match reply:
        case {"hits": {"total": {"value": int(total), "relation": "eq"}}} | {
            "response": {"numFound": int(total)}
        }:
            return offset >= total
    return False
