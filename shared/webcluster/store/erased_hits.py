"""A stored search only borrows its hits: when one is erased, so is the search's copy and what came of it."""

import re
import struct
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, update

from webcluster.store import texts
from webcluster.store.database import batches
from webcluster.store.tables.documents import documents, embeddings, pages
from webcluster.store.tables.jobs import jobs
from webcluster.store.tables.results import clusters, edits, removed_documents, results, vectors

REASON = "The document that the search found has since been erased."
_NO_LABEL = "Erased"
_WORD = re.compile(r"\w+")
_REPORTED_WORDS = ("ranked_words", "change")

_IS_HIT = documents.c.hit_key.in_(bindparam("keys", expanding=True))
_BLANK = dict.fromkeys(("given_id", "url", "page_key", "text_key", "hit_key")) | {
    "title": "",
    "problem": REASON,
}
_HELD_TEXTS = [
    select(table.c.title, texts.text_at(table.c.text_key)).where(table.c.job_id == bindparam("job"))
    for table in (documents, pages)
]


def blank(connection: Connection, entry_keys: Collection[bytes]) -> set[bytes]:
    """Empties the documents that were found under these entries. Returns the text keys to release."""
    released: set[bytes] = set()
    for keys in batches(list(entry_keys)):
        # Again and again, because a gather may copy a job's hits until that job is locked.
        while holders := sorted(
            connection.scalars(select(documents.c.job_id).where(_IS_HIT).distinct(), {"keys": keys})
        ):
            for job_id in holders:
                released |= _blank_in(connection, job_id, keys)
    return released


def _blank_in(connection: Connection, job_id: str, keys: Collection[bytes]) -> set[bytes]:
    changed = {"lost_hits": True, "revision": jobs.c.revision + 1}
    connection.execute(update(jobs).where(jobs.c.id == job_id).values(changed))
    own = (documents.c.job_id == job_id, _IS_HIT)
    hits = connection.execute(
        select(*documents.c["url", "title", "text_key"]).where(*own), {"keys": keys}
    ).all()
    connection.execute(update(documents).where(*own).values(_BLANK), {"keys": keys})
    text_keys = {hit.text_key for hit in hits if hit.text_key} | _drop_unused_pages(connection, job_id)
    erased = [f"{hit.url} {hit.title}" for hit in hits] + list(texts.load(connection, text_keys).values())
    _forget_words(connection, job_id, " ".join(erased).casefold().__contains__)
    return text_keys


def forget_late(connection: Connection, job_id: str) -> None:
    """For a job that lost hits while it ran, and so may have saved more of them since."""
    texts.release(connection, _drop_unused_pages(connection, job_id))
    _forget_words(connection, job_id, lambda _: True)


def _drop_unused_pages(connection: Connection, job_id: str) -> set[bytes]:
    used = select(documents.c.page_key).where(documents.c.job_id == job_id, documents.c.page_key.is_not(None))
    dropped = delete(pages).where(pages.c.job_id == job_id, pages.c.key.not_in(used))
    return {key for key in connection.scalars(dropped.returning(pages.c.text_key)) if key}


def _forget_words(connection: Connection, job_id: str, was_erased: Callable[[str], bool]) -> None:
    """Takes the erased documents' vectors out of the result, and the words that no other document has."""
    blanked = select(documents.c.position).where(documents.c.job_id == job_id, documents.c.problem == REASON)
    updates = list(connection.scalars(select(jobs.c.id).where(jobs.c.copied_from == job_id)))
    for positions in batches(connection.scalars(blanked).all()):
        connection.execute(
            delete(vectors).where(vectors.c.job_id == job_id, vectors.c.position.in_(positions))
        )
        connection.execute(
            update(removed_documents)
            .where(
                removed_documents.c.job_id.in_(updates), removed_documents.c.earlier_position.in_(positions)
            )
            .values(given_id=None, url=None, title="")
        )
    # The edits stand, but their history quotes labels.
    for table in (embeddings, edits):
        connection.execute(delete(table).where(table.c.job_id == job_id))
    _forget_terms(connection, job_id)
    _forget_phrases(connection, job_id, was_erased, [job_id])
    for heir in _heirs(connection, job_id):
        connection.execute(select(jobs.c.id).where(jobs.c.id == heir).with_for_update(key_share=True))
        if _forget_phrases(connection, heir, was_erased, [heir, job_id]):
            connection.execute(update(jobs).where(jobs.c.id == heir).values(revision=jobs.c.revision + 1))
            connection.execute(delete(edits).where(edits.c.job_id == heir))


def _heirs(connection: Connection, job_id: str) -> Iterator[str]:
    """The jobs that took over this one's labels, at any depth, whether or not they hold its hits."""
    owner = connection.scalar(select(jobs.c.owner).where(jobs.c.id == job_id))
    links = select(*jobs.c["id", "assign_to", "copied_from"]).where(
        jobs.c.owner == owner, jobs.c.assign_to.is_not(None)
    )
    made_from = defaultdict(list)
    for job in connection.execute(links):
        # `copied_from` still leads back after a job in between has been erased.
        for source in {job.assign_to, job.copied_from}:
            made_from[source].append(job.id)
    waiting = [job_id]
    while waiting:
        found = made_from.pop(waiting.pop(), [])
        waiting += found
        yield from found


def _forget_terms(connection: Connection, job_id: str) -> None:
    used: set[int] = set()
    for term_ids in connection.scalars(select(vectors.c.term_ids).where(vectors.c.job_id == job_id)):
        used.update(term_id for (term_id,) in struct.iter_unpack("<i", term_ids))
    own = results.c.job_id == job_id
    terms = connection.scalar(select(results.c.terms).where(own)) or []
    connection.execute(
        update(results).where(own), {"terms": [term if n in used else "" for n, term in enumerate(terms)]}
    )


def _forget_phrases(
    connection: Connection, job_id: str, was_erased: Callable[[str], bool], holders: Sequence[str]
) -> bool:
    """Drops the phrases with an erased word that no document of the `holders` has. True if there were any."""
    report = connection.scalar(select(results.c.report).where(results.c.job_id == job_id)) or {}
    reported = {name: report[name] for name in _REPORTED_WORDS if name in report}
    gathered = connection.scalar(select(jobs.c.gathered).where(jobs.c.id == job_id))
    own_clusters = select(*clusters.c["id", "label", "keywords", "summary"]).where(
        clusters.c.job_id == job_id
    )
    named = {cluster_id: names for cluster_id, *names in connection.execute(own_clusters)}
    lost = set(filter(was_erased, _words_in([reported, gathered, named])))
    for holder in holders:
        lost = _held_nowhere(connection, holder, lost)
    if not lost:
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
