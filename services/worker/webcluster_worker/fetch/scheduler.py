"""Decides whose turn it is: which reading, which site, which URL. Its callers hold one lock."""

import heapq
import random
import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from itertools import count

from webcluster.urls import site_of
from webcluster_worker.fetch.outcomes import Outcome, Unread
from webcluster_worker.fetch.pace import Pace
from webcluster_worker.fetch.visits import Refusal, Visit

MAX_UNTAKEN = 300
_MAX_UNPARSED = 64
# A reading holds at most this many connections for each one left free, so a newcomer finds some.
_HELD_PER_FREE = 3
_BRIEF_PAUSE_SECONDS = 0.2
_MAX_REMEMBERED_PACES = 10_000
_PAUSES_BEFORE_GIVING_UP = 12
_MAX_BARE_REFUSALS = 3
_TIMEOUTS_BEFORE_GIVING_UP = 30

_SHUT = Unread("rate_limited", "The site asked not to be contacted for some minutes; try again later.")
_GONE_SILENT = Unread("timeout", "The site stopped answering, so the page was not requested.")

Waiting = str | Visit  # a URL that has not been started, or one between two requests


@dataclass(eq=False)
class Batch:
    """The scheduler's record of one reading."""

    changed: threading.Condition  # on the lock that the scheduler's callers hold
    unfinished: int = 0
    starting: bool = True
    closed: bool = False
    outcomes: list[tuple[str, Outcome]] = field(default_factory=list)
    requesting: int = 0
    parsing: int = 0
    last_turn: int = 0
    lanes: dict[str, "Lane"] = field(default_factory=dict)
    # Lanes whose site may have a connection to spare; the others come back when it has.
    ready: OrderedDict["Lane", None] = field(default_factory=OrderedDict)

    def settle(self, item: Waiting, outcome: Outcome) -> None:
        if not self.closed:
            self.outcomes.append((item if isinstance(item, str) else item.url, outcome))
            self.unfinished -= 1
            self.changed.notify_all()


@dataclass(eq=False, slots=True)
class Site:
    name: str
    pace: Pace
    requesting: int = 0
    has_alarm: bool = False
    lanes: list["Lane"] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Lane:
    """One reading's URLs on one site."""

    batch: Batch
    site: Site
    waiting: list[Waiting] = field(default_factory=list)  # the next is last
    requesting: int = 0
    timeouts_in_a_row: int = 0
    pauses_in_a_row: int = 0
    shuffled: bool = False


@dataclass(frozen=True, slots=True)
class Turn:
    """Leave to make one request."""

    lane: Lane
    item: Waiting
    started: float
    crawl_delay: float  # the one that was known, and so kept, when it started


class Scheduler:
    """Times are those of time.monotonic(). No step costs more for a longer list of URLs."""

    def __init__(self, connections: int, site_connections: int) -> None:
        self._free = connections
        self._site_connections = site_connections
        self._batches: list[Batch] = []
        self._sites: dict[str, Site] = {}
        # Of sites that no reading has URLs for just now: a pause binds later readings too.
        self._paces: OrderedDict[str, Pace] = OrderedDict()
        self._alarms: list[tuple[float, int, Site]] = []
        self._serial = count(1)

    @property
    def next_alarm(self) -> float | None:
        """When a paused site opens again, and `turns` should be asked."""
        return self._alarms[0][0] if self._alarms else None

    def open(self, batch: Batch, urls_by_site: dict[str, list[str]], now: float) -> None:
        self._batches.append(batch)
        for name, urls in urls_by_site.items():
            batch.unfinished += len(urls)
            self._enqueue(batch, name, [*reversed(urls)], now, first=False)

    def resume(self, batch: Batch, visit: Visit, now: float) -> None:
        """Puts a visit first in line at the site that it has moved on to."""
        if not batch.closed:
            self._enqueue(batch, site_of(visit.target.url), [visit], now, first=True)

    def drop_unstarted(self, batch: Batch, now: float) -> None:
        """Also drops what would have to sit out a site's pause."""
        batch.starting = False
        for lane in list(batch.lanes.values()):
            is_open = lane.site.pace.next_start < now + _BRIEF_PAUSE_SECONDS
            self._keep_only(lane, [item for item in lane.waiting if is_open and isinstance(item, Visit)], now)

    def close(self, batch: Batch, now: float) -> None:
        self._batches.remove(batch)
        for lane in list(batch.lanes.values()):
            self._keep_only(lane, [], now)
        batch.closed, batch.unfinished, batch.outcomes = True, 0, []
        batch.changed.notify_all()

    def turns(self, now: float) -> list[Turn]:
        """Every request that may start now. The reading with the fewest under way goes first."""
        while self._alarms and self._alarms[0][0] <= now:
            site = heapq.heappop(self._alarms)[2]
            site.has_alarm = False
            self._reopen(site)
        turns = []
        while batches := [batch for batch in self._batches if self._may_start(batch)]:
            batch = min(batches, key=lambda batch: (batch.requesting, batch.last_turn))
            lane = batch.ready.popitem(last=False)[0]
            if lane.site.pace.next_start > now:
                self._set_alarm(lane.site)
            elif lane.waiting and lane.site.requesting < self._site_connections:
                turns.append(self._start(lane, now))
        return turns

    def end(self, turn: Turn, now: float) -> None:
        lane = turn.lane
        self._free += 1
        for holder in (lane, lane.site, lane.batch):
            holder.requesting -= 1
        self._reopen(lane.site)
        self._tidy(lane, now)

    def note_answer(self, turn: Turn) -> None:
        turn.lane.timeouts_in_a_row = turn.lane.pauses_in_a_row = 0
        turn.lane.site.pace.note_answer(was_refused=isinstance(turn.item, Visit) and turn.item.refusals > 0)

    def note_timeout(self, turn: Turn, now: float) -> None:
        """Gives up on a long list at a silent site, which would otherwise take hours."""
        lane = turn.lane
        lane.timeouts_in_a_row += 1
        _shuffle_once(lane)
        if min(lane.timeouts_in_a_row, len(lane.waiting)) >= _TIMEOUTS_BEFORE_GIVING_UP:
            self._give_up(lane, _GONE_SILENT, now)

    def note_refusal(self, turn: Turn, visit: Visit, refusal: Refusal, now: float) -> None:
        """Slows the whole site down, and puts the visit back in line or gives up on it."""
        lane, site, batch = turn.lane, turn.lane.site, turn.lane.batch
        visit.refusals += 1
        lane.pauses_in_a_row += turn.started > site.pace.paused_at
        at_stake = sum(len(other.waiting) for other in site.lanes) if refusal.is_explicit else 0
        try_again = site.pace.note_refusal(now, turn.started, refusal.retry_after, at_stake)
        if not refusal.is_explicit:
            try_again = try_again and visit.refusals < _MAX_BARE_REFUSALS
        elif not try_again:
            for other in list(site.lanes):
                self._give_up(other, refusal.outcome, now)
        elif lane.pauses_in_a_row >= _PAUSES_BEFORE_GIVING_UP:  # the site serves only other readings
            self._give_up(lane, refusal.outcome, now)
            try_again = False
        _shuffle_once(lane)
        if try_again and batch.starting and not batch.closed:
            # If one pause has not helped it may be this page that is refused, so others go first.
            is_next = visit.refusals == 1 and lane.pauses_in_a_row <= 1
            lane.waiting.insert(len(lane.waiting) if is_next else 0, visit)
        else:
            batch.settle(visit, refusal.outcome)

    def _enqueue(self, batch: Batch, name: str, items: list[Waiting], now: float, *, first: bool) -> None:
        if name not in self._sites:
            pace = self._paces.pop(name, None)
            self._sites[name] = Site(name, pace if pace and pace.is_worth_remembering(now) else Pace())
        site = self._sites[name]
        if name not in batch.lanes:
            batch.lanes[name] = Lane(batch, site)
            site.lanes.append(batch.lanes[name])
        lane = batch.lanes[name]
        lane.waiting += items
        if site.pace.is_shut(now):
            self._give_up(lane, _SHUT, now)
        self._make_ready(lane, first=first)

    def _may_start(self, batch: Batch) -> bool:
        return (
            bool(batch.ready)
            and batch.requesting < _HELD_PER_FREE * self._free
            and len(batch.outcomes) < MAX_UNTAKEN
            and batch.parsing < _MAX_UNPARSED
        )

    def _start(self, lane: Lane, now: float) -> Turn:
        self._free -= 1
        for holder in (lane, lane.site, lane.batch):
            holder.requesting += 1
        lane.batch.last_turn = next(self._serial)
        lane.site.pace.note_start(now)
        turn = Turn(lane, lane.waiting.pop(), now, lane.site.pace.crawl_delay)
        self._make_ready(lane, first=False)
        return turn

    def _reopen(self, site: Site) -> None:
        for lane in site.lanes:
            self._make_ready(lane, first=True)  # first, so that the connection just freed is used again

    def _make_ready(self, lane: Lane, *, first: bool) -> None:
        if lane.waiting:
            lane.batch.ready[lane] = None
            lane.batch.ready.move_to_end(lane, last=not first)

    def _set_alarm(self, site: Site) -> None:
        if not site.has_alarm:
            site.has_alarm = True
            heapq.heappush(self._alarms, (site.pace.next_start, next(self._serial), site))

    def _give_up(self, lane: Lane, outcome: Unread, now: float) -> None:
        while lane.waiting:
            lane.batch.settle(lane.waiting.pop(), outcome)
        self._tidy(lane, now)

    def _keep_only(self, lane: Lane, kept: list[Waiting], now: float) -> None:
        lane.batch.unfinished -= len(lane.waiting) - len(kept)
        lane.batch.changed.notify_all()
        lane.waiting = kept
        self._tidy(lane, now)

    def _tidy(self, lane: Lane, now: float) -> None:
        if not lane.waiting and not lane.requesting:
            del lane.batch.lanes[lane.site.name]
            lane.batch.ready.pop(lane, None)
            lane.site.lanes.remove(lane)
            if not lane.site.lanes:
                self._forget(lane.site, now)

    def _forget(self, site: Site, now: float) -> None:
        del self._sites[site.name]
        if site.pace.is_worth_remembering(now):
            site.pace.renew_patience()
            self._paces[site.name] = site.pace
            if len(self._paces) > _MAX_REMEMBERED_PACES:
                self._paces.popitem(last=False)


def _shuffle_once(lane: Lane) -> None:
    """From now on the URLs tried are a fair sample, so a run of bad ones does not condemn the site."""
    if not lane.shuffled:
        lane.shuffled = True
        random.Random(0).shuffle(lane.waiting)
