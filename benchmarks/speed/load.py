"""Several workers on one job, and status polling while jobs run."""

import http.client
import itertools
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.speed.harness import (
    DEPLOYMENTS,
    Caller,
    Stopwatch,
    as_request,
    deployed,
    duration,
    heading,
    row,
)
from benchmarks.speed.site import site
from benchmarks.suites import load_suite
from tests.support.samples import EXAMPLE

_URLS, _DELAY_MS, _CONNECTIONS = 2_000, 400, 48
_POLLERS, _POLL_SECONDS = 8, 8


def workers(data):
    """Few connections a worker, so that fetching binds before this machine's cores do."""
    heading(
        f"{_URLS:,} URLs, {_DELAY_MS} ms each, {_CONNECTIONS} connections a worker",
        "Time",
        "Speed-up",
        "A small job behind it",
        "That job alone",
    )
    timed = Stopwatch()
    with site(data) as (url, _):
        request = {"urls": [url(f"/{n}?delay={_DELAY_MS}", n) for n in range(_URLS)], "features": "lexical"}
        for count in (1, 2):
            with (
                deployed("production", count, fetch_connections=_CONNECTIONS) as service,
                ThreadPoolExecutor() as pool,
            ):
                caller = Caller(service)
                with timed((count, "alone")):
                    caller.job(EXAMPLE)
                caller.forget()
                with timed(count):
                    large = pool.submit(Caller(service).job, request)
                    time.sleep(2)
                    with timed((count, "behind")):
                        caller.job(EXAMPLE)
                    assert not large.result()["skipped"]
            small = duration(timed[count, "behind"]), duration(timed[count, "alone"])
            row(
                f"{count} worker{'s' * (count > 1)}",
                duration(timed[count]),
                f"{timed[1] / timed[count]:.2f}x",
                *small,
            )


def polling(data):
    requests = [as_request(case) for case in load_suite(data, "ambient")]
    heading(f"{_POLLERS} clients polling", "Requests a second", "Median", "99th percentile", "Jobs a second")
    for name in DEPLOYMENTS:
        with deployed(name) as service:
            path = f"/jobs/{service.run(**EXAMPLE)['id']}"
            for state, jobs in (("idle", []), ("while jobs run", requests)):
                stop = threading.Event()
                threading.Timer(_POLL_SECONDS, stop.set).start()
                with ThreadPoolExecutor(_POLLERS + 1) as pool:
                    finished = pool.submit(_keep_busy, Caller(service), jobs, stop)
                    pollers = [pool.submit(_poll, service.port, path, stop) for _ in range(_POLLERS)]
                times = [seconds for poller in pollers for seconds in poller.result()]
                middle, tail = statistics.median(times), statistics.quantiles(times, n=100)[98]
                rates = f"{len(times) / _POLL_SECONDS:.0f}", f"{finished.result() / _POLL_SECONDS:.1f}"
                row(f"{name}, {state}", rates[0], duration(middle), duration(tail), rates[1])


def _keep_busy(caller, requests, stop):
    done = 0
    for request in itertools.takewhile(lambda _: not stop.is_set(), itertools.cycle(requests)):
        caller.job(request)
        caller.forget()
        done += 1
    return done


def _poll(port, path, stop):
    connection, times = http.client.HTTPConnection("127.0.0.1", port), []
    while not stop.is_set():
        started = time.perf_counter()
        connection.request("GET", path)
        answer = connection.getresponse()
        assert answer.read()
        assert answer.status == 200
        times.append(time.perf_counter() - started)
    connection.close()
    return times
