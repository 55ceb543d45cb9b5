"""Turns a job's site into its documents, reading each page as it is found."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from webcluster.inputs.entries import Entry
from webcluster.store import crawls, documents, jobs
from webcluster.store.database import Record
from webcluster.urls import site_of, split_url, with_scheme
from webcluster_worker.crawl.frontier import Frontier
from webcluster_worker.crawl.log import LogEntry
from webcluster_worker.crawl.reports import failure_of, notes_on
from webcluster_worker.fetch import Fetched, FetchOutcome, NotModified, Reading
from webcluster_worker.fetch.outcomes import INTERNAL_ERROR
from webcluster_worker.steps.context import JobFailure, Postponed, Work
from webcluster_worker.steps.pages import SAVE_SECONDS, PageWriter, keeps_old_copy, seconds_to_deadline

# Enough to keep a host's connections busy while pages are encoded, and little to waste on a trap.
_AHEAD = 64
# Answers are recorded in the order asked, so that a site gives the same list each time, unless one lags.
_LAG_SECONDS = 1.0
_LONG_PAUSE_SECONDS = 5


def discover(work: Work) -> None:
    """Does nothing for a job whose crawl has ended, or that was given copies of another's documents."""
    crawl = work.lease.read(partial(crawls.find, job_id=work.job.id))
    if crawl.notes is None if crawl else work.job.total == 0:
        work.begin_wait(site_of(work.job.site["url"]))
        with work.timed("discovering"):
            _Crawl(work).run()


class _Crawl:
    def __init__(self, work: Work) -> None:
        self._work = work
        site = work.job.site
        self._start = split_url(site["url"])
        self._frontier = Frontier(site["url"], site["limit"], site.get("sitemaps", ()))
        listed = work.lease.read(partial(crawls.listed_urls, job=work.job))
        self._frontier.pass_over(list(map(with_scheme, listed)))
        self._pages = PageWriter(work)
        self._validators: dict[str, str] = {}
        self._earlier: dict[str, LogEntry] = {}  # in an update, what the URLs under way came to last time
        self._asked: dict[str, str] = {}  # in order: the URL as requested, and as the frontier knows it
        self._arrived: dict[str, Fetched] = {}
        self._recorded_at = self._saved_at = time.monotonic()
        self._unsaved_log: dict[str, bytes] = {}
        self._unsaved_urls: list[str] = []
        log = work.lease.read(partial(crawls.whole_log, job_id=work.job.id))
        for packed in log:
            work.lease.progress()
            self._frontier.record(LogEntry.unpacked(packed))
        self._logged = len(log)
        self._frontier.pages = work.job.total  # redirects that raced may have been judged otherwise

    def run(self) -> None:
        work = self._work
        self._save()
        with work.tools.reader.read(
            [], owner=work.job.owner, validators=self._validators, crawl=self._may_follow
        ) as reading:
            self._ask(reading)
            while self._asked and (seconds_left := seconds_to_deadline(work)) > 0:
                work.lease.progress()
                self._arrived |= {
                    fetched.url: fetched for fetched in reading.take_fetched(min(0.1, seconds_left))
                }
                outcomes = self._record(reading, in_order=time.monotonic() - self._recorded_at < _LAG_SECONDS)
                self._ask(reading)
                self._pages.add(outcomes)
                if time.monotonic() - self._saved_at > SAVE_SECONDS:
                    self._save()
                pause = min(reading.blocked_for or 0, seconds_left)
                if self._asked and (work.should_give_way() or pause > _LONG_PAUSE_SECONDS):
                    self._pages.add(self._record(reading, in_order=False))
                    self._save()
                    raise Postponed(pause)
            self._pages.add(self._record(reading, in_order=False))
        is_late = bool(self._asked)
        if not self._frontier.pages:
            raise JobFailure(failure_of(self._frontier, is_late=is_late))
        self._save(notes_on(self._frontier, is_late=is_late))

    def _may_follow(self, url: str, location: str) -> bool:
        return self._frontier.may_follow(self._asked.get(url, url), location)

    def _ask(self, reading: Reading) -> None:
        urls = self._frontier.take(_AHEAD - len(self._asked) + len(self._arrived))
        if urls and (updated_job := self._pages.updated_job):
            self._recall(updated_job, urls)
        requested = {self._with_credentials(url): url for url in urls}
        self._asked |= requested
        reading.add(list(requested))

    def _recall(self, updated_job: str, urls: Sequence[str]) -> None:
        """A request is conditional only if the page's links are known, since a 304 brings none."""
        packed = self._work.lease.read(partial(crawls.log_entries, job_id=updated_job, urls=urls))
        self._earlier |= (earlier := {entry.url: entry for entry in map(LogEntry.unpacked, packed)})
        # A retry may have read a page that the crawl could not, and kept no links.
        entries = [entry for entry in earlier.values() if entry.state != "failed"]
        pages = {self._with_credentials(e.page_url): self._with_credentials(e.url) for e in entries}
        self._validators |= {pages[url]: value for url, value in self._pages.validators(list(pages)).items()}

    def _record(self, reading: Reading, *, in_order: bool) -> dict[str, FetchOutcome]:
        """Returns the outcomes of those that became documents, by URL."""
        outcomes = {}
        for requested in list(self._asked):
            if not (fetched := self._arrived.pop(requested, None)):
                if in_order:
                    break
                continue
            entry = self._entry_for(self._asked.pop(requested), fetched)
            if not self._frontier.start:
                entry = replace(entry, sitemaps=reading.sitemaps_of(fetched.final_url) or entry.sitemaps)
            self._unsaved_log[entry.url] = entry.packed()
            self._validators.pop(requested, None)
            if self._frontier.record(entry):
                self._unsaved_urls.append(url := self._with_credentials(entry.page_url))
                outcomes[url] = fetched.outcome
            self._recorded_at = time.monotonic()
        return outcomes

    def _entry_for(self, url: str, fetched: Fetched) -> LogEntry:
        earlier, outcome = self._earlier.pop(url, None), fetched.outcome
        if earlier and keeps_old_copy(outcome):
            return earlier
        content = INTERNAL_ERROR if isinstance(outcome, NotModified) else outcome
        return LogEntry.of(url, fetched.final_url, content, fetched.links)

    def _with_credentials(self, url: str) -> str:
        """Those in the site's URL are sent to its origin only."""
        start = self._start
        if start and start.credentials and url.startswith(origin := f"{start.scheme}://{start.authority}/"):
            return f"{start.scheme}://{start.credentials}@{start.authority}/{url.removeprefix(origin)}"
        return url

    def _save(self, notes: list[str] | None = None) -> None:
        frontier, entries = self._frontier, [Entry(url=url) for url in self._unsaved_urls]

        def save(connection: Connection, job: Record) -> Record:
            if entries and job.total < frontier.pages:  # or else an attempt that seemed to fail was committed
                documents.mark_ready(connection, job.id, documents.append(connection, job, entries, "always"))
            crawls.extend_log(connection, job.id, self._logged, self._unsaved_log)
            crawls.report(connection, job.id, frontier.found, notes)
            stage = "discovering" if notes is None else "clustering"
            jobs.change(connection, job.id, done=frontier.pages, stage=stage)
            self._pages.save(connection)
            return jobs.find(connection, job.id) or job

        self._work.job = self._work.lease.write(save)
        self._pages.saved()
        self._logged += len(self._unsaved_log)
        self._unsaved_log, self._unsaved_urls, self._saved_at = {}, [], time.monotonic()
