"""Cuts a large job into pieces that all workers can read at once."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection

from webcluster.store import documents, tasks
from webcluster.store.database import Record, batches
from webcluster.urls import site_of
from webcluster_worker.steps.context import Work

PIECES_PER_WORKER = 4
_UNFETCHED_TOGETHER = 100


def split(work: Work) -> None:
    unready = work.lease.read(partial(documents.unready, job_id=work.job.id))
    workers = max(1, len(work.lease.read(tasks.live_workers)))
    pieces = deal(unready, workers * PIECES_PER_WORKER)

    def save(connection: Connection, job: Record) -> None:
        documents.set_pieces(connection, job.id, pieces)
        tasks.complete(connection, work.lease.task)
        tasks.add(connection, job.id, job.owner, "read", "bulk", list(pieces))

    work.lease.write(save)
    work.tools.waker.wake("bulk", len(pieces))


def deal(unready: Sequence[Record], count: int) -> dict[int, list[int]]:
    """Positions in at most `count` even pieces. A host is in only one, so its cap holds across workers."""
    by_host = defaultdict(list)
    for document in unready:
        by_host[site_of(document.url) if document.page_key else None].append(document.position)
    lots: list[Sequence[int]] = [*batches(by_host.pop(None, []), _UNFETCHED_TOGETHER), *by_host.values()]
    pieces: dict[int, list[int]] = defaultdict(list)
    sizes = [(0, piece) for piece in range(count)]
    for lot in sorted(lots, key=len, reverse=True):
        size, smallest = sizes[0]
        pieces[smallest] += lot
        heapq.heapreplace(sizes, (size + len(lot), smallest))
    return pieces
