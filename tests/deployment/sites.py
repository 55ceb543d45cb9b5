"""Pages that keep a job in mid-run for as long as a test needs."""

import select
import threading
import uuid
from collections import Counter

from tests.support.processes import eventually
from tests.support.web import page

TOPICS = [
    "Beekeepers open the hive in spring, count the frames of brood and look for the queen among her bees.",
    "The harbour master prints tide tables, so that every skipper knows when the channel has enough water.",
]


def text_of(number):
    return (
        f"{TOPICS[number % len(TOPICS)]} This is leaflet number {number}, filed under code {number * 7919}."
    )


def snippets(count=6):
    return [{"snippet": text_of(number)} for number in range(count)]


class HeldSite:
    """`prompt` pages answer at once; the `held` ones after them wait until they are released."""

    def __init__(self, web, prompt=8, held=4, hosts=1):
        self.web, self.prompt, self.held = web, prompt, held
        self.waiting = set()  # requests whose client is still there
        self.most_at_once = Counter()  # by host
        self._path = f"/{uuid.uuid4().hex}"
        self._released = False
        self._answered_with = {}
        self._lock = threading.Lock()
        web.add(self._path, self._serve)
        self.urls = [web.url(f"{self._path}?n={n}", host=1 + n % hosts) for n in range(prompt + held)]

    @property
    def times_asked(self):
        """For each page, in order."""
        asked = Counter(int(request.query["n"]) for request in self.web.asked(self._path))
        return [asked[number] for number in range(len(self.urls))]

    def submit(self, api, **fields):
        """A job on these pages, once it has saved the prompt ones and waits for the others."""
        job_id = api.submit(urls=self.urls, features="lexical", **fields)
        eventually(
            lambda: api.job(job_id)["progress"]["done"] == self.prompt, what="the prompt pages' saving"
        )
        self.wait_until_asked(1)
        return job_id

    def wait_until_asked(self, times):
        eventually(
            lambda: self.times_asked[self.prompt :] == [times] * self.held, what=f"asking {times} times"
        )

    def answer_first(self, api, job_id, count):
        """Answers the first `count` requests to be held, and returns their numbers once they are saved."""
        first = eventually(lambda: len(self.waiting) >= count and list(self.waiting)[:count])
        self.answer(first, title="Leaflet")
        eventually(lambda: api.job(job_id)["progress"]["done"] == count and self.waiting)
        return [int(request.query["n"]) for request in first]

    def answer_oldest(self):
        held = [request for request in self.web.asked(self._path) if request not in self._answered_with]
        self.answer(held[:1], title="Leaflet")

    def release(self):
        self._released = True

    def answer(self, requests, title):
        """Releases only these requests, with a page of this title."""
        self._answered_with |= dict.fromkeys(requests, title)

    def _serve(self, request):
        number = int(request.query["n"])
        with self._lock:
            self.waiting.add(request)
            at_once = sum(other.host == request.host for other in self.waiting)
            self.most_at_once[request.host] = max(self.most_at_once[request.host], at_once)
        try:
            while number >= self.prompt and not self._released and request not in self._answered_with:
                if select.select([request.connection], [], [], 0.05)[0]:
                    raise ConnectionAbortedError
        finally:
            with self._lock:
                self.waiting.remove(request)
        request.reply(page(self._answered_with.get(request, f"Leaflet {number}"), text_of(number)))


def assert_whole(job):
    """The job succeeded with every document read, and placed exactly once."""
    assert job["status"] == "succeeded", job["error"]
    placed = [n for cluster in job["clusters"] for n in cluster["documents"]] + job["unclustered"]
    assert sorted(placed) == list(range(job["progress"]["total"]))
