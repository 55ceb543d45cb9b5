"""Gets each document its text and its vector: from storage where it is fresh, from the web otherwise."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection

from webcluster.store import counters, crawls, documents, jobs, reuse, tasks
from webcluster.store.database import Record, batches
from webcluster.urls import site_of, with_scheme
from webcluster_worker.fetch import FetchOutcome, Unread
from webcluster_worker.fetch.outcomes import SITEMAP
from webcluster_worker.steps.context import Postponed, Work
from webcluster_worker.steps.pages import SAVE_SECONDS, PageWriter, as_document, seconds_to_deadline

_IDLE_SECONDS = 1
_LONG_PAUSE_SECONDS = 5
_ENCODED_TOGETHER = 200
_PAST_DEADLINE = Unread("deadline", "The job's deadline passed before the page arrived.")


def read(work: Work) -> None:
    """Reads the task's documents. Raises Postponed if it gives way, or if the job has become a crawl."""
    with work.timed("reading"):
        if not (step := _ReadStep(work)).run():
            raise Postponed(step.resume_in)


class _ReadStep:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._lease = work.lease
        self._is_piece = work.lease.task.piece is not None
        self._waiting_for: dict[bytes, list[int]] = defaultdict(list)  # positions, by page key
        self._sites: dict[bytes, str] = {}  # by page key
        self._pages = PageWriter(work, clusters_next=not self._is_piece)
        self._sitemaps: list[str] = []
        self._unsaved_positions: list[int] = []
        self._saved_at = self._busy_at = time.monotonic()
        self.resume_in = 0.0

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
        if not (self._is_piece and self._pages.encodes):
            self._unsaved_positions, at_hand = at_hand, []
        if self._waiting_for and not self._fetch({urls[key]: key for key in self._waiting_for}):
            return False
        if self._opens_sitemaps():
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
        if self._work.options.fresh or self._pages.updated_job:
            reuse.retire_pages(connection, keys)
            return set()
        reused = reuse.copy_fresh_pages(connection, job.id, keys, self._work.tools.settings.page_max_age)
        if reused:
            counters.add(connection, {("fetches", "reused"): len(reused)})
        return reused

    def _fetch(self, keys_by_url: dict[str, bytes]) -> bool:
        urls, owner = list(keys_by_url), self._work.job.owner
        self._sites = {key: site_of(url) for url, key in keys_by_url.items()}
        self._work.begin_wait(self._main_site())
        with self._work.tools.reader.read(
            urls, owner=owner, validators=self._pages.validators(urls)
        ) as reading:
            while not reading.finished and not self._work.tools.stopping.is_set():
                self._lease.progress()
                seconds_left = seconds_to_deadline(self._work)
                self._note(keys_by_url, reading.take(timeout=min(0.1, max(0, seconds_left))))
                if seconds_left <= 0:
                    late = [url for url, key in keys_by_url.items() if key in self._waiting_for]
                    self._note(keys_by_url, [(url, _PAST_DEADLINE) for url in late])
                    break
                if time.monotonic() - self._saved_at > SAVE_SECONDS:
                    self._save()
                if self._work.should_give_way() or self._must_wait(reading.blocked_for):
                    reading.start_no_more()
        self._save()
        return not self._waiting_for

    def _main_site(self) -> str:
        """The one with the most pages still to come. As the quick sites finish, that is a slow one."""
        return Counter(self._sites[key] for key in self._waiting_for).most_common(1)[0][0]

    def _must_wait(self, blocked_for: float | None) -> bool:
        """Whether to give the place up. A small job stays in line for a host that is only busy."""
        if blocked_for is None or not (self._is_piece or blocked_for > _LONG_PAUSE_SECONDS):
            self._busy_at = time.monotonic()
        elif time.monotonic() - self._busy_at > _IDLE_SECONDS:
            self.resume_in = max(0, min(blocked_for, seconds_to_deadline(self._work)))
            return True
        return False

    def _note(self, keys_by_url: dict[str, bytes], outcomes: Sequence[tuple[str, FetchOutcome]]) -> None:
        for url, _ in outcomes:
            self._unsaved_positions += self._waiting_for.pop(keys_by_url[url])
        self._sitemaps += [url for url, outcome in outcomes if outcome == SITEMAP]
        self._pages.add(dict(outcomes))

    def _opens_sitemaps(self) -> bool:
        if not self._sitemaps or self._is_piece or self._work.job.site:
            return False
        return self._lease.write(
            partial(crawls.open_sitemaps, sitemaps=self._sitemaps, reason=SITEMAP.reason)
        )

    def _encode_stored(self, positions: Sequence[int]) -> bool:
        job_id = self._work.job.id
        for batch in batches(positions, _ENCODED_TOGETHER):
            if self._work.should_give_way():
                return False
            rows = self._lease.read(partial(documents.content_of, job_id=job_id, positions=batch))
            self._pages.encode([as_document(row.url, row.title, row.text) for row in rows if row.readable])
            self._unsaved_positions += batch
            self._save()
        return True

    def _save(self) -> None:
        def save(connection: Connection, job: Record) -> None:
            done = job.done + documents.mark_ready(connection, job.id, self._unsaved_positions)
            jobs.change(connection, job.id, done=done, stage="reading" if done < job.total else "clustering")
            if self._waiting_for:
                tasks.note_wait(connection, self._lease.task, self._main_site())
            self._pages.save(connection)

        if self._unsaved_positions:
            self._lease.write(save)
            self._pages.saved()
            self._unsaved_positions = []
            self._saved_at = time.monotonic()
