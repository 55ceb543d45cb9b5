"""The scheduler against simulated sites, on a simulated clock: minutes of waiting take no time."""

import heapq
import random
import threading
from collections import Counter
from itertools import count

import pytest

from webcluster_worker.fetch import Unread, WebPage
from webcluster_worker.fetch.queues import Batch
from webcluster_worker.fetch.scheduler import Scheduler
from webcluster_worker.fetch.visits import Throttled, Visit
from webcluster_worker.network.deadline import Deadline
from webcluster_worker.network.target import Target

PAGE = WebPage("", "", "")
TIMEOUT = Unread("timeout", "")
OVERLOADED = Throttled(Unread("http_error", ""), None)


def too_many(retry_after=None):
    return Throttled(Unread("rate_limited", ""), retry_after)


def simulate(answer, sizes, connections=256):
    """`answer(number, now)` plays the sites; returns the kinds of outcome, the end time and the requests."""
    scheduler, batch = Scheduler(connections, 6), Batch(threading.Condition())
    urls = {f"s{site}.test": [f"s{site}.test/{n}" for n in range(size)] for site, size in enumerate(sizes)}
    now, serial, under_way, outcomes, requests = 0.0, count(), [], [], 0
    with batch.changed:
        scheduler.open(batch)
        scheduler.add(batch, urls, now)
        while batch.unfinished:
            for turn in scheduler.turns(now):
                item = turn.item
                visit = Visit(item, Target.parse(item), Deadline(10)) if isinstance(item, str) else item
                result = answer(int(visit.url.partition("/")[2]), now)
                heapq.heappush(
                    under_way, (now + (10 if result is TIMEOUT else 0.01), next(serial), turn, visit, result)
                )
                requests += 1
            assert len(under_way) <= connections
            assert max(Counter(entry[2].queue.site for entry in under_way).values(), default=0) <= 6
            if not under_way or (scheduler.next_alarm or 1e9) < under_way[0][0]:
                now = scheduler.next_alarm
                continue
            now, _, turn, visit, result = heapq.heappop(under_way)
            if isinstance(result, Throttled):
                scheduler.note_refusal(turn, visit, result, now)
            else:
                batch.settle(visit, result)
                scheduler.note_timeout(turn, now) if result is TIMEOUT else scheduler.note_answer(turn)
            scheduler.end(turn, now)
            outcomes += batch.outcomes
            batch.outcomes.clear()
    assert sorted(fetched.url for fetched in outcomes) == sorted(
        url for site in urls.values() for url in site
    )
    return Counter(getattr(fetched.outcome, "kind", "page") for fetched in outcomes), now, requests


@pytest.mark.parametrize(("allowance", "window"), [(1, 1), (20, 1), (200, 1), (100, 60), (5, 10)])
@pytest.mark.parametrize("says_when", [True, False])
def test_3000_urls_on_a_rate_limited_site_are_all_read_near_its_rate(allowance, window, says_when):
    served = Counter()

    def answer(number, now):
        served[now // window] += 1
        wait = window - int(now % window) if says_when else None
        return PAGE if served[now // window] <= allowance else too_many(wait)

    kinds, seconds, _ = simulate(answer, [3000])
    assert kinds == {"page": 3000}
    assert seconds < 2.5 * 3000 / allowance * window


@pytest.mark.parametrize(("retry_after", "within"), [(None, 10), (0, 10), (1, 10), (60, 125), (121, 1)])
def test_a_site_that_refuses_for_ever_is_given_up(retry_after, within):
    kinds, seconds, requests = simulate(lambda number, now: too_many(retry_after), [3000])
    assert kinds == {"rate_limited": 3000}
    assert seconds < within
    assert requests < 40


def test_a_site_that_refuses_each_page_once_is_all_read():
    asked = Counter()

    def answer(number, now):
        asked[number] += 1
        return PAGE if asked[number] > 1 else too_many(1)

    assert simulate(answer, [100])[0] == {"page": 100}


@pytest.mark.parametrize("refusal", [too_many(1), OVERLOADED])
def test_one_page_that_is_always_refused_costs_only_itself(refusal):
    kinds, seconds, _ = simulate(lambda number, now: PAGE if number else refusal, [500])
    assert kinds == {"page": 499, refusal.outcome.kind: 1}
    assert seconds < 15


@pytest.mark.parametrize("bad", [TIMEOUT, OVERLOADED, too_many(1)])
def test_a_run_of_bad_pages_does_not_condemn_the_rest_of_a_site(bad):
    assert simulate(lambda number, now: bad if number < 100 else PAGE, [300])[0]["page"] == 200


def test_a_few_broken_pages_do_not_slow_a_site_for_good():
    kinds, seconds, _ = simulate(lambda number, now: PAGE if number % 50 else OVERLOADED, [3000])
    assert kinds["page"] == 2940
    assert seconds < 60


@pytest.mark.parametrize("bad", [TIMEOUT, OVERLOADED])
def test_a_site_that_is_down_takes_a_minute_at_most(bad):
    assert simulate(lambda number, now: bad, [3000])[1] <= 60


@pytest.mark.parametrize("seed", range(20))
def test_every_url_gets_one_outcome_whatever_the_sites_do(seed):
    generator = random.Random(seed)
    results = [PAGE, TIMEOUT, OVERLOADED, too_many(), too_many(2), too_many(999)]
    weights = [generator.random() ** 3 for _ in results]
    sizes = [generator.randint(1, 60) for _ in range(6)]
    kinds, _, _ = simulate(lambda *_: generator.choices(results, weights)[0], sizes, generator.randint(1, 20))
    assert kinds.total() == sum(sizes)


def start_reading(scheduler, owner, sites, pages):
    batch = Batch(threading.Condition(), owner)
    scheduler.open(batch)
    scheduler.add(batch, {site: [f"{site}/{n}" for n in range(pages)] for site in sites}, 0)
    return scheduler.turns(0)


def test_owners_share_a_site_evenly_however_many_readings_each_has():
    scheduler = Scheduler(256, 6)
    under_way = [turn for _ in range(24) for turn in start_reading(scheduler, "ann", ["slow.test"], 70)]
    assert start_reading(scheduler, "bob", ["slow.test"], 70) == []
    for _ in range(60):
        scheduler.end(under_way.pop(0), 0)
        under_way += scheduler.turns(0)
        assert any(turn.queue.batch.owner == "bob" for turn in under_way)
    assert Counter(turn.queue.batch.owner for turn in under_way) == {"ann": 3, "bob": 3}


def test_one_owners_readings_leave_connections_for_another_owner():
    scheduler = Scheduler(256, 6)
    for job in range(24):
        start_reading(scheduler, "ann", [f"slow{job}-{n}.test" for n in range(70)], 1)
    assert len(start_reading(scheduler, "bob", ["quick.test"], 12)) == 6
