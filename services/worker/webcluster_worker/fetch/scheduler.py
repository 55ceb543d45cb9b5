"""Decides whose turn it is: which reading, which site, which URL. Its callers hold one lock."""

import heapq
import random
import time
from collections import Counter, OrderedDict
from datetime import UTC, datetime
from itertools import count

from webcluster.urls import site_of
from webcluster_worker.fetch.outcomes import Unread
from webcluster_worker.fetch.pace import Pace
from webcluster_worker.fetch.queues import Batch, Site, SiteQueue, Turn, Waiting
from webcluster_worker.fetch.visits import Throttled, Visit

MAX_UNTAKEN = 300
_MAX_UNPARSED = 64
# A reading holds at most this many connections for each one left free, so a newcomer finds some.
_HELD_PER_FREE = 3
# Likewise all of an owner's readings together, which leaves another owner one host's worth of 256.
_HELD_PER_FREE_BY_OWNER = 31
_BRIEF_PAUSE_SECONDS = 0.2
_MAX_REMEMBERED_PACES = 10_000
_PAUSES_BEFORE_GIVING_UP = 12
_MAX_BARE_REFUSALS = 3
_TIMEOUTS_BEFORE_GIVING_UP = 30

_GONE_SILENT = Unread("timeout", "The site stopped answering, so the page was not requested.")


class Scheduler:
    """Times are those of time.monotonic(). No step costs more for a longer list of URLs."""

    def __init__(self, connections: int, site_connections: int) -> None:
        self._free = connections
        self._site_connections = site_connections
        self._batches: list[Batch] = []
        self._held_by_owner: Counter[str] = Counter()
        self._sites: dict[str, Site] = {}
        # By owner and site, where the owner has no URLs just now: a pause binds its later readings too.
        self._paces: OrderedDict[tuple[str, str], Pace] = OrderedDict()
        self._alarms: list[tuple[float, int, Site, Pace]] = []
        self._serial = count(1)

    @property
    def next_alarm(self) -> float | None:
        """When a paused site opens again, and `turns` should be asked."""
        return self._alarms[0][0] if self._alarms else None

    def open(self, batch: Batch) -> None:
        self._batches.append(batch)

    def add(self, batch: Batch, urls_by_site: dict[str, list[str]], now: float) -> None:
        for name, urls in urls_by_site.items():
            if batch.starting and not batch.closed:
                batch.unfinished += len(urls)
                self._enqueue(batch, name, [*reversed(urls)], now, first=False)

    def resume(self, batch: Batch, visit: Visit, now: float) -> None:
        """Puts a visit first in line at the site that it has moved on to."""
        if not batch.closed:
            self._enqueue(batch, site_of(visit.target.url), [visit], now, first=True)

    def drop_unstarted(self, batch: Batch, now: float) -> None:
        """Also drops what would have to sit out a site's pause."""
        batch.starting = False
        for queue in list(batch.queues.values()):
            is_open = queue.pace.next_start < now + _BRIEF_PAUSE_SECONDS
            self._keep_only(
                queue, [item for item in queue.waiting if is_open and isinstance(item, Visit)], now
            )

    def close(self, batch: Batch, now: float) -> None:
        self._batches.remove(batch)
        for queue in list(batch.queues.values()):
            self._keep_only(queue, [], now)
        batch.closed, batch.unfinished, batch.outcomes = True, 0, []
        batch.changed.notify_all()

    def turns(self, now: float) -> list[Turn]:
        """Every request that may start now. The reading with the fewest under way goes first."""
        while self._alarms and self._alarms[0][0] <= now:
            _, _, site, pace = heapq.heappop(self._alarms)
            site.alarms.discard(pace)
            self._reopen(site)
        turns = []
        while batches := [batch for batch in self._batches if self._may_start(batch)]:
            batch = min(batches, key=_rank)
            queue = batch.ready.popitem(last=False)[0]
            if queue.pace.next_start > now:
                self._set_alarm(queue)
            elif queue.waiting and queue.site.requesting < self._site_connections:
                turns.append(self._start(self._first_at_site(queue, now), now))
        return turns

    def end(self, turn: Turn, now: float) -> None:
        queue = turn.queue
        self._free += 1
        self._held_by_owner[queue.batch.owner] -= 1
        for holder in (queue, queue.site, queue.batch):
            holder.requesting -= 1
        self._reopen(queue.site)
        self._tidy(queue, now)

    def note_answer(self, turn: Turn) -> None:
        turn.queue.timeouts_in_a_row = turn.queue.pauses_in_a_row = 0
        turn.queue.pace.note_answer(was_refused=isinstance(turn.item, Visit) and turn.item.refusals > 0)

    def note_timeout(self, turn: Turn, now: float) -> None:
        """Gives up on a long list at a silent site, which would otherwise take hours."""
        queue = turn.queue
        queue.timeouts_in_a_row += 1
        _shuffle_once(queue)
        if min(queue.timeouts_in_a_row, len(queue.waiting)) >= _TIMEOUTS_BEFORE_GIVING_UP:
            self._give_up(queue, _GONE_SILENT, now)

    def note_refusal(self, turn: Turn, visit: Visit, refusal: Throttled, now: float) -> None:
        """Slows the owner down at the whole site, and puts the visit back in line or gives up on it."""
        queue, pace, batch = turn.queue, turn.queue.pace, turn.queue.batch
        visit.refusals += 1
        queue.pauses_in_a_row += turn.started > pace.paused_at
        sharing = [other for other in queue.site.queues if other.pace is pace]
        at_stake = sum(len(other.waiting) for other in sharing) if refusal.is_explicit else 0
        try_again = pace.note_refusal(now, turn.started, refusal.retry_after, at_stake)
        outcome = _shut(pace, now) if pace.is_shut(now) else refusal.outcome
        if not refusal.is_explicit:
            try_again = try_again and visit.refusals < _MAX_BARE_REFUSALS
        elif not try_again:
            for other in sharing:
                self._give_up(other, outcome, now)
        elif queue.pauses_in_a_row >= _PAUSES_BEFORE_GIVING_UP:  # the site serves only other readings
            self._give_up(queue, outcome, now)
            try_again = False
        _shuffle_once(queue)
        if not try_again or batch.closed:
            batch.settle(visit, outcome)
        elif batch.starting:
            # If one pause has not helped it may be this page that is refused, so others go first.
            is_next = visit.refusals == 1 and queue.pauses_in_a_row <= 1
            queue.waiting.insert(len(queue.waiting) if is_next else 0, visit)
        else:
            batch.drop(1)

    def _enqueue(self, batch: Batch, name: str, items: list[Waiting], now: float, *, first: bool) -> None:
        if name not in batch.queues:
            site = self._sites.setdefault(name, Site(name))
            batch.queues[name] = SiteQueue(batch, site, self._pace_for(batch.owner, site, now))
            site.queues.append(batch.queues[name])
        queue = batch.queues[name]
        end = len(queue.waiting) if first else 0
        queue.waiting[end:end] = items
        if queue.pace.is_shut(now):
            self._give_up(queue, _shut(queue.pace, now), now)
        self._make_ready(queue, first=first)

    def _pace_for(self, owner: str, site: Site, now: float) -> Pace:
        if pace := next((queue.pace for queue in site.queues if queue.batch.owner == owner), None):
            return pace
        pace = self._paces.pop((owner, site.name), None)
        return pace if pace and pace.is_worth_remembering(now) else Pace()

    def _may_start(self, batch: Batch) -> bool:
        return (
            bool(batch.ready)
            and batch.requesting < _HELD_PER_FREE * self._free
            and self._held_by_owner[batch.owner] < _HELD_PER_FREE_BY_OWNER * self._free
            and len(batch.outcomes) < MAX_UNTAKEN
            and batch.parsing < _MAX_UNPARSED
        )

    def _first_at_site(self, queue: SiteQueue, now: float) -> SiteQueue:
        """This queue, unless an owner with fewer of the site's connections waits: many jobs win no more."""
        held: Counter[str] = Counter()
        for other in queue.site.queues:
            held[other.batch.owner] += other.requesting
        behind = [
            other
            for other in queue.site.queues
            if held[other.batch.owner] < held[queue.batch.owner]
            and other.waiting
            and other.pace.next_start <= now
            and self._may_start(other.batch)
        ]
        if not behind:
            return queue
        self._make_ready(queue, first=True)
        return min(behind, key=lambda other: (held[other.batch.owner], *_rank(other.batch)))

    def _start(self, queue: SiteQueue, now: float) -> Turn:
        self._free -= 1
        self._held_by_owner[queue.batch.owner] += 1
        for holder in (queue, queue.site, queue.batch):
            holder.requesting += 1
        queue.batch.last_turn = next(self._serial)
        queue.pace.note_start(now)
        turn = Turn(queue, queue.waiting.pop(), now, queue.pace.crawl_delay)
        self._make_ready(queue, first=False)
        return turn

    def _reopen(self, site: Site) -> None:
        for queue in site.queues:
            self._make_ready(queue, first=True)  # first, so that the connection just freed is used again

    def _make_ready(self, queue: SiteQueue, *, first: bool) -> None:
        if queue.waiting:
            queue.batch.ready[queue] = None
            queue.batch.ready.move_to_end(queue, last=not first)

    def _set_alarm(self, queue: SiteQueue) -> None:
        if queue.pace not in queue.site.alarms:
            queue.site.alarms.add(queue.pace)
            heapq.heappush(self._alarms, (queue.pace.next_start, next(self._serial), queue.site, queue.pace))

    def _give_up(self, queue: SiteQueue, outcome: Unread, now: float) -> None:
        while queue.waiting:
            queue.batch.settle(queue.waiting.pop(), outcome)
        self._tidy(queue, now)

    def _keep_only(self, queue: SiteQueue, kept: list[Waiting], now: float) -> None:
        queue.batch.drop(len(queue.waiting) - len(kept))
        queue.waiting = kept
        self._tidy(queue, now)

    def _tidy(self, queue: SiteQueue, now: float) -> None:
        if not queue.waiting and not queue.requesting:
            del queue.batch.queues[queue.site.name]
            queue.batch.ready.pop(queue, None)
            queue.site.queues.remove(queue)
            if not queue.site.queues:
                del self._sites[queue.site.name]
            if all(other.pace is not queue.pace for other in queue.site.queues):
                self._remember_pace(queue, now)

    def _remember_pace(self, queue: SiteQueue, now: float) -> None:
        if queue.pace.is_worth_remembering(now):
            queue.pace.note_unused()
            self._paces[queue.batch.owner, queue.site.name] = queue.pace
            if len(self._paces) > _MAX_REMEMBERED_PACES:
                self._paces.popitem(last=False)


def _rank(batch: Batch) -> tuple[int, int]:
    return batch.requesting, batch.last_turn


def _shut(pace: Pace, now: float) -> Unread:
    until = datetime.fromtimestamp(time.time() + pace.asked_until - now + 59, UTC)
    day = "" if until.date() == datetime.now(UTC).date() else f" on {until:%Y-%m-%d}"
    return Unread("rate_limited", f"The site asked for a pause until {until:%H:%M} UTC{day}; try again then.")


def _shuffle_once(queue: SiteQueue) -> None:
    """From now on the URLs tried are a fair sample, so a run of bad ones does not condemn the site."""
    if not queue.shuffled:
        queue.shuffled = True
        random.Random(0).shuffle(queue.waiting)
