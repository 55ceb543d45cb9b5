"""Reads lists of URLs: each request gets a turn, each body a parser, each URL one outcome."""

import resource
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Self

from webcluster.settings import Settings
from webcluster.urls import site_of
from webcluster_worker.fetch.dispatcher import Dispatcher
from webcluster_worker.fetch.errands import Errands
from webcluster_worker.fetch.memory import BodyMemory
from webcluster_worker.fetch.outcomes import Outcome
from webcluster_worker.fetch.parser_pool import ParserPool
from webcluster_worker.fetch.scheduler import Batch, Scheduler, Turn
from webcluster_worker.network.client import Client
from webcluster_worker.network.dialing import tls_context
from webcluster_worker.network.errors import NetworkError

_FILES_FOR_THE_REST = 1024


class Reading:
    """A list of URLs being read. Leaving its `with` block abandons whatever is left, at once."""

    def __init__(self, batch: Batch, dispatcher: Dispatcher, abandon: Callable[[], None]) -> None:
        self._batch = batch
        self._dispatcher = dispatcher
        self._abandon = abandon

    def take(self, timeout: float) -> list[tuple[str, Outcome]]:
        """Every outcome that has arrived, with its URL as given; waits up to `timeout` for the first."""
        batch = self._batch
        with self._dispatcher.scheduling():
            batch.changed.wait_for(lambda: batch.outcomes or not batch.unfinished, timeout)
            taken, batch.outcomes = batch.outcomes, []
        return taken

    def start_no_more(self) -> None:
        """URLs that have not been started get no outcome; those under way finish."""
        with self._dispatcher.scheduling() as scheduler:
            scheduler.drop_unstarted(self._batch, time.monotonic())

    @property
    def finished(self) -> bool:
        """Nothing is left to take, now or later."""
        with self._dispatcher.lock:
            return not self._batch.unfinished and not self._batch.outcomes

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._abandon()


class Reader:
    """One for a process. Its readings share the connections, each site's cap and pauses, and the parsers."""

    def __init__(self, settings: Settings) -> None:
        _allow_open_files(2 * settings.fetch_connections + _FILES_FOR_THE_REST)
        self._settings = settings
        self._dispatcher = Dispatcher(settings, self._perform)
        self._parsers = ParserPool()
        self._memory = BodyMemory()
        self._errands: dict[Batch, Errands] = {}
        self._closed = False

    def warm_up(self) -> None:
        """Does ahead of time what the first job would otherwise wait for."""
        self._parsers.warm_up()
        with suppress(NetworkError):  # each https URL will report it
            tls_context(self._settings)

    def read(self, urls: Sequence[str]) -> Reading:
        """Starts on distinct URLs, in the background."""
        urls_by_site = defaultdict(list)
        for url in urls:
            urls_by_site[site_of(url)].append(url)
        if urls:
            self._parsers.warm_up()
        batch = Batch(threading.Condition(self._dispatcher.lock))
        with self._dispatcher.scheduling() as scheduler:
            if self._closed:
                raise RuntimeError("the reader is closed")
            self._errands[batch] = Errands(
                batch, self._settings, self._dispatcher, self._parsers, self._memory
            )
            scheduler.open(batch, urls_by_site, time.monotonic())
        return Reading(batch, self._dispatcher, partial(self._abandon, batch))

    def close(self) -> None:
        """Open readings become `finished`, with no outcome for what was left."""
        with self._dispatcher.lock:
            self._closed = True
            batches = list(self._errands)
        for batch in batches:
            self._abandon(batch)
        self._dispatcher.close()
        self._parsers.close()

    def _abandon(self, batch: Batch) -> None:
        with self._dispatcher.scheduling() as scheduler:
            if not (errands := self._errands.pop(batch, None)):
                return
            scheduler.close(batch, time.monotonic())
        errands.abandon()

    def _perform(self, turn: Turn, client: Client) -> Callable[[Scheduler, float], None]:
        errands = self._errands.get(turn.lane.batch)
        return errands.run(turn, client) if errands else lambda scheduler, now: None


def _allow_open_files(needed: int) -> None:
    """macOS starts a process with room for only 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < needed:
        wanted = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
