"""Bad requests, and those past a limit."""

import http.client
import json
import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psutil
import pytest

from tests.support.processes import eventually
from tests.support.samples import TWO_TOPICS
from tests.support.service import start_service
from tests.support.web import hang
from webcluster.settings import Settings
from webcluster_api.body_budget import BodyBudget
from webcluster_api.problems import Refusal
from webcluster_api.waiting import HTTP_THREADS

SOME = {"documents": TWO_TOPICS}


def detail(answer, status=422):
    assert (answer.status_code, answer.headers["Content-Type"]) == (status, "application/problem+json")
    assert answer.json()["status"] == status
    return answer.json()["detail"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "exactly one of"),
        ({"url": ["a.example"]}, "url: unknown field; did you mean urls?"),
        ({"urls": []}, "urls:"),
        ({"urls": "a.example"}, "urls:"),
        ({"urls": ["a.example", 5]}, "urls[1]:"),
        ({"urls": ["a.example"], **SOME}, "urls and documents"),
        ({"documents": [{"body": "x"}]}, "documents[0].body: unknown field; use id, url, title"),
        ({"documents": [{"id": 1.5}]}, "documents[0].id: Input should be a valid integer, or a valid string"),
        ({"documents": ["text"]}, "documents[0]: Input should be an object"),
        ({**SOME, "k": 0}, "k:"),
        ({**SOME, "k": True}, "k:"),
        ({**SOME, "ttl": True}, "ttl:"),
        ({**SOME, "granularity": "huge"}, "granularity:"),
        ({**SOME, "language": "klingon"}, "language:"),
        ({**SOME, "options": {"sead": 1}}, "options.sead: unknown field; did you mean seed?"),
        ({**SOME, "algorithm": "dbscan", "k": 2}, "k"),
        ({**SOME, "features": "proximity"}, "query"),
        ({**SOME, "webhook_url": "ftp://a.example"}, "webhook_url:"),
        ({**SOME, "webhook_url": "http://[oops"}, "webhook_url:"),
        ({**SOME, "\ud800": 1}, "unknown"),
        ({"search": {"backend": "stored"}}, "query:"),
        ({"search": {"backend": "other"}, "query": "x"}, "search.backend:"),
        ({"site": {"url": "http://127.0.0.1:1/"}, "fetch": "never"}, "fetch:"),
        ({**SOME, "naming": "model"}, "NAMING_URL"),
        ({"results": {"nothing": "known"}}, "results"),
        ({"urls": ["a.example"] * 100_001}, "urls:"),
    ],
)
def test_a_wrong_request_is_told_the_field(service, body, named):
    assert named in detail(service.post("/jobs", body))


@pytest.mark.parametrize(
    "query", ["wait=61", "wait=-1", "wait=nan", "wait=soon", "wait=1&wait=2", "weight=1"]
)
def test_a_wrong_query_parameter_is_named(service, query):
    assert detail(service.post(f"/jobs?{query}", SOME)).startswith(query.partition("=")[0])


def test_null_means_absent_but_does_not_hide_an_unknown_field(service):
    optional = ("query", "k", "granularity", "fetch", "features", "options", "stop_words", "ttl", "urls")
    assert service.run(**SOME, **dict.fromkeys(optional))["clusters"]
    assert "kk" in detail(service.post("/jobs", {**SOME, "kk": None}))


@pytest.mark.parametrize(
    "body", [b'{"urls": [', b'{"urls": ["\xff"]}', b'{"results": ' + b"[" * 100_000, b"[1"]
)
def test_broken_or_deep_json_is_refused(service, body):
    answer = service.post("/jobs", data=body, headers={"Content-Type": "application/json"})
    assert "line 1" in detail(answer)


def test_unknown_routes_and_methods_are_problems_too(service):
    detail(service.get("/jobs/" + "0" * 32), 404)
    detail(service.get("/jobs/%00"), 404)
    detail(service.request("PUT", "/jobs"), 405)


def test_an_oversized_request_is_refused_before_it_is_sent(deployment):
    connection = http.client.HTTPConnection("127.0.0.1", deployment.port, timeout=30)
    connection.request("POST", "/jobs", b"{", {"Content-Length": str(2**31)})
    answer = connection.getresponse()
    assert (answer.status, answer.headers["Content-Type"]) == (413, "application/problem+json")
    assert "128 MiB" in json.load(answer)["detail"]
    connection.close()


def test_too_many_waiting_jobs_are_refused_until_one_ends(tmp_path, web):
    with start_service(tmp_path, url_timeout=300, max_waiting_jobs=2, api_keys="ann:a,bob:b") as service:
        ann = service.with_token("a")
        waiting = [ann.submit(urls=[web.add("/never", hang)]) for _ in range(2)]
        refused = ann.post("/jobs", SOME)
        assert "2 unfinished" in detail(refused, 429)
        assert int(refused.headers["Retry-After"]) > 0
        service.with_token("b").run(**SOME)
        ann.post(f"/jobs/{waiting[0]}/cancel")
        ann.run(**SOME)


def test_an_idempotency_key_gives_one_job_however_often_it_is_sent(deployment):
    def send(body):
        return deployment.post("/jobs", body, headers={"Idempotency-Key": "order 17"})

    with ThreadPoolExecutor(8) as pool:
        assert len({answer.json()["id"] for answer in pool.map(send, [SOME] * 8)}) == 1
    assert detail(send({**SOME, "k": 2})).startswith("Idempotency-Key")


def test_large_requests_share_a_budget_and_small_ones_pass(tmp_path, web):
    with (
        start_service(tmp_path, url_timeout=300, max_request_bytes=2**21) as service,
        ThreadPoolExecutor() as pool,
    ):
        large = {"documents": [{"url": web.add("/never", hang), "title": "x" * 1_500_000}]}
        held = [pool.submit(service.post, "/jobs?wait=60", large) for _ in range(2)]
        accepted = eventually(lambda: len(jobs := service.get("/jobs").json()["jobs"]) == 2 and jobs)
        assert "large requests" in detail(service.post("/jobs", large), 429)
        service.submit(**SOME)
        for job in accepted:
            service.post(f"/jobs/{job['id']}/cancel")
        assert [answer.result().status_code for answer in held] == [200, 200]
        service.submit(**large)


def test_one_owners_large_requests_leave_room_for_anothers(tmp_path):
    budget = BodyBudget(Settings(data_dir=tmp_path, api_keys="ann:a,bob:b", max_request_bytes=2**21))
    with budget.room_for("ann", 2**21):
        with pytest.raises(Refusal), budget.room_for("ann", 2**21):
            pass
        with budget.room_for("bob", 2**21):
            pass


def test_stalled_uploads_hold_up_nobody(deployment):
    with ExitStack() as stack:
        for _ in range(HTTP_THREADS + 20):
            stalled = stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", deployment.port)))
            stalled.request("POST", "/jobs", b"{", {"Content-Length": str(2**27)})
        assert deployment.get("/healthz").ok
        deployment.run(documents=[{"title": "Rye", "text": "rye " * 500_000}])


@pytest.mark.parametrize(
    ("vectors", "named"),
    [
        ("[1, 2], null", "document 1 has none"),
        ("[1, 2], [1, 2, 3]", "document 1 has 3"),
        ("[1, 2], [1, 1e60]", "document 1 holds a value that is not a finite"),
    ],
)
def test_vectors_must_be_finite_and_of_one_length(service, vectors, named):
    documents = [{"text": "rye", "vector": vector} for vector in json.loads(f"[{vectors}]")]
    assert named in detail(service.post("/jobs", {"documents": documents}))


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can cap another process")
def test_bodies_past_a_limit_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    size = 100 * 2**20
    with start_service(tmp_path) as service:
        service.run(**SOME)
        server = psutil.Process(service.server.pid)
        resource.prlimit(server.pid, resource.RLIMIT_AS, (server.memory_info().vms + 2**30,) * 2)
        resource.prlimit(server.pid, resource.RLIMIT_CPU, (int(sum(server.cpu_times()[:2])) + 60,) * 2)
        for start, unit in (
            (b'{"documents": [', b"{},"),
            (b'{"urls": [', b'"a",'),
            (b'{"results": ', b"["),
            (b"", b"a.example\n"),
        ):
            answer = service.post("/jobs", data=start + unit * (size // len(unit)))
            assert answer.status_code in (413, 422), answer.text
        service.run(**SOME)


def test_a_body_sent_in_chunks_is_refused_rather_than_cut(tmp_path):
    with start_service(tmp_path, max_request_bytes=1000) as service:
        assert (
            service.post("/jobs?fetch=never", data=iter([b"a.example\n"] * 50)).json()["progress"]["total"]
            == 50
        )
        assert "1,000 bytes" in detail(
            service.post("/jobs?fetch=never", data=iter([b"a.example\n"] * 150)), 413
        )


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ('{"url": ["a.example", "b.example"]}', "did you mean urls?"),
        ('{"query": "jaguar", "docs": []}', "docs: unknown field"),
        ("".join(f"http://127.0.0.1:1/{n}" for n in range(4)), "--data-binary"),
        ('{"text": "a}{", "more": {}}{"text": "b"}', "--data-binary"),
    ],
)
def test_mistakes_with_curls_d_are_not_taken_for_a_file_of_one_line(service, body, named):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert named in detail(service.post("/jobs?fetch=never", data=body, headers=headers))
