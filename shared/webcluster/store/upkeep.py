"""The store's chores, which the workers do between them."""

import logging
import time
from functools import partial

from webcluster.logs import about_job
from webcluster.store import erasure, search_index
from webcluster.store.database import Database

_SECONDS_A_CHORE = 0.7

log = logging.getLogger(__name__)


def run(database: Database, retention: int | None) -> None:
    """Erases expired jobs and indexes finished ones. Call it often: it stops within a few seconds."""
    chores = [partial(_expire_some, database, retention), partial(search_index.index_some, database)]
    if database.file:
        database.file.keep_reserve()
        chores.append(partial(search_index.rewrite_some, database))
    for chore in chores:
        ends_at = time.monotonic() + _SECONDS_A_CHORE
        while chore() and time.monotonic() < ends_at:
            pass


def _expire_some(database: Database, retention: int | None) -> bool:
    erased = erasure.erase_expired(database, retention)
    for job_id in erased:
        with about_job(job_id):
            log.info("expired and erased")
    return bool(erased)
