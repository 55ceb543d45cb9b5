"""The Python client, and the examples in its docs, against a real server."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.processes import eventually, free_port
from tests.support.web import hang, page, reply
from webcluster import Client
from webcluster.client import ApiError, InvalidWebhook, JobFailed, Unreachable

DOCUMENTS = [
    {"id": f"d{n}", "text": f"{text} w{n}"}
    for n, text in enumerate(["sedan engine dealer price", "forest prey hunter river"] * 4)
]
QUICK = {"k": 2, "features": "lexical"}


@pytest.fixture
def client(service):
    with Client(service.url) as client:
        yield client


def groups(job):
    return sorted(sorted(cluster.documents) for cluster in job.clusters)


def test_a_jobs_whole_life(client):
    job = client.cluster(documents=DOCUMENTS, **QUICK)
    assert groups(job) == [[0, 2, 4, 6], [1, 3, 5, 7]]
    assert client.get(job.id).clusters == job.clusters
    assert job.id in [listed.id for listed in client.jobs()]
    assert client.export(job).decode("utf-8-sig").startswith("id,url,title,cluster")

    cars = next(cluster for cluster in job.clusters if 0 in cluster.documents)
    gathered = client.wait(client.gather(job, (cars.id,), k=1))
    assert [document.id for document in client.documents(gathered)] == ["d0", "d2", "d4", "d6"]
    assigned = client.wait(client.assign(job, documents=[{"text": "a sedan engine at the dealer price"}]))
    assert [document.cluster for document in client.documents(assigned)] == [cars.id]

    client.delete(job)
    with pytest.raises(ApiError) as raised:
        client.get(job)
    assert raised.value.status == 404


def test_edits_an_update_and_erasing_them_all(client):
    job = client.cluster(documents=DOCUMENTS, **QUICK)
    assert client.rename_job(job, "Mine").name == "Mine"
    assert client.move(job, "unclustered", np.array([7])).unclustered == [7]
    assert [document.id for document in client.documents(job, "unclustered")] == ["d7"]
    assert client.move(job, 0, [7]).unclustered == []
    assert len(client.merge(job, 0, [1]).clusters) == 1
    assert len(client.undo(job).clusters) == 2
    client.rename(job, 1, "Ours")
    with pytest.raises(ApiError, match="HTTP 409"):
        client.rename(job, 1, "Theirs", revision=job.revision)
    assert next(client.edits(job)).kind == "label"
    assert b"Ours" in client.export(job, "html", cluster=1)

    updated = client.wait(client.update(job, documents=DOCUMENTS[1:]))
    assert [gone.id for gone in client.removed(updated)] == ["d0"]
    assert [later.id for later in client.descendants(job)] == [updated.id]
    client.delete(job, descendants=True)
    with pytest.raises(ApiError, match="HTTP 404"):
        client.get(updated)


def test_data_frames_go_in_and_come_out(client):
    frame = pd.DataFrame(DOCUMENTS).assign(id=[*range(7), np.nan], title=[np.nan, *"abcdefg"])
    vectors = np.eye(2, dtype=np.float32)[np.arange(8) // 4]
    for documents in (frame.assign(owner="Ann"), frame.to_dict("records")):
        job = client.cluster(documents=documents, vectors=vectors, k=np.int64(2))
        table = pd.DataFrame(list(client.documents(job)))
        assert (table["id"].tolist()[:7], table["title"].tolist()) == (list(range(7)), ["", *"abcdefg"])
        assert pd.DataFrame(job.clusters)["size"].tolist() == [4, 4]
    assert client.wait(client.assign(job, documents=["Hello"], vectors=vectors[:1])).progress.total == 1


def test_an_empty_cell_among_urls_is_skipped(client, web):
    assert client.cluster(pd.Series([None, web.add("/", page("Bees"))]), features="lexical").skipped == [0]


def test_an_edit_is_never_sent_twice(web):
    web.add("/jobs/1/undo", reply(status=502))
    with pytest.raises(Unreachable):
        Client(web.url()).undo("1")
    assert len(web.requests) == 1


def test_pages_through_every_document_and_vector(client, monkeypatch):
    monkeypatch.setattr("webcluster.client.calls._PAGE_SIZE", 3)
    job = client.cluster(documents=DOCUMENTS, **QUICK)
    assert [document.id for document in client.documents(job)] == [document["id"] for document in DOCUMENTS]
    assert [vector.index for vector in client.vectors(job)] == list(range(8))


def test_a_files_fields_travel_as_query_parameters(client):
    file = "\n".join(map(json.dumps, DOCUMENTS)).encode()
    job = client.cluster(
        file=file, query="a&b=ü", stop_words=["sedan", "prey"], options={"seed": 1}, fresh=True, **QUICK
    )
    words = {word for vector in client.vectors(job) for word in vector.terms}
    assert (job.query, len(job.clusters), job.features) == ("a&b=ü", 2, "lexical")
    assert "price" in words
    assert not words & {"sedan", "prey"}


def test_retry_fetches_what_was_skipped(client, web):
    job = client.cluster([web.add("/early", page("Bees")), web.url("/late")], features="lexical")
    assert job.skipped == [1]
    web.add("/late", page("Hives"))
    assert client.wait(client.retry(job)).skipped == []


def test_a_timeout_leaves_the_job_running_and_a_cancelled_job_raises(client, web):
    job = client.submit([web.add("/", hang)])
    with pytest.raises(TimeoutError, match=job.id):
        client.wait(job, timeout=0.1)
    assert client.cancel(job).status == "cancelled"
    with pytest.raises(JobFailed, match="cancelled"):
        client.wait(job)


def test_a_refusal_names_the_field(client):
    with pytest.raises(ApiError, match=r"^k: .*\(HTTP 422\)"):
        client.submit(documents=DOCUMENTS, k=0)


def test_a_submission_whose_answer_is_lost_makes_one_job(service, web):
    made = []

    def gateway(request):
        headers = {name: request.headers[name] for name in ("Idempotency-Key", "Content-Type")}
        answer = service.post("/jobs", data=request.body, headers=headers)
        made.append(answer.json()["id"])
        request.reply(answer.content, "application/json", 502 if len(made) == 1 else 202)

    web.add("/jobs", gateway)
    job = Client(web.url()).submit(documents=DOCUMENTS, **QUICK)
    assert made == [job.id, job.id]


def test_wait_outlasts_an_outage_and_early_answers(client, service, web):
    job = service.job(client.cluster(documents=DOCUMENTS, **QUICK).id)
    answers = [reply(status=503)] * 4 + [
        reply(json.dumps(job | {"status": s})) for s in ("running", "succeeded")
    ]
    web.add(f"/jobs/{job['id']}", lambda request: answers.pop(0)(request))
    assert Client(web.url()).wait(job["id"]).status == "succeeded"


def test_the_token_is_not_replaced_from_netrc_nor_taken_along_a_redirect(web, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login eve password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    web.add("/jobs/1", reply(status=307, Location="/elsewhere"))
    with pytest.raises(ApiError, match="redirected to /elsewhere"):
        Client(web.url(), "s3cret\n").get("1")
    assert [request.headers["Authorization"] for request in web.requests] == ["Bearer s3cret"]


def test_something_other_than_a_server(web):
    web.add("/jobs/1", page("Welcome"))
    with pytest.raises(Unreachable, match="does not answer as a webcluster server"):
        Client(web.url()).get("1")
    with pytest.raises(Unreachable, match=r"no answer from http://127\.0\.0\.1:\d+;"):
        Client(f"http://ann:s3cret@127.0.0.1:{free_port()}").get("1")


def test_importing_it_loads_no_numerics():
    code = "import sys, webcluster; webcluster.Client; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_docs_examples_run_and_a_real_webhook_verifies(service, web):
    web.default = reply(page("Bees"))
    manual = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL))
    names = {}
    exec(code.replace("http://127.0.0.1:8000", service.url).replace("https://example.org/", web.url()), names)
    assert groups(names["result"]) == groups(names["job"]) == [[0, 1], [2, 3]]

    job = names["client"].cluster(documents=DOCUMENTS, webhook_url=web.url("/hook"), **QUICK)
    call = eventually(lambda: web.asked("/hook"))[0]
    secret = service.command("webhook-secret")
    assert names["on_webhook"](secret, call.body, call.headers).id == job.id
    with pytest.raises(InvalidWebhook):
        Client.verify_webhook(secret, call.body.replace(b"succeeded", b"failed"), call.headers)
