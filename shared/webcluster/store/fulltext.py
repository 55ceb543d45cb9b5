"""The `stored` backend: full-text search over an owner's documents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select, text

from webcluster.store import documents as document_store
from webcluster.store import jobs as job_store
from webcluster.store.bulk import insert_rows
from webcluster.store.database import Record, batches
from webcluster.store.documents import SHOWN_TITLE, TEXT_KEY
from webcluster.store.search_terms import Analyzer
from webcluster.store.tables.documents import documents, search_entries, search_places
from webcluster.store.tables.jobs import jobs

_MATCHES = {
    "sqlite": text(
        "SELECT key, identity FROM search_words JOIN search_entries ON id = search_words.rowid "
        "WHERE search_words MATCH :query ORDER BY bm25(search_words, 5, 1), id DESC"
    ),
    "postgresql": text(
        "SELECT key, identity "
        "FROM search_words JOIN search_entries USING (id), websearch_to_tsquery('simple', :query) query "
        "WHERE words @@ query ORDER BY ts_rank(words, query, 1) DESC, id DESC"
    ),
}
_LISTED = search_entries.c.key.in_(bindparam("keys", expanding=True))
_IN_LIVE_JOB = (
    select((jobs.c.owner == bindparam("owner")) & ~job_store.EXPIRED)
    .where(jobs.c.id == search_places.c.job_id)
    .scalar_subquery()
)
_LATEST_PLACE = (
    select(search_places.c.job_id)
    .where(search_places.c.entry_key == search_entries.c.key, _IN_LIVE_JOB)
    .order_by(search_places.c.dated.desc(), search_places.c.job_id.desc(), search_places.c.position.desc())
    .limit(1)
)
_PLACES = select(
    search_entries.c.key,
    *(
        _LATEST_PLACE.with_only_columns(part).label(part.name)
        for part in search_places.c["job_id", "position", "dated"]
    ),
).where(_LISTED)
_COPIED = (*documents.c["given_id", "url"], SHOWN_TITLE.label("title"), TEXT_KEY.label("text_key"))
_HOLD = select(search_entries.c.key).where(_LISTED).order_by(search_entries.c.key).with_for_update(read=True)


def search(
    connection: Connection, owner: str, query: str, size: int, retention: int | None
) -> dict[bytes, Record]:
    """By entry key, the best documents that hold every word of the query. Nothing in it is an operator."""
    analyzer = Analyzer(owner)
    phrases = " ".join(f'"{terms}"' for part in query.split() if (terms := analyzer.terms(part)))
    if not phrases:
        return {}
    versions: dict[bytes, list[bytes]] = defaultdict(list)
    for key, identity in connection.execute(_MATCHES[connection.dialect.name], {"query": phrases}):
        versions[identity].append(key)
    places: list[Record] = []
    for ranked in batches(list(versions.values()), size):
        places += _latest(connection, ranked, {"owner": owner, **job_store.expiry_times(retention)})
        if len(places) >= size:
            break
    return _documents_at(connection, places[:size])


def add_hits(connection: Connection, job: Record, hits: dict[bytes, Record], fetch: bool) -> int:
    """Makes the hits a job's documents, but for those erased since the search. Returns how many."""
    # While its entry is locked, a hit's text stays; and whoever erases the entry next will see this copy.
    held = {key for keys in batches(sorted(hits)) for key in connection.scalars(_HOLD, {"keys": keys})}
    rows = [
        {
            "job_id": job.id,
            "position": position,
            "ready": False,
            "hit_key": key,
            "page_key": document_store.page_key(job.owner, hits[key].url)
            if fetch and hits[key].url
            else None,
            **{column.name: getattr(hits[key], column.name) for column in _COPIED},
        }
        for position, key in enumerate(key for key in hits if key in held)
    ]
    insert_rows(connection, documents, rows)
    job_store.change(connection, job.id, supplied_at=None)
    return len(rows)


def _latest(connection: Connection, ranked: Sequence[list[bytes]], live: dict[str, Any]) -> Iterator[Record]:
    """For each document, the place of its latest version that matches, if a live job holds any."""
    places = {
        place.key: place
        for keys in batches([key for versions in ranked for key in versions])
        for place in connection.execute(_PLACES, {"keys": keys, **live})
        if place.job_id
    }
    for versions in ranked:
        if held := [places[key] for key in versions if key in places]:
            yield max(held, key=lambda place: (place.dated, place.position))


def _documents_at(connection: Connection, places: Sequence[Record]) -> dict[bytes, Record]:
    by_job = defaultdict(list)
    for place in places:
        by_job[place.job_id].append(place.position)
    rows = {
        (job_id, row.position): row
        for job_id, positions in by_job.items()
        for row in document_store.select_at(connection, job_id, positions, _COPIED)
    }
    return {
        place.key: rows[place.job_id, place.position]
        for place in places
        if (place.job_id, place.position) in rows
    }
