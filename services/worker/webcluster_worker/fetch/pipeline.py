"""Takes one reading's URLs from step to step: a request, a redirect, a retry, a parser, an outcome."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from webcluster.settings import Settings
from webcluster_worker.fetch.bodies import Body
from webcluster_worker.fetch.dispatcher import Dispatcher
from webcluster_worker.fetch.fetching import fetch
from webcluster_worker.fetch.memory import BodyMemory
from webcluster_worker.fetch.outcomes import (
    INTERNAL_ERROR,
    NOT_FOLLOWED,
    NotModified,
    Parsed,
    Unread,
    WebPage,
)
from webcluster_worker.fetch.parser_pool import ParserPool
from webcluster_worker.fetch.queues import Batch, Turn, Waiting
from webcluster_worker.fetch.robots import Robots
from webcluster_worker.fetch.scheduler import Scheduler
from webcluster_worker.fetch.visits import Redirect, Throttled, Visit
from webcluster_worker.network.client import HttpClient
from webcluster_worker.network.deadline import Deadline
from webcluster_worker.network.errors import NetworkError
from webcluster_worker.network.target import Target

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Unanswered:
    """The turn ended with no answer from the site. Without an outcome, the visit needs another turn."""

    outcome: Unread | None = None


# Given a URL as it was added and where it now redirects to, says whether a crawl goes there.
MayFollow = Callable[[str, str], bool]
_Step = Body | NotModified | Redirect | Throttled | Unread | _Unanswered


class Pipeline:
    """Runs on the fetching and parsing threads."""

    def __init__(
        self,
        batch: Batch,
        settings: Settings,
        dispatcher: Dispatcher,
        parsers: ParserPool,
        memory: BodyMemory,
        validators: Mapping[str, str],
        crawl: MayFollow | None,
    ) -> None:
        self._batch = batch
        self._settings = settings
        self._dispatcher = dispatcher
        self._parsers = parsers
        self._memory = memory
        self._validators = validators
        self._crawl = crawl
        self.robots = Robots(settings) if crawl or settings.obey_robots else None
        self._requesting: set[Visit] = set()

    def run(self, turn: Turn, client: HttpClient) -> Callable[[Scheduler, float], None]:
        """Uses the turn, and returns what to record once the scheduler's lock is held."""
        item = turn.item
        try:
            if isinstance(item, str):
                item = Visit(
                    item, Target.parse(item), Deadline(self._settings.url_timeout), self._validators.get(item)
                )
            step = self._held_back(turn, item, client) or self._request(item, client)
        except NetworkError as error:
            if isinstance(item, Visit) and error.transient and not item.retried:
                item.retried = True
                step = _Unanswered()
            else:
                step = _Unanswered(Unread(error.kind, str(error)))
        except Exception:
            log.exception("Fetching a page failed unexpectedly")
            step = _Unanswered(INTERNAL_ERROR)
        if isinstance(item, Visit) and not isinstance(step, Body):
            self._memory.release(self, item)
        return partial(self._record, turn, item, step)

    def abandon(self) -> None:
        """Ends the requests under way. The batch must be closed first, so that no other begins."""
        for visit in self._requesting.copy():
            visit.deadline.cut()
        if self.robots:
            self.robots.abandon()
        self._parsers.discard(self)

    def _held_back(self, turn: Turn, visit: Visit, client: HttpClient) -> _Step | None:
        match self.robots and self.robots.permit(client, visit.target):
            case Unread() as outcome:
                return _Unanswered(outcome)
            case Throttled() as refusal:
                return refusal
            case float(crawl_delay) if crawl_delay > turn.crawl_delay:
                turn.queue.pace.crawl_delay = crawl_delay
                return _Unanswered()
        return None

    def _request(self, visit: Visit, client: HttpClient) -> _Step:
        seconds = visit.deadline.seconds_left
        crawler = self.robots.agent if self._crawl and self.robots else None
        self._requesting.add(visit)
        try:
            if self._batch.closed:
                return _Unanswered()
            step = fetch(client, visit, partial(self._memory.grow, self, visit), crawler)
        finally:
            self._requesting.discard(visit)
        if isinstance(step, Throttled) and step.is_explicit:
            visit.deadline.seconds_left = seconds  # its turn has yet to come
        if isinstance(step, Redirect):
            return self._follow(visit, step.location) or step
        return step

    def _follow(self, visit: Visit, location: str) -> Unread | None:
        if failure := visit.follow(location):
            return failure
        return NOT_FOLLOWED if self._crawl and not self._crawl(visit.url, visit.target.url) else None

    def _record(self, turn: Turn, item: Waiting, step: _Step, scheduler: Scheduler, now: float) -> None:
        if not isinstance(step, Throttled | _Unanswered):
            scheduler.note_answer(turn)
        match step, item:
            case (Unread() as outcome, _) | (_Unanswered(Unread() as outcome), _):
                self._batch.settle(item, outcome)
                if outcome.kind == "timeout":
                    scheduler.note_timeout(turn, now)
            case NotModified(fresh_for), _:
                self._batch.settle(item, NotModified(min(fresh_for, self._settings.page_max_age)))
            case Throttled() as refusal, Visit() as visit:
                scheduler.note_refusal(turn, visit, refusal, now)
            case Body() as body, Visit() as visit:
                self._batch.parsing += 1
                self._parsers.submit(self, body, partial(self._parsed, visit))
            case _, Visit() as visit:
                scheduler.resume(self._batch, visit, now)

    def _parsed(self, visit: Visit, parsed: Parsed) -> None:
        self._memory.release(self, visit)
        outcome: WebPage | Unread | None = parsed.content
        if parsed.forward and visit.leads_away(parsed.forward):
            visit.links_on_the_way += parsed.links.urls
            outcome = self._follow(visit, parsed.forward)
            parsed = Parsed(parsed.content)
        if isinstance(outcome, WebPage):
            fresh_for = min(visit.fresh_for, self._settings.page_max_age)
            outcome = replace(outcome, fresh_for=fresh_for, validator=visit.validator)
        links = replace(parsed.links, urls=visit.links_on_the_way + parsed.links.urls)
        with self._dispatcher.scheduling() as scheduler:
            self._batch.parsing -= 1
            if outcome:
                self._batch.settle(visit, outcome, links)
            else:
                scheduler.resume(self._batch, visit, time.monotonic())
