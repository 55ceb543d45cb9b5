"""Gets each document its text and its vector: from storage where it is fresh, from the web otherwise."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import Connection

from webcluster.engine.features.embedding import EncodingAhead, uses_encoder
from webcluster.engine.types import Document
from webcluster.limits import MAX_TEXT_LENGTH
from webcluster.store import counters, documents, jobs, reuse
from webcluster.store.database import Record, batches
from webcluster.urls import with_scheme, without_credentials
from webcluster_worker.fetch import Unread, WebPage
from webcluster_worker.steps.context import Postponed, Work

# At most this much fetching is lost with a worker.
_SAVE_SECONDS = 0.25
_IDLE_SECONDS = 1
_LONG_PAUSE_SECONDS = 5
_ENCODED_TOGETHER = 200
_PAST_DEADLINE = Unread("deadline", "The job's deadline passed before the page arrived.")


def read(work: Work) -> None:
    """Reads the task's documents. Raises Postponed if it stops early, to give way or for a shutdown."""
    with work.timed("reading"):
        if not (reading := _Reading(work)).run():
            raise Postponed(reading.resume_in)


def as_document(url: str | None, title: str, text: str) -> Document:
    return Document(title, text, url and without_credentials(with_scheme(url)))


class _Reading:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._lease = work.lease
        self._is_piece = work.lease.task.piece is not None
        self._waiting_for: dict[bytes, list[int]] = defaultdict(list)  # positions, by page key
        self._unsaved_pages: list[dict[str, Any]] = []
        self._unsaved_outcomes: Counter[tuple[str, str]] = Counter()
        self._unsaved_positions: list[int] = []
        self._saved_at = self._busy_at = time.monotonic()
        self.resume_in = 0.0
        self._ahead = EncodingAhead(work.options, work.encoder)
        self._encodes = uses_encoder(work.options) and not work.job.dimensions  # of the caller's own vectors

    def run(self) -> bool:
        unready = self._lease.read(
            partial(documents.unready, job_id=self._work.job.id, positions=self._lease.task.positions)
        )
        urls = {}
        for document in unready:
            if document.page_key:
                self._waiting_for[document.page_key].append(document.position)
                urls[document.page_key] = with_scheme(document.url)
        for key in self._stored_pages(list(urls)):
            del self._waiting_for[key]
        at_hand = [document.position for document in unready if document.page_key not in self._waiting_for]
        # A small job's text is encoded when it is clustered, which saves a round of SQL.
        if not (self._is_piece and self._encodes):
            self._unsaved_positions, at_hand = at_hand, []
        if self._waiting_for and not self._fetch({urls[key]: key for key in self._waiting_for}):
            return False
        if self._is_piece:
            self._save()
        return self._encode_stored(at_hand)

    def _stored_pages(self, keys: Sequence[bytes]) -> set[bytes]:
        if not keys:
            return set()
        held = self._lease.read(partial(reuse.pages_held, job_id=self._work.job.id, keys=keys))
        for batch in batches([key for key in keys if key not in held]):
            held |= self._lease.write(partial(self._reuse_pages, batch))
        return held

    def _reuse_pages(self, keys: Sequence[bytes], connection: Connection, job: Record) -> set[bytes]:
        if self._work.options.fresh:
            reuse.retire_pages(connection, keys)
            return set()
        reused = reuse.copy_fresh_pages(connection, job.id, keys, self._work.tools.settings.page_max_age)
        if reused:
            counters.add(connection, {("fetches", "reused"): len(reused)})
        return reused

    def _fetch(self, keys_by_url: dict[str, bytes]) -> bool:
        with self._work.tools.reader.read(list(keys_by_url), owner=self._work.job.owner) as reading:
            while not reading.finished and not self._work.tools.stopping.is_set():
                self._lease.progress()
                seconds_left = self._seconds_to_deadline()
                self._note(keys_by_url, reading.take(timeout=min(0.1, max(0, seconds_left))))
                if seconds_left <= 0:
                    late = [url for url, key in keys_by_url.items() if key in self._waiting_for]
                    self._note(keys_by_url, [(url, _PAST_DEADLINE) for url in late])
                    break
                if time.monotonic() - self._saved_at > _SAVE_SECONDS:
                    self._save()
                if self._work.should_give_way() or self._must_wait(reading.blocked_for):
                    reading.start_no_more()
        self._save()
        return not self._waiting_for

    def _must_wait(self, blocked_for: float | None) -> bool:
        """Whether to give the place up. A small job stays in line for a host that is only busy."""
        if blocked_for is None or not (self._is_piece or blocked_for > _LONG_PAUSE_SECONDS):
            self._busy_at = time.monotonic()
        elif time.monotonic() - self._busy_at > _IDLE_SECONDS:
            self.resume_in = max(0, min(blocked_for, self._seconds_to_deadline()))
            return True
        return False

    def _note(self, keys_by_url: dict[str, bytes], outcomes: Sequence[tuple[str, WebPage | Unread]]) -> None:
        now = time.time()
        arrived = []
        for url, outcome in outcomes:
            row: dict[str, Any] = {"job_id": self._work.job.id, "key": keys_by_url[url], "fetched_at": now}
            if isinstance(outcome, WebPage):
                text = f"{outcome.description}\n{outcome.text}".strip()[:MAX_TEXT_LENGTH]
                row |= {
                    "title": outcome.title,
                    "text": text,
                    "reason": None,
                    "fresh_until": now + outcome.fresh_for,
                }
                arrived.append(as_document(url, outcome.title, text))
            else:
                row |= {"title": "", "text": "", "reason": outcome.reason, "fresh_until": None}
            self._unsaved_pages.append(row)
            self._unsaved_outcomes["fetches", "read" if isinstance(outcome, WebPage) else outcome.kind] += 1
            self._unsaved_positions += self._waiting_for.pop(row["key"])
        self._encode_ahead(arrived)

    def _encode_stored(self, positions: Sequence[int]) -> bool:
        job_id = self._work.job.id
        for batch in batches(positions, _ENCODED_TOGETHER):
            if self._work.should_give_way():
                return False
            rows = self._lease.read(partial(documents.content_of, job_id=job_id, positions=batch))
            self._encode_ahead([as_document(row.url, row.title, row.text) for row in rows if row.readable])
            self._unsaved_positions += batch
            self._save()
        return True

    def _encode_ahead(self, arrived: Sequence[Document]) -> None:
        if self._encodes and arrived:
            with self._work.computing():
                self._ahead.add(arrived)

    def _save(self) -> None:
        def save(connection: Connection, job: Record) -> None:
            reuse.save_pages(connection, self._unsaved_pages)
            self._work.encoder.save(connection)
            done = job.done + documents.mark_ready(connection, job.id, self._unsaved_positions)
            jobs.change(connection, job.id, done=done, stage="reading" if done < job.total else "clustering")
            counters.add(connection, self._unsaved_outcomes)

        if self._unsaved_positions:
            self._lease.write(save)
            self._unsaved_pages, self._unsaved_outcomes, self._unsaved_positions = [], Counter(), []
            self._saved_at = time.monotonic()

    def _seconds_to_deadline(self) -> float:
        deadline = self._work.options.deadline
        return float(self._work.job.started_at + deadline - time.time() if deadline else "inf")
