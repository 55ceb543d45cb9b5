"""A crawl's progress, and its log of fetched URLs."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, insert, literal, select, update

from webcluster.limits import MAX_DOCUMENTS
from webcluster.store import jobs
from webcluster.store.bulk import insert_rows
from webcluster.store.database import Record, batches, digest, upsert
from webcluster.store.tables.crawls import crawl_log, crawls
from webcluster.store.tables.documents import documents, pages

_OPENED = "It is a sitemap. Its pages follow the listed ones."


def find(connection: Connection, job_id: str) -> Record | None:
    return connection.execute(select(crawls).where(crawls.c.job_id == job_id)).first()


def report(connection: Connection, job_id: str, found: int, notes: list[str] | None) -> None:
    """`notes` are given, if only as an empty list, when the crawl has ended."""
    state = {"found": found, "notes": notes}
    row = upsert(connection, crawls).values(job_id=job_id, **state)
    connection.execute(row.on_conflict_do_update(index_elements=["job_id"], set_=state))


def extend_log(connection: Connection, job_id: str, first: int, entries: Mapping[str, bytes]) -> None:
    rows = [
        {"job_id": job_id, "key": digest(url), "position": position, "entry": entry}
        for position, (url, entry) in enumerate(entries.items(), first)
    ]
    insert_rows(connection, crawl_log, rows, "ON CONFLICT DO NOTHING")


def copy_log(connection: Connection, parent_id: str, job_id: str) -> None:
    """For a job that took all of a crawl's pages, so that its update can revalidate them."""
    copies = select(literal(job_id), *crawl_log.c["key", "position", "entry"])
    own = copies.where(crawl_log.c.job_id == parent_id)
    connection.execute(insert(crawl_log).from_select(crawl_log.c.keys(), own))


def whole_log(connection: Connection, job_id: str) -> Sequence[bytes]:
    in_order = select(crawl_log.c.entry).where(crawl_log.c.job_id == job_id).order_by(crawl_log.c.position)
    return connection.scalars(in_order).all()


def log_entries(connection: Connection, job_id: str, urls: Sequence[str]) -> list[bytes]:
    own = select(crawl_log.c.entry).where(crawl_log.c.job_id == job_id)
    listed = (own.where(crawl_log.c.key.in_(list(map(digest, batch)))) for batch in batches(urls))
    return [entry for statement in listed for entry in connection.scalars(statement)]


def open_sitemaps(connection: Connection, job: Record, sitemaps: Sequence[str], reason: str) -> bool:
    """Makes a list go on as a crawl of the sitemaps in it, whose pages were skipped for `reason`.

    Beside other URLs they keep their positions, and `listed` counts them all. A list of nothing else is
    replaced. False for a table or for documents with text, where a sitemap is a row like any other.
    """
    of_job = documents.c.job_id == job.id
    has_text = documents.c.text_key.is_not(None) | documents.c.cells_key.is_not(None)
    if connection.execute(select(documents.c.position).where(of_job, has_text)).first():
        return False
    site = {"url": sitemaps[0], "limit": MAX_DOCUMENTS, "sitemaps": list(sitemaps)}
    if len(sitemaps) == job.total:
        for table in (documents, pages):
            connection.execute(delete(table).where(table.c.job_id == job.id))
        jobs.change(connection, job.id, site=site, total=0, done=0)
    else:
        opened = update(pages).where(pages.c.job_id == job.id, pages.c.reason == reason)
        connection.execute(opened.values(reason=_OPENED))
        jobs.change(connection, job.id, site=site | {"listed": job.total})
        report(connection, job.id, job.total, None)
    return True


def listed_urls(connection: Connection, job: Record) -> Sequence[str]:
    """Those that were given with the job's sitemaps."""
    listed = (documents.c.job_id == job.id, documents.c.position < listed_count(job))
    return connection.scalars(select(documents.c.url).where(*listed, documents.c.url.is_not(None))).all()


def listed_count(job: Record) -> int:
    return int((job.site or {}).get("listed", 0))


def whole_site(job: Record) -> dict[str, Any] | None:
    """The job's site, if all of its documents come from there."""
    return None if listed_count(job) else job.site
