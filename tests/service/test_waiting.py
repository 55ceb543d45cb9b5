import http.client
import json
import selectors
import threading
from contextlib import ExitStack, closing

from tests.support.processes import eventually
from tests.support.samples import TWO_TOPICS
from tests.support.service import start_service
from tests.support.web import page
from webcluster.settings import Settings
from webcluster.store.database import Database
from webcluster_api.waiting import HTTP_THREADS, MAX_WAITERS, WaitingRoom


def test_more_waiters_than_threads_starve_nobody(tmp_path, web):
    released = threading.Event()
    slow = web.add("/slow", lambda request: released.wait(100) and request.reply(page("Late")))
    with start_service(tmp_path, url_timeout=100) as service, ExitStack() as stack:
        job_id = service.submit(urls=[slow])
        answered = stack.enter_context(selectors.DefaultSelector())
        waiters = [http.client.HTTPConnection("127.0.0.1", service.port) for _ in range(HTTP_THREADS + 20)]
        for waiter in waiters:
            stack.enter_context(closing(waiter)).request("GET", f"/jobs/{job_id}?wait=60")
            answered.register(waiter.sock, selectors.EVENT_READ)
        eventually(lambda: len(answered.select(0)) == len(waiters) - MAX_WAITERS)
        other = service.submit(documents=TWO_TOPICS)
        eventually(lambda: service.job(other)["status"] == "succeeded")
        assert service.post("/service/cluster", {"documents": [{"title": "Rye"}, {"title": "Oats"}]}).ok
        released.set()
        statuses = [json.load(waiter.getresponse())["status"] for waiter in waiters]
        assert statuses.count("succeeded") == MAX_WAITERS - 1  # one made way for the Carrot2 request


def test_in_a_full_room_the_party_with_the_most_seats_makes_way(tmp_path):
    with closing(Database(Settings(data_dir=tmp_path))) as database, ExitStack() as stack:
        room = stack.enter_context(closing(WaitingRoom(database)))
        anns, bobs = (
            [stack.enter_context(room.seat("job", party)) for _ in range(MAX_WAITERS)]
            for party in ("ann", "bob")
        )
        for seats in (anns, bobs):
            assert sum(not seat.is_set() for seat in seats if seat) == MAX_WAITERS // 2
