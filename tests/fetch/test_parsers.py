"""Real parser processes. Signals stand in for the native crashes and hangs that no known page causes."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from queue import SimpleQueue

import psutil
import pytest

from tests.support.processes import eventually
from tests.support.web import page
from webcluster_worker.fetch.bodies import Body
from webcluster_worker.fetch.parser_pool import ParserPool


def body_of(markup):
    body = Body("text/html", "")
    body.append(markup.encode())
    return body


HIVES = body_of(page("Hives"))
# HTML's rule on repeated attributes makes each of these a search through all the others.
SLOW = body_of("<p " + " ".join(f"a{n}" for n in range(500_000)) + ">x")


def parse(pool, *bodies):
    """The results in the order in which they come."""
    results = SimpleQueue()
    for body in bodies:
        pool.submit("owner", body, results.put)
    return [results.get(timeout=60).content for _ in bodies]


def process_ids(pool):
    return [parser._process.pid for parser in pool._parsers if parser._process]


def is_running(process_id):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(process_id)], capture_output=True, text=True
    ).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.fixture
def pool():
    with closing(ParserPool(seconds=600)) as pool:
        pool.warm_up()
        yield pool


def test_a_page_that_hangs_its_parser_is_given_up():
    with closing(ParserPool(seconds=1.5)) as pool:
        pool.warm_up()
        assert [outcome.reason for outcome in parse(pool, SLOW, SLOW)] == [
            "The page took too long to parse."
        ] * 2
        assert [outcome.title for outcome in parse(pool, HIVES, HIVES)] == ["Hives"] * 2


def test_slow_pages_hold_up_no_other(pool):
    for _ in range(2):
        pool.submit("owner", SLOW, lambda _: None)
    assert parse(pool, HIVES)[0].title == "Hives"


def test_a_crash_costs_only_the_page_being_parsed(pool):
    parse(pool, HIVES)
    parser = psutil.Process(pool._idle[-1]._process.pid)  # it has started, and is the next to be used
    started, results = parser.cpu_times().user, SimpleQueue()
    pool.submit("owner", SLOW, results.put)
    eventually(lambda: parser.cpu_times().user > started + 0.2, what="the parsing")
    assert parse(pool, HIVES)[0].title == "Hives"
    for process_id in process_ids(pool):
        os.kill(process_id, signal.SIGSEGV)
    assert "too damaged" in results.get(timeout=60).content.reason
    eventually(lambda: not any(map(is_running, process_ids(pool))))
    assert [outcome.title for outcome in parse(pool, HIVES, HIVES, HIVES)] == ["Hives"] * 3


def test_closing_ends_the_processes(pool):
    started = process_ids(pool)
    pool.close()
    assert started
    assert not any(map(is_running, started))


def test_parsers_outlive_ctrl_c_but_not_their_parent():
    script = """
import signal, sys
from webcluster_worker.fetch.parser_pool import ParserPool
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
pool = ParserPool()
pool.warm_up()
print(*(parser._process.pid for parser in pool._parsers if parser._process), flush=True)
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", script], text=True, start_new_session=True, **pipes
    ) as parent:
        children = parent.stdout.readline().split()
        os.killpg(parent.pid, signal.SIGINT)
        assert parent.stdout.readline() == "interrupted\n"
        assert children
        assert all(map(is_running, children))
        parent.kill()
        eventually(lambda: not any(map(is_running, children)))
