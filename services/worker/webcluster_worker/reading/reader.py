"""Reads lists of URLs: each request gets a turn, each body a parser, each URL one outcome."""

import logging
import resource
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

from webcluster.settings import Settings
from webcluster.urls import site_of
from webcluster_worker.network.client import Client
from webcluster_worker.network.deadline import Deadline
from webcluster_worker.network.dialing import tls_context
from webcluster_worker.network.errors import NetworkError
from webcluster_worker.network.target import Target
from webcluster_worker.reading.dispatcher import Dispatcher
from webcluster_worker.reading.fetching import fetch
from webcluster_worker.reading.memory import BodyMemory
from webcluster_worker.reading.outcomes import INTERNAL_ERROR, Forward, Outcome, Page, Parsed, Unread
from webcluster_worker.reading.parsers import Body, ParserPool
from webcluster_worker.reading.robots import Robots
from webcluster_worker.reading.scheduler import Batch, Scheduler, Turn, Waiting
from webcluster_worker.reading.visits import Redirect, Refusal, Visit

log = logging.getLogger(__name__)

_FILES_FOR_THE_REST = 1024


class Reader:
    """One for a process. Its readings share the connections, each site's cap and pauses, and the parsers."""

    def __init__(self, settings: Settings) -> None:
        _allow_open_files(2 * settings.fetch_connections + _FILES_FOR_THE_REST)
        self.settings = settings
        self.dispatcher = Dispatcher(settings, self._perform)
        self.parsers = ParserPool()
        self.memory = BodyMemory()
        self.readings: dict[Batch, Reading] = {}

    def warm_up(self) -> None:
        """Does ahead of time what the first job would otherwise wait for."""
        self.parsers.warm_up()
        with suppress(NetworkError):  # each https URL will report it
            tls_context(self.settings)

    def read(self, urls: Sequence[str]) -> "Reading":
        """Starts on distinct URLs, in the background."""
        if urls:
            self.parsers.warm_up()
        urls_by_site = defaultdict(list)
        for url in urls:
            urls_by_site[site_of(url)].append(url)
        reading = Reading(self)
        with self.dispatcher.scheduling() as scheduler:
            self.readings[reading.batch] = reading
            scheduler.open(reading.batch, urls_by_site, time.monotonic())
        return reading

    def close(self) -> None:
        for reading in list(self.readings.values()):
            reading.close()
        self.dispatcher.close()
        self.parsers.close()

    def _perform(self, turn: Turn, client: Client) -> Callable[[Scheduler, float], None]:
        reading = self.readings.get(turn.lane.batch)
        return reading.perform(turn, client) if reading else lambda scheduler, now: None


class Reading:
    """A list of URLs being read. Leaving its `with` block abandons whatever is left, at once."""

    def __init__(self, reader: Reader) -> None:
        self.batch = Batch(threading.Condition(reader.dispatcher.lock))
        self._reader = reader
        self._settings = reader.settings
        self._scheduling = reader.dispatcher.scheduling
        self._robots = Robots(reader.settings) if reader.settings.obey_robots else None
        self._requesting: set[Visit] = set()

    def take(self, timeout: float) -> list[tuple[str, Outcome]]:
        """Every outcome that has arrived, with its URL as given; waits up to `timeout` for the first."""
        batch = self.batch
        with self._scheduling():
            batch.changed.wait_for(lambda: batch.outcomes or not batch.unfinished, timeout)
            taken, batch.outcomes = batch.outcomes, []
        return taken

    def start_no_more(self) -> None:
        """URLs that have not been started get no outcome; those under way finish."""
        with self._scheduling() as scheduler:
            scheduler.drop_unstarted(self.batch, time.monotonic())

    @property
    def finished(self) -> bool:
        """Nothing is left to take, now or later."""
        with self.batch.changed:
            return not self.batch.unfinished and not self.batch.outcomes

    def close(self) -> None:
        with self._scheduling() as scheduler:
            if self._reader.readings.pop(self.batch, None):
                scheduler.close(self.batch, time.monotonic())
        for visit in self._requesting.copy():
            visit.deadline.cut()
        if self._robots:
            self._robots.abandon()
        self._reader.parsers.discard(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    # The rest runs on the fetching and parsing threads.

    def perform(self, turn: Turn, client: Client) -> Callable[[Scheduler, float], None]:
        item = turn.item
        step: Step
        try:
            if isinstance(item, str):
                item = Visit(item, Target.parse(item), Deadline(self._settings.url_timeout))
            step = self._request(turn, item, client)
        except NetworkError as error:
            step = error
        except Exception:
            log.exception("Fetching a page failed unexpectedly")
            step = INTERNAL_ERROR
        if isinstance(item, Visit) and not isinstance(step, Body):
            self._reader.memory.release(self, item)
        return partial(self._record, turn, item, step)

    def _request(self, turn: Turn, visit: Visit, client: Client) -> "Step":
        """None puts the visit back in line without a request."""
        site = turn.lane.site
        if site_of(visit.target.url) != site.name:  # the URL spelt its host in an unusual way
            return None
        if self._robots:
            gap = self._robots.permit(client, visit.target)
            if isinstance(gap, Unread):
                return gap
            if gap > turn.gap:
                site.pace.least_gap = gap
                return None
        self._requesting.add(visit)
        try:
            if self.batch.closed:
                return None
            seconds = visit.deadline.seconds_left
            step = fetch(client, visit, partial(self._reader.memory.grow, self, visit))
        finally:
            self._requesting.discard(visit)
        if isinstance(step, Refusal) and step.is_explicit:
            visit.deadline.seconds_left = seconds  # its turn has yet to come
        return visit.follow(step.location) or step if isinstance(step, Redirect) else step

    def _record(self, turn: Turn, item: Waiting, step: "Step", scheduler: Scheduler, now: float) -> None:
        batch = self.batch
        if isinstance(step, NetworkError):
            if isinstance(item, Visit) and step.transient and not item.retried:
                item.retried = True
                scheduler.resume(batch, item, now)
                return
            step = Unread(step.kind, str(step))
        if isinstance(step, Unread):
            batch.settle(item, step)
            if step.kind == "timeout":
                scheduler.note_timeout(turn, now)
            elif step.kind != "robots":
                scheduler.note_answer(turn)
            return
        assert isinstance(item, Visit)
        if isinstance(step, Refusal):
            scheduler.note_refusal(turn, item, step, now)
            return
        if step:
            scheduler.note_answer(turn)
        if isinstance(step, Body):
            batch.parsing += 1
            self._reader.parsers.submit(self, step, partial(self._parsed, item))
        else:
            scheduler.resume(batch, item, now)

    def _parsed(self, visit: Visit, parsed: Parsed) -> None:
        self._reader.memory.release(self, visit)
        outcome: Outcome | None
        if isinstance(parsed, Forward):
            outcome = visit.follow(parsed.location) if visit.leads_away(parsed.location) else parsed.otherwise
        else:
            outcome = parsed
        if isinstance(outcome, Page):
            outcome = replace(outcome, fresh_for=min(visit.fresh_for, self._settings.page_max_age))
        with self._scheduling() as scheduler:
            self.batch.parsing -= 1
            if outcome:
                self.batch.settle(visit, outcome)
            else:
                scheduler.resume(self.batch, visit, time.monotonic())


Step = Body | Redirect | Refusal | Unread | NetworkError | None


def _allow_open_files(needed: int) -> None:
    """macOS starts a process with room for only 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < needed:
        wanted = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
