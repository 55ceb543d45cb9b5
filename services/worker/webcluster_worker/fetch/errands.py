"""Takes one reading's URLs from step to step: a request, a redirect, a retry, a parser, an outcome."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from webcluster.settings import Settings
from webcluster.urls import site_of
from webcluster_worker.fetch.bodies import Body
from webcluster_worker.fetch.dispatcher import Dispatcher
from webcluster_worker.fetch.fetching import fetch
from webcluster_worker.fetch.memory import BodyMemory
from webcluster_worker.fetch.outcomes import INTERNAL_ERROR, Forward, Outcome, Page, Parsed, Unread
from webcluster_worker.fetch.parser_pool import ParserPool
from webcluster_worker.fetch.robots import Robots
from webcluster_worker.fetch.scheduler import Batch, Scheduler, Turn, Waiting
from webcluster_worker.fetch.visits import Redirect, Refusal, Visit
from webcluster_worker.network.client import Client
from webcluster_worker.network.deadline import Deadline
from webcluster_worker.network.errors import NetworkError
from webcluster_worker.network.target import Target

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Unanswered:
    """The turn ended with no answer from the site. Without an outcome, the visit needs another turn."""

    outcome: Unread | None = None


_Step = Body | Redirect | Refusal | Unread | _Unanswered


class Errands:
    """Runs on the fetching and parsing threads."""

    def __init__(
        self,
        batch: Batch,
        settings: Settings,
        dispatcher: Dispatcher,
        parsers: ParserPool,
        memory: BodyMemory,
    ) -> None:
        self._batch = batch
        self._settings = settings
        self._dispatcher = dispatcher
        self._parsers = parsers
        self._memory = memory
        self._robots = Robots(settings) if settings.obey_robots else None
        self._requesting: set[Visit] = set()

    def run(self, turn: Turn, client: Client) -> Callable[[Scheduler, float], None]:
        """Uses the turn, and returns what to record once the scheduler's lock is held."""
        item = turn.item
        try:
            if isinstance(item, str):
                item = Visit(item, Target.parse(item), Deadline(self._settings.url_timeout))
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
        if self._robots:
            self._robots.abandon()
        self._parsers.discard(self)

    def _held_back(self, turn: Turn, visit: Visit, client: Client) -> _Step | None:
        if site_of(visit.target.url) != turn.lane.site.name:
            return _Unanswered()  # the URL spelt its host in an unusual way, and stood in the wrong line
        match self._robots and self._robots.permit(client, visit.target):
            case Unread() as outcome:
                return _Unanswered(outcome)
            case Refusal() as refusal:
                return refusal
            case float(crawl_delay) if crawl_delay > turn.crawl_delay:
                turn.lane.site.pace.crawl_delay = crawl_delay
                return _Unanswered()
        return None

    def _request(self, visit: Visit, client: Client) -> _Step:
        seconds = visit.deadline.seconds_left
        self._requesting.add(visit)
        try:
            if self._batch.closed:
                return _Unanswered()
            step = fetch(client, visit, partial(self._memory.grow, self, visit))
        finally:
            self._requesting.discard(visit)
        if isinstance(step, Refusal) and step.is_explicit:
            visit.deadline.seconds_left = seconds  # its turn has yet to come
        if isinstance(step, Redirect):
            return visit.follow(step.location) or step
        return step

    def _record(self, turn: Turn, item: Waiting, step: _Step, scheduler: Scheduler, now: float) -> None:
        if not isinstance(step, Refusal | _Unanswered):
            scheduler.note_answer(turn)
        match step, item:
            case (Unread() as outcome, _) | (_Unanswered(Unread() as outcome), _):
                self._batch.settle(item, outcome)
                if outcome.kind == "timeout":
                    scheduler.note_timeout(turn, now)
            case Refusal() as refusal, Visit() as visit:
                scheduler.note_refusal(turn, visit, refusal, now)
            case Body() as body, Visit() as visit:
                self._batch.parsing += 1
                self._parsers.submit(self, body, partial(self._parsed, visit))
            case _, Visit() as visit:
                scheduler.resume(self._batch, visit, now)

    def _parsed(self, visit: Visit, parsed: Parsed) -> None:
        self._memory.release(self, visit)
        outcome: Outcome | None
        if isinstance(parsed, Forward):
            outcome = visit.follow(parsed.location) if visit.leads_away(parsed.location) else parsed.otherwise
        else:
            outcome = parsed
        if isinstance(outcome, Page):
            outcome = replace(outcome, fresh_for=min(visit.fresh_for, self._settings.page_max_age))
        with self._dispatcher.scheduling() as scheduler:
            self._batch.parsing -= 1
            if outcome:
                self._batch.settle(visit, outcome)
            else:
                scheduler.resume(self._batch, visit, time.monotonic())
