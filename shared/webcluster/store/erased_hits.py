"""A stored search only borrows its hits: when one is erased, so is the search's copy and what came of it."""

import re
import struct
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, union, update

from webcluster.store import texts
from webcluster.store.database import Record, batches
from webcluster.store.tables.documents import borrowed_hits, documents, embeddings, pages
from webcluster.store.tables.jobs import jobs
from webcluster.store.tables.queue import WAITING_AGAIN, tasks
from webcluster.store.tables.results import clusters, edits, removed_documents, results, vectors

REASON = "The document that the search found has since been erased."
_NO_LABEL = "Erased"
_WORD = re.compile(r"\w+")
_REPORTED_WORDS = ("ranked_words", "change")

_KEYS = bindparam("keys", expanding=True, type_=documents.c.hit_key.type)
_IS_HIT = documents.c.hit_key.in_(_KEYS)
_IS_BORROWED = borrowed_hits.c.hit_key.in_(_KEYS)
_CONCERNED = union(
    select(documents.c.job_id).where(_IS_HIT), select(borrowed_hits.c.job_id).where(_IS_BORROWED)
)
_BLANK = dict.fromkeys(("given_id", "url", "page_key", "text_key", "hit_key")) | {
    "title": "",
    "problem": REASON,
}
_HELD_TEXTS = [
    select(key.table.c.title, texts.text_at(key)).where(key.table.c.job_id == bindparam("job"))
    for key in (documents.c.text_key, pages.c.text_key, borrowed_hits.c.read_text_key)
]


def blank(connection: Connection, entry_keys: Collection[bytes]) -> set[bytes]:
    """Empties the documents that were found under these entries. Returns the text keys to release."""
    released: set[bytes] = set()
    for keys in batches(list(entry_keys)):
        # Again and again, because a new job may copy or borrow another's hits until that one is locked.
        while concerned := sorted(connection.scalars(_CONCERNED, {"keys": keys})):
            for job_id in concerned:
                released |= _blank_in(connection, job_id, keys)
    return released


def _blank_in(connection: Connection, job_id: str, keys: Collection[bytes]) -> set[bytes]:
    connection.execute(select(jobs.c.id).where(jobs.c.id == job_id).with_for_update(key_share=True))
    own = (documents.c.job_id == job_id, _IS_HIT)
    hits = connection.execute(
        select(*documents.c["url", "title", "text_key"]).where(*own), {"keys": keys}
    ).all()
    released: set[bytes] = set()
    if hits:
        connection.execute(update(jobs).where(jobs.c.id == job_id).values(lost_hits=True))
        connection.execute(update(documents).where(*own).values(_BLANK), {"keys": keys})
        released = {hit.text_key for hit in hits if hit.text_key} | _drop_unused_pages(connection, job_id)
        _forget_vectors(connection, job_id)
    borrowed = _take_back(connection, job_id, keys)
    text_keys = released | {key for hit in borrowed for key in (hit.text_key, hit.read_text_key) if key}
    erased_texts = texts.load(connection, text_keys)
    erased = " ".join([*(f"{hit.url} {hit.title}" for hit in (*hits, *borrowed)), *erased_texts.values()])
    # A page that a search fetched has gone with that search, so any word may have been its.
    was_erased = erased.casefold().__contains__ if len(erased_texts) == len(text_keys) else lambda _: True
    connection.execute(delete(embeddings).where(embeddings.c.job_id == job_id))
    if _forget_phrases(connection, job_id, was_erased) or hits:
        connection.execute(update(jobs).where(jobs.c.id == job_id).values(revision=jobs.c.revision + 1))
        # The edits stand, but their history quotes labels.
        connection.execute(delete(edits).where(edits.c.job_id == job_id))
    return released


def _take_back(connection: Connection, job_id: str, keys: Collection[bytes]) -> Sequence[Record]:
    """Returns those of the hits that the job had borrowed."""
    own = delete(borrowed_hits).where(borrowed_hits.c.job_id == job_id, _IS_BORROWED)
    if borrowed := connection.execute(own.returning(borrowed_hits), {"keys": keys}).all():
        connection.execute(
            update(removed_documents)
            .where(removed_documents.c.job_id == job_id, removed_documents.c.hit_key.in_(keys))
            .values(given_id=None, url=None, title="", hit_key=None)
        )
        # A running task may have loaded the hits and their labels. Without its lease, it starts again.
        connection.execute(
            update(tasks)
            .where(tasks.c.job_id == job_id, tasks.c.step != "read", tasks.c.lease.is_not(None))
            .values(WAITING_AGAIN)
        )
    return borrowed


def forget_late(connection: Connection, job_id: str) -> None:
    """For a job that lost hits while it ran, and so may have saved more of them since."""
    texts.release(connection, _drop_unused_pages(connection, job_id))
    connection.execute(delete(embeddings).where(embeddings.c.job_id == job_id))
    _forget_vectors(connection, job_id)
    _forget_phrases(connection, job_id, lambda _: True)


def _drop_unused_pages(connection: Connection, job_id: str) -> set[bytes]:
    used = select(documents.c.page_key).where(documents.c.job_id == job_id, documents.c.page_key.is_not(None))
    dropped = delete(pages).where(pages.c.job_id == job_id, pages.c.key.not_in(used))
    return {key for key in connection.scalars(dropped.returning(pages.c.text_key)) if key}


def _forget_vectors(connection: Connection, job_id: str) -> None:
    """Takes the erased documents' vectors out of the result, and the terms that no other document has."""
    blanked = select(documents.c.position).where(documents.c.job_id == job_id, documents.c.problem == REASON)
    for positions in batches(connection.scalars(blanked).all()):
        connection.execute(
            delete(vectors).where(vectors.c.job_id == job_id, vectors.c.position.in_(positions))
        )
    _forget_terms(connection, job_id)


def _forget_terms(connection: Connection, job_id: str) -> None:
    used: set[int] = set()
    for term_ids in connection.scalars(select(vectors.c.term_ids).where(vectors.c.job_id == job_id)):
        used.update(term_id for (term_id,) in struct.iter_unpack("<i", term_ids))
    own = results.c.job_id == job_id
    terms = connection.scalar(select(results.c.terms).where(own)) or []
    connection.execute(
        update(results).where(own), {"terms": [term if n in used else "" for n, term in enumerate(terms)]}
    )


def _forget_phrases(connection: Connection, job_id: str, was_erased: Callable[[str], bool]) -> bool:
    """Drops the phrases with an erased word that the job neither holds nor borrows. True if any went."""
    report = connection.scalar(select(results.c.report).where(results.c.job_id == job_id)) or {}
    reported = {name: report[name] for name in _REPORTED_WORDS if name in report}
    gathered = connection.scalar(select(jobs.c.gathered).where(jobs.c.id == job_id))
    own_clusters = select(*clusters.c["id", "label", "keywords", "summary"]).where(
        clusters.c.job_id == job_id
    )
    named = {cluster_id: names for cluster_id, *names in connection.execute(own_clusters)}
    lost = set(filter(was_erased, _words_in([reported, gathered, named])))
    if not (lost := _held_nowhere(connection, job_id, lost)):
        return False
    connection.execute(
        update(results).where(results.c.job_id == job_id), {"report": report | _without(reported, lost)}
    )
    connection.execute(update(jobs).where(jobs.c.id == job_id), {"gathered": _without(gathered, lost)})
    for cluster_id, names in named.items():
        label, keywords, summary = _without(names, lost)
        keywords = [keyword for keyword in keywords if keyword]
        connection.execute(
            update(clusters).where(clusters.c.job_id == job_id, clusters.c.id == cluster_id),
            {
                "label": label or next(iter(keywords), _NO_LABEL),
                "keywords": keywords,
                "summary": summary or None,
            },
        )
    return True


def _held_nowhere(connection: Connection, job_id: str, words: set[str]) -> set[str]:
    for statement in _HELD_TEXTS:
        with connection.execute(statement, {"job": job_id}) as rows:
            for title, text in rows:
                if not words:
                    break
                held = f"{title} {text}".casefold()
                words = {word for word in words if word not in held}
    return words


def _words_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from _WORD.findall(value.casefold())
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _words_in(part)


def _without(value: Any, lost: set[str]) -> Any:
    """The JSON value, with each string that holds a lost word emptied."""
    if isinstance(value, list):
        return [_without(part, lost) for part in value]
    if isinstance(value, dict):
        return {name: _without(part, lost) for name, part in value.items()}
    return "" if lost.intersection(_words_in(value)) else value
