"""No open door."""

import json
import subprocess

import pytest
from waitress.adjustments import Adjustments

from tests.support.processes import eventually
from tests.support.samples import TWO_TOPICS, publish
from tests.support.service import WEBCLUSTER, environment, start_service
from tests.support.web import page, reply
from webcluster.settings import Settings
from webcluster_api.connections import channel_class

ANN, ANNS_NEW, BOB = "anns-token-1", "anns-token-2", "bobs-token"


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    keys = f"ann:{ANN}, ann:{ANNS_NEW}, bob:{BOB}"
    with start_service(
        tmp_path_factory.mktemp("keyed"), api_keys=keys, log_format="json", log_level="debug"
    ) as service:
        yield service


@pytest.mark.parametrize("token", [None, "wrong", "ann", "é"])
def test_with_keys_data_needs_one(keyed, token):
    caller = keyed.with_token(token)
    for path in ("/jobs", "/backends", "/metrics", "/service/list"):
        assert caller.get(path).status_code == 401
    for path in ("/healthz", "/readyz", "/openapi.json", "/", "/docs"):
        assert caller.get(path).status_code == 200


def test_a_caller_can_ask_whose_key_it_holds(keyed, service):
    assert [api.get("/me").json()["owner"] for api in (keyed.with_token(BOB), service)] == ["bob", None]


def test_basic_credentials_open_only_carrot2s_routes(keyed):
    for auth in (("anyone", ANN), (ANN, "")):
        assert keyed.post("/service/cluster", {"documents": [{"title": "Rye"}]}, auth=auth).ok
        assert keyed.get("/jobs", auth=auth).status_code == 401
    assert keyed.get("/service/list", auth=("ann", "wrong")).status_code == 401


@pytest.mark.parametrize(("token", "kept"), [("wrong", 0), (ANN, 4)])
def test_the_body_of_a_request_without_a_key_is_not_kept(tmp_path, token, kept):
    parser = channel_class(Settings(data_dir=tmp_path, api_keys=f"ann:{ANN}")).parser_class(Adjustments())
    parser.received(
        f"POST /jobs HTTP/1.1\r\nAuthorization: Bearer {token}\r\nContent-Length: 4\r\n\r\n".encode()
    )
    parser.received(b"body")
    assert (parser.completed, len(parser.get_body_stream().read())) == (True, kept)


def test_an_owner_sees_only_its_own(keyed):
    ann, bob = keyed.with_token(ANN), keyed.with_token(BOB)
    job = ann.run(documents=TWO_TOPICS)
    path = f"/jobs/{job['id']}"
    answers = [bob.get(path + rest) for rest in ("", "?wait=5", "/documents", "/vectors", "/export")]
    answers += [bob.post(f"{path}/cancel"), bob.post(f"{path}/retry"), bob.delete(path)]
    answers += [
        bob.post(f"{path}/gather", {"clusters": [0]}),
        bob.post(f"{path}/assign", {"documents": TWO_TOPICS}),
    ]
    assert {answer.status_code for answer in answers} == {404}
    assert job["id"] not in bob.get("/jobs").text
    assert bob.run(search={"backend": "stored"}, query="sourdough")["progress"]["total"] == 0
    assert keyed.with_token(ANNS_NEW).job(job["id"]) == job


def test_owners_share_neither_pages_nor_idempotency_keys(keyed, web):
    body, headers = {"urls": publish(web)[:1]}, {"Idempotency-Key": "same"}
    ids = {keyed.with_token(t).post("/jobs?wait=60", body, headers=headers).json()["id"] for t in (ANN, BOB)}
    assert len(ids) == len(web.requests) == 2


def test_secrets_and_url_credentials_stay_out_of_logs_and_answers(keyed, web):
    ann = keyed.with_token(ANN)
    urls = [web.add("/open", page("Hives")), web.url("/gone"), web.add("/hook", reply(status=410))]
    urls = [url.replace("//", "//me:hunter2@") for url in urls]
    table = f"url,note\n{urls[0]},a\n{urls[1]},b\n"
    job = ann.post("/jobs", data=table, params={"wait": 60, "webhook_url": urls[2]}).json()
    assert job["skipped"] == [1]
    shown = "".join(
        ann.get(f"/jobs/{job['id']}{rest}").text for rest in ("", "/documents", "/vectors", "/export")
    )
    assert "/open" in shown
    for secret in ("hunter2", ANN, keyed.command("webhook-secret", "ann")):
        assert secret not in shown + keyed.logs


def test_json_log_lines_carry_the_job_id(keyed):
    job = keyed.with_token(ANN).run(documents=TWO_TOPICS)
    lines = [json.loads(line) for line in keyed.logs.splitlines() if line.startswith("{")]
    assert any(line["job_id"] == job["id"] and line["message"].startswith("accepted") for line in lines)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_without_keys_another_site_can_neither_submit_nor_read(service, headers):
    assert service.post("/jobs", {"documents": TWO_TOPICS}, headers=headers).status_code == 403
    assert service.get("/jobs", headers=headers).status_code == 403


def test_without_keys_the_services_own_page_can(service):
    assert service.get("/jobs", headers={"Origin": service.url, "Sec-Fetch-Site": "same-origin"}).ok
    assert service.get("/jobs", headers={"Host": f"localhost:{service.port}"}).ok


def test_by_default_loopback_is_neither_fetched_nor_called_back(tmp_path, web):
    with start_service(tmp_path, allow_networks="") as service:
        job = service.ended(service.submit(urls=publish(web), webhook_url=web.url("/hook")))
        assert "WEBCLUSTER_ALLOW_NETWORKS" in job["error"]
        delivery = eventually(
            lambda: (found := service.job(job["id"])["webhook"])["state"] == "failed" and found
        )
        assert "WEBCLUSTER_ALLOW_NETWORKS" in delivery["last_error"]
    assert not web.connections


@pytest.mark.parametrize(
    ("arguments", "settings", "named"),
    [
        (["serve", "--host", "0.0.0.0", "--port", "0"], {}, "WEBCLUSTER_API_KEYS"),
        (["api"], {}, "WEBCLUSTER_BROKER_URL"),
        (["worker"], {}, "WEBCLUSTER_BROKER_URL"),
        (["serve"], {"api_keys": "hunter2"}, "name:token"),
        (["migrate"], {"database_url": "mysql://me:hunter2@db/x"}, "WEBCLUSTER_DATABASE_URL"),
        (["migrate"], {"database_url": "postgresql://me:a@hunter2@127.0.0.1:9/x"}, "%40"),
        (["worker"], {"broker_url": "redis://:hunter2/a=@127.0.0.1:9/0"}, "%2F"),
        (["serve"], {"allow_networks": "intranet"}, "WEBCLUSTER_ALLOW_NETWORKS"),
    ],
)
def test_an_unsafe_or_wrong_setup_does_not_start(tmp_path, arguments, settings, named):
    env = environment(data_dir=tmp_path, **settings)
    done = subprocess.run([WEBCLUSTER, *arguments], env=env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert named in done.stderr
    assert "hunter2" not in done.stderr
    assert "Traceback" not in done.stderr
