"""The `stored` backend: full-text search over an owner's documents, by FTS5 or by PostgreSQL's own.

Jobs are indexed when their owner next searches, so those who never do pay nothing for it.
"""

import json
import re
import unicodedata
from collections import defaultdict

from sqlalchemy import Connection, insert, select, text

from webcluster.inputs.entries import Entry
from webcluster.store import jobs as job_store
from webcluster.store.database import BATCH, batches, digest
from webcluster.store.documents import READABLE, SHOWN_TITLE, TEXT
from webcluster.store.tables.documents import documents, search_entries
from webcluster.store.tables.jobs import jobs
from webcluster.urls import without_credentials

# Neither database splits Thai, Japanese or Chinese into words: index each character, and search for phrases.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_PUNCTUATION = re.compile(r"[\s!-/:-@\[-`{-~\u00a1-\u00bf\u2000-\u206f\u3000-\u303f]+")

_ADD_WORDS = {
    "sqlite": text("INSERT INTO search_words (rowid, title, text) VALUES (:id, :title, :text)"),
    "postgresql": text(
        "INSERT INTO search_words (id, words) VALUES "
        "(:id, setweight(to_tsvector('webcluster', :title), 'A') || to_tsvector('webcluster', :text))"
    ),
}
_MATCHES = {
    "sqlite": text(
        "SELECT search_entries.id, job_id, position, identity FROM search_words "
        "JOIN search_entries ON search_entries.id = search_words.rowid "
        "WHERE search_words MATCH :query AND owner = :owner "
        "ORDER BY bm25(search_words, 5, 1), search_entries.id DESC"
    ),
    "postgresql": text(
        "SELECT id, job_id, position, identity "
        "FROM search_words JOIN search_entries USING (id), websearch_to_tsquery('webcluster', :query) query "
        "WHERE words @@ query AND owner = :owner ORDER BY ts_rank(words, query, 1) DESC, id DESC"
    ),
}
_CONTENT = select(*documents.c["position", "given_id", "url"], SHOWN_TITLE.label("title"), TEXT.label("text"))


def unindexed_jobs(connection: Connection, owner: str) -> list[str]:
    wanted = (jobs.c.owner == owner, jobs.c.status == "succeeded", ~jobs.c.searchable, ~jobs.c.transient)
    return list(connection.scalars(select(jobs.c.id).where(*wanted).order_by(jobs.c.created_at)))


def index_job(connection: Connection, job_id: str) -> None:
    job = job_store.lock(connection, job_id)
    if job is None or job.searchable:
        return
    for first in range(0, job.total, BATCH):
        in_batch = documents.c.position.between(first, first + BATCH - 1)
        found = connection.execute(_CONTENT.where(documents.c.job_id == job_id, in_batch, READABLE))
        rows = {row.position: row for row in found}
        if not rows:
            continue
        entries = connection.execute(
            insert(search_entries).returning(*search_entries.c["id", "position"]),
            [
                {
                    "job_id": job_id,
                    "position": row.position,
                    "owner": job.owner,
                    "identity": digest(without_credentials(row.url))
                    if row.url
                    else digest(row.title, row.text),
                }
                for row in rows.values()
            ],
        )
        words = [
            {"id": key, "title": _words(rows[n].title), "text": _words(rows[n].text)} for key, n in entries
        ]
        connection.execute(_ADD_WORDS[connection.dialect.name], words)
    job_store.change(connection, job_id, searchable=True)


def search(connection: Connection, owner: str, query: str, size: int) -> list[Entry]:
    """The best documents that hold every word of the query. Nothing in it is taken as an operator."""
    phrases = " ".join(f'"{words}"' for part in query.split() if (words := _words(part)))
    if not phrases:
        return []
    best: dict[bytes, tuple[int, str, int]] = {}
    with connection.execute(_MATCHES[connection.dialect.name], {"query": phrases, "owner": owner}) as matches:
        for entry_id, job_id, position, identity in matches:
            # Of a document that several jobs hold, the latest version that matches.
            if identity in best or len(best) < size:
                best[identity] = max(best.get(identity, (0, "", 0)), (entry_id, job_id, position))
    places = [(job_id, position) for _, job_id, position in best.values()]
    by_job = defaultdict(list)
    for job_id, position in places:
        by_job[job_id].append(position)
    hits = {
        (job_id, row.position): Entry(
            id=row.given_id and json.loads(row.given_id), url=row.url, title=row.title, text=row.text
        )
        for job_id, positions in by_job.items()
        for batch in batches(positions)
        for row in connection.execute(
            _CONTENT.where(documents.c.job_id == job_id, documents.c.position.in_(batch))
        )
    }
    return [hits[place] for place in places if place in hits]


def purge(connection: Connection) -> None:
    """FTS5 only marks a deleted row's words; they stay in the index until it is rewritten."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("INSERT INTO search_words (search_words) VALUES ('optimize')")


def _words(prose: str) -> str:
    """Text in a form that both databases split and fold alike."""
    folded = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", prose.casefold())))
    return _PUNCTUATION.sub(" ", _UNSPACED.sub(r" \g<0> ", folded)).strip()
