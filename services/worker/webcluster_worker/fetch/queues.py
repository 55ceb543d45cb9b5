"""The scheduler's records of what waits for which site. All are used under its lock."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from webcluster_worker.fetch.outcomes import Fetched, FetchOutcome, Links
from webcluster_worker.fetch.pace import Pace
from webcluster_worker.fetch.visits import Visit

Waiting = str | Visit  # a URL that has not been started, or one between two requests


@dataclass(eq=False)
class Batch:
    """The scheduler's record of one reading."""

    changed: threading.Condition  # on the scheduler's lock
    owner: str = ""
    unfinished: int = 0
    starting: bool = True
    closed: bool = False
    outcomes: list[Fetched] = field(default_factory=list)
    requesting: int = 0
    parsing: int = 0
    last_turn: int = 0
    queues: dict[str, "SiteQueue"] = field(default_factory=dict)
    # Queues whose site may have a connection to spare; the others come back when it has.
    ready: OrderedDict["SiteQueue", None] = field(default_factory=OrderedDict)

    def settle(self, item: Waiting, outcome: FetchOutcome, links: Links | None = None) -> None:
        if not self.closed:
            url, final_url = (item, item) if isinstance(item, str) else (item.url, item.target.url)
            self.outcomes.append(Fetched(url, outcome, final_url, links or Links()))
            self.drop(1)

    def drop(self, count: int) -> None:
        self.unfinished -= count
        self.changed.notify_all()


@dataclass(eq=False, slots=True)
class Site:
    name: str
    requesting: int = 0
    queues: list["SiteQueue"] = field(default_factory=list)
    alarms: set[Pace] = field(default_factory=set)  # the pauses whose end the scheduler waits for


@dataclass(eq=False, slots=True)
class SiteQueue:
    """One reading's URLs on one site."""

    batch: Batch
    site: Site
    pace: Pace  # shared with the owner's other readings, since a site's refusal may be meant for one owner
    waiting: list[Waiting] = field(default_factory=list)  # the next is last
    requesting: int = 0
    timeouts_in_a_row: int = 0
    pauses_in_a_row: int = 0
    shuffled: bool = False


@dataclass(frozen=True, slots=True)
class Turn:
    """Leave to make one request."""

    queue: SiteQueue
    item: Waiting
    started: float
    crawl_delay: float  # the one that was known, and so kept, when it started
