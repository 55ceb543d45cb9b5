"""Records which stored hits a job's labels may come from, so that `erased_hits.py` finds the job directly."""

from sqlalchemy import Connection, literal, select

from webcluster.store.database import upsert
from webcluster.store.documents import READ_TITLE, TEXT_KEY
from webcluster.store.jobs import NewJob
from webcluster.store.tables.documents import borrowed_hits, documents


def pass_on(connection: Connection, job: NewJob) -> None:
    """For a new job whose sources are locked: what they borrowed, and the hits behind its clusters."""
    if not (sources := [source for source in (job.parent_id, job.assign_to) if source]):
        return
    inherited = select(literal(job.id), *borrowed_hits.c[1:]).where(borrowed_hits.c.job_id.in_(sources))
    found = select(
        literal(job.id),
        *documents.c["hit_key", "url"],
        documents.c.title + " " + READ_TITLE,
        documents.c.text_key,
        TEXT_KEY,
    ).where(documents.c.job_id == job.assign_to, documents.c.hit_key.is_not(None))
    for rows in (found, inherited) if job.assign_to else (inherited,):
        copy = upsert(connection, borrowed_hits).from_select(borrowed_hits.c.keys(), rows)
        connection.execute(copy.on_conflict_do_nothing())
