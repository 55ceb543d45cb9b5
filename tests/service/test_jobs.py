"""The path of a job, in both deployments."""

import csv
import io
import math
import threading

import pytest

from tests.support.processes import eventually
from tests.support.samples import BREAD, EXAMPLE, STARS, THEIR_GROUPS, TWO_TOPICS, groups, publish
from tests.support.service import start_service
from tests.support.web import hang, page, reply


def test_urls_become_labelled_clusters(deployment, web):
    urls = publish(web)
    answer = deployment.post("/jobs", {"urls": urls})
    assert answer.status_code == 202
    assert answer.headers["Location"] == f"/jobs/{answer.json()['id']}"
    job = deployment.ended(answer.json()["id"])
    assert groups(job) == THEIR_GROUPS
    labels = " ".join(cluster["label"] for cluster in job["clusters"]).lower()
    assert "bread" in labels
    assert "telescope" in labels
    assert all(cluster["keywords"] for cluster in job["clusters"])
    assert job["progress"] == {"stage": "done", "done": 8, "total": 8}
    assert (job["language"], job["features"], job["algorithm"]) == ("en", "semantic", "auto")
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    assert [(d["url"], d["title"]) for d in deployment.documents(job["id"])] == [
        (url, title) for url, (title, _) in zip(urls, BREAD + STARS, strict=True)
    ]


def test_the_bundled_example_finds_its_four_subjects(service):
    answer = service.post("/jobs?wait=60", EXAMPLE)
    assert answer.status_code == 200
    assert [cluster["size"] for cluster in answer.json()["clusters"]] == [7, 6, 5, 5]
    assert answer.json()["unclustered"] == [23]


def test_a_failed_url_costs_only_itself_and_a_snippet_stands_in(deployment, web):
    documents = [{"url": url} for url in publish(web, BREAD + STARS[:3])]
    documents += [
        {"url": web.url("/gone"), **TWO_TOPICS[7]},
        {"url": web.url("/lost"), "title": "A title alone"},
    ]
    job = deployment.run(documents=documents, fetch="always")
    assert groups(job) == THEIR_GROUPS
    assert job["skipped"] == [8]
    stood_in, skipped = deployment.documents(job["id"])[7:]
    assert "404" in stood_in["reason"]
    assert "404" in skipped["reason"]
    assert (skipped["cluster"], skipped["score"]) == (None, None)


def test_a_job_of_which_nothing_is_read_fails_with_the_commonest_reason(deployment, web):
    job = deployment.ended(deployment.submit(urls=[web.url("/a"), web.url("/b"), "file:///x"]))
    assert job["status"] == "failed"
    assert "404" in job["error"]
    assert "2 of 3" in job["error"]
    assert job["skipped"] == [0, 1, 2]
    assert all(document["reason"] for document in deployment.documents(job["id"]))


@pytest.mark.parametrize(("fetch", "fetched"), [("missing", [1]), ("always", [0, 1]), ("never", [])])
def test_fetch_decides_which_urls_are_asked_for(service, web, fetch, fetched):
    urls = publish(web)
    service.run(
        documents=[{"url": urls[0], "snippet": "Bread"}, {"url": urls[1], "title": "Loaf"}], fetch=fetch
    )
    assert sorted(web.url(request.path) for request in web.requests) == [urls[n] for n in fetched]


def test_a_repeated_url_is_fetched_once_and_marked(deployment, web):
    urls = publish(web)
    job = deployment.run(urls=[web.url("/gone"), *urls, urls[0]])
    assert len(web.requests) == 9
    assert [document["duplicate_of"] for document in deployment.documents(job["id"])] == [None] * 9 + [1]


def test_ids_come_back_as_they_were_sent_and_text_is_cleaned(deployment):
    ids = [7, "7", 2**70, 0, "", "a'; DROP TABLE jobs; --"]
    documents = [{"id": given, "title": "<b>Ry</b>e &amp; ch\0ee\ud800se", "snippet": "x"} for given in ids]
    job = deployment.run(documents=documents, query="a\0b\udfff", stop_words=["\0"])
    assert job["query"] == "ab"
    assert [(d["id"], d["title"]) for d in deployment.documents(job["id"])] == [
        (n, "Rye & cheese") for n in ids
    ]


def test_documents_and_vectors_come_in_pages(deployment):
    job = deployment.run(documents=[{}, *TWO_TOPICS])
    listed = deployment.get(f"/jobs/{job['id']}/documents?offset=7&limit=5").json()
    assert (listed["total"], [document["index"] for document in listed["documents"]]) == (9, [7, 8])
    stored = deployment.get(f"/jobs/{job['id']}/vectors?limit=2").json()
    assert (stored["total"], [vector["index"] for vector in stored["vectors"]]) == (8, [1, 2])
    first = stored["vectors"][0]
    assert len(first["dense"]) == 384
    assert first["terms"]["bread"] > 0
    assert math.hypot(*first["dense"], *first["terms"].values()) == pytest.approx(1, abs=0.01)


def test_soft_memberships_and_the_ranked_words_can_be_read(service):
    job = service.run(**EXAMPLE, algorithm="em", k=4)
    for document in service.documents(job["id"]):
        shares = document["memberships"]
        assert sum(shares) == pytest.approx(1, abs=0.001)
        assert job["clusters"][shares.index(max(shares))]["id"] == document["cluster"]
    job = service.run(**EXAMPLE, algorithm="seeded-kmeans", k=4)
    assert (job["features"], job["similarity"]) == ("proximity", "zero-aware")
    assert {"word", "average_count", "documents", "score"} == job["ranked_words"][0].keys()


def test_a_file_is_a_body_and_its_columns_come_back_in_the_export(deployment, web):
    lines = ["Note;Link", *(f"=café {n};{url}" for n, url in enumerate(publish(web))), "broken;not a link"]
    job = deployment.post(
        "/jobs?wait=60&k=2&stop_words=a&stop_words=b", data="\r\n".join(lines).encode()
    ).json()
    assert groups(job) == THEIR_GROUPS
    exported = deployment.get(f"/jobs/{job['id']}/export?format=csv")
    rows = list(csv.reader(io.StringIO(exported.content.decode("utf-8-sig"))))
    assert rows[0] == ["Note", "Link", "cluster", "label", "score", "reason", "subcluster", "path", "title"]
    assert rows[1][0] == "'=café 0"
    assert "line 10" in rows[9][5].lower()


def test_a_form_with_one_file_is_read_too(service, web):
    answer = service.post("/jobs?wait=60", files={"file": ("links.txt", "\n".join(publish(web)))})
    assert groups(answer.json()) == THEIR_GROUPS


def test_a_search_engines_reply_is_taken_as_it_came(service):
    hits = [
        {"_id": f"d{n}", "_source": {"name": t, "content": text}} for n, (t, text) in enumerate(BREAD + STARS)
    ]
    job = service.run(results={"hits": {"hits": hits}})
    assert groups(job) == THEIR_GROUPS
    assert service.documents(job["id"])[5]["id"] == "d5"
    assert groups(service.post("/jobs?wait=60", {"took": 1, "hits": {"hits": hits}}).json()) == THEIR_GROUPS
    assert service.run(results={"hits": {"hits": []}})["clusters"] == []


def test_progress_shows_while_a_page_is_awaited(deployment, web):
    released = threading.Event()
    slow = web.add("/slow", lambda request: released.wait(60) and request.reply(page("Late")))
    job_id = deployment.submit(urls=[*publish(web), slow])
    eventually(lambda: deployment.job(job_id)["progress"] == {"stage": "reading", "done": 8, "total": 9})
    assert deployment.job(job_id, wait=0.05)["status"] == "running"
    released.set()
    assert deployment.ended(job_id)["skipped"] == []


def test_a_deadline_clusters_what_has_arrived(deployment, web):
    job = deployment.run(urls=[*publish(web), web.add("/never", hang)], deadline=3)
    assert groups(job) == THEIR_GROUPS
    assert "deadline" in deployment.documents(job["id"])[8]["reason"]


def test_cancel_stops_the_fetching_and_leaves_an_ended_job_alone(deployment, web):
    job_id = deployment.submit(urls=[web.add("/never", hang)])
    eventually(lambda: web.requests)
    assert deployment.post(f"/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    eventually(lambda: not web.open_connections)
    finished = deployment.run(documents=TWO_TOPICS)
    assert deployment.post(f"/jobs/{finished['id']}/cancel").json() == finished


def test_the_list_is_newest_first_and_paged(deployment):
    ids = [deployment.run(documents=TWO_TOPICS, features="lexical")["id"] for _ in range(3)]
    listed = deployment.get("/jobs?offset=1&limit=2&status=succeeded").json()
    assert [job["id"] for job in listed["jobs"]] == [ids[1], ids[0]]
    assert listed["total"] >= 3


def test_a_large_job_is_read_in_pieces_and_places_every_document_once(deployment, web):
    web.default = reply(page(*BREAD[0]))
    documents = [{"snippet": f"{(BREAD + STARS)[n % 8][1]} Part {n}."} for n in range(700)]
    job = deployment.run(documents=[*documents, {"url": web.url("/a")}, {}])
    placed = [n for cluster in job["clusters"] for n in cluster["documents"]] + job["unclustered"]
    assert (sorted(placed), job["skipped"]) == (list(range(701)), [701])


def test_a_finished_job_is_read_back_after_a_restart(tmp_path):
    with start_service(tmp_path) as service:
        job = service.run(**EXAMPLE)
        documents = service.documents(job["id"])
        service.server.kill()
        service.server.start()
        assert (service.job(job["id"]), service.documents(job["id"])) == (job, documents)


def test_without_its_model_auto_runs_lexical_and_semantic_fails(tmp_path):
    (tmp_path / "no-model").mkdir()
    with start_service(tmp_path, model=tmp_path / "no-model") as service:
        job = service.run(documents=TWO_TOPICS)
        assert (job["features"], groups(job)) == ("lexical", THEIR_GROUPS)
        assert "lexical" in job["notes"][0].lower()
        failed = service.ended(service.submit(documents=TWO_TOPICS, features="semantic"))
        assert "WEBCLUSTER_MODEL" in failed["error"]
