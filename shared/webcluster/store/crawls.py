"""A crawl's progress, and its log of fetched URLs."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, delete, select

from webcluster.limits import MAX_DOCUMENTS
from webcluster.store import jobs
from webcluster.store.bulk import insert_rows
from webcluster.store.database import Record, batches, digest, upsert
from webcluster.store.tables.crawls import crawl_log, crawls
from webcluster.store.tables.documents import documents, pages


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


def whole_log(connection: Connection, job_id: str) -> Sequence[bytes]:
    in_order = select(crawl_log.c.entry).where(crawl_log.c.job_id == job_id).order_by(crawl_log.c.position)
    return connection.scalars(in_order).all()


def log_entries(connection: Connection, job_id: str, urls: Sequence[str]) -> list[bytes]:
    own = select(crawl_log.c.entry).where(crawl_log.c.job_id == job_id)
    listed = (own.where(crawl_log.c.key.in_(list(map(digest, batch)))) for batch in batches(urls))
    return [entry for statement in listed for entry in connection.scalars(statement)]


def turn_into_site(connection: Connection, job_id: str, sitemaps: Sequence[str]) -> bool:
    """Replaces a list of nothing but sitemaps by their site. False if its rows hold the caller's text."""
    has_text = documents.c.text_key.is_not(None) | documents.c.cells_key.is_not(None)
    if connection.execute(select(documents.c.position).where(documents.c.job_id == job_id, has_text)).first():
        return False
    for table in (documents, pages):
        connection.execute(delete(table).where(table.c.job_id == job_id))
    site = {"url": sitemaps[0], "limit": MAX_DOCUMENTS, "sitemaps": list(sitemaps)}
    jobs.change(connection, job_id, site=site, total=0, done=0)
    return True
