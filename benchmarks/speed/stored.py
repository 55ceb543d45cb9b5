"""The `stored` backend: the first search after many jobs, and what searching adds to the database."""

import random
import uuid
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import text

from benchmarks.speed.harness import DEPLOYMENTS, Caller, Stopwatch, deployed, duration, heading, row
from webcluster.settings import Settings
from webcluster.store.database import Database

_DOCUMENTS_A_JOB = 3
_CLIENTS = 4
_REPEATED_SEARCHES = 20
_SIZE = {
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
    "postgresql": "SELECT pg_database_size(current_database())",
}


def run(_data=None, jobs=20_000):
    heading("Deployment", "Jobs", "First search", "Second", "Ratio", "Stored by one search of 0.8 MB")
    for name in DEPLOYMENTS:
        with deployed(name) as service:
            first, second = _first_and_second(service, jobs)
            growth = f"{_growth(service) / 1000:,.0f} kB"
            row(name, f"{jobs:,}", duration(first), duration(second), f"{first / second:.2f}x", growth)


def _first_and_second(service, jobs):
    """The first search is sent as soon as the last job has ended."""

    def submit(client):
        caller, chance = Caller(service), random.Random(client)
        for _ in range(client, jobs, _CLIENTS):
            documents = [
                {"title": uuid.uuid4().hex, "text": _prose(chance, 40)} for _ in range(_DOCUMENTS_A_JOB)
            ]
            caller.job({"documents": documents, "features": "lexical"})

    with ThreadPoolExecutor(_CLIENTS) as pool:
        list(pool.map(submit, range(_CLIENTS)))
    caller, watch = Caller(service), Stopwatch()
    for turn in ("first", "second"):
        with watch(turn):
            job = caller.job(_search("word1"))
        assert job["progress"]["total"] == 100
    return watch["first"], watch["second"]


def _growth(service):
    caller, chance = Caller(service), random.Random(0)
    pages = [{"title": f"Page {n}", "text": f"lengthy {_prose(chance, 1300)}"[:8000]} for n in range(100)]
    caller.job({"documents": pages, "features": "lexical"})
    caller.job(_search("lengthy"))
    before = _bytes_stored(service)
    for _ in range(_REPEATED_SEARCHES):
        caller.job(_search("lengthy"))
    return (_bytes_stored(service) - before) / _REPEATED_SEARCHES


def _search(query):
    return {"search": {"backend": "stored"}, "query": query, "features": "lexical"}


def _prose(chance, words):
    """As in real text, a few words are common and most are rare."""
    return " ".join(f"word{int(20_000 ** chance.random())}" for _ in range(words))


def _bytes_stored(service):
    database = Database(Settings(**service.settings))
    with database.read() as connection:
        size = connection.scalar(text(_SIZE[connection.dialect.name]))
    database.close()
    return size
