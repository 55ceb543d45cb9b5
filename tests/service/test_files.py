"""Uploaded files, from the request to the job's account of how they were read."""

import gzip
import json

from tests.support.samples import BREAD, STARS, TWO_TOPICS, publish
from tests.support.web import page, reply


def upload(service, data, **parameters):
    return service.post("/jobs", data=data, params={"wait": 60, "features": "lexical", **parameters})


def test_a_tables_pages_are_read_and_its_notes_stand_in_for_a_dead_link(service, web):
    for name, (title, text) in {"/bread": BREAD[0], "/stars": STARS[0]}.items():
        web.add(name, reply(page(title, text * 3)))
    rows = [f"{web.url(name)},saved for later" for name in ("/bread", "/stars", "/gone")]
    table = gzip.compress("\n".join(["Link,Summary", *rows]).encode())

    job = upload(service, table).json()
    assert job["input"] == {"format": "csv", "fields": {"url": "Link", "snippet": "Summary"}, "fetched": 2}
    bread, _, gone = service.documents(job["id"])
    assert (bread["title"], bread["reason"]) == (BREAD[0][0], None)
    assert gone["snippet"] == "saved for later"
    assert "404" in gone["reason"]

    assert upload(service, table, fetch="missing").json()["input"]["fetched"] == 0


def test_a_question_about_a_table_is_answered_with_fields(service):
    table = "From,To,Title\nhttps://a.example/,https://b.example/,Tea\n"
    problem = upload(service, table, fetch="never").json()
    assert (problem["status"], problem["field"], problem["choices"]) == (422, "url", ["From", "To"])
    job = upload(service, table, fetch="never", fields=json.dumps({"url": "To"})).json()
    assert service.documents(job["id"])[0]["url"] == "https://b.example/"


def test_a_posted_reply_brings_its_query_ids_vectors_and_a_note(service):
    hits = [
        {"document": {"id": f"p{n}", "title": "A page", "text": f"Number {n}", "e": [n % 2, 1 - n % 2]}}
        for n in range(8)
    ]
    results = {"found": 9, "hits": hits, "search_cutoff": True, "request_params": {"q": "page"}}
    job = service.run(results=results, fields={"vector": "e"}, k=2)
    assert (job["query"], job["input"]["format"]) == ("page", "typesense")
    assert "reply is partial" in job["notes"][0]
    assert sorted(sorted(cluster["ids"]) for cluster in job["clusters"]) == [
        ["p0", "p2", "p4", "p6"],
        ["p1", "p3", "p5", "p7"],
    ]


def test_an_empty_upload_is_called_empty(service):
    update = f"/jobs/{service.run(documents=TWO_TOPICS)['id']}/update"
    for data in (b"", b"\n \n"):
        assert "is empty" in upload(service, data).json()["detail"]
        for kind in ("text/csv", "application/x-www-form-urlencoded"):
            assert (
                "is empty" in service.post(update, data=data, headers={"Content-Type": kind}).json()["detail"]
            )
    assert service.post(update).status_code == 202


def test_bare_urls_are_fetched_though_the_parent_fetched_nothing(service, web):
    parent = service.run(documents=TWO_TOPICS, fetch="never")["id"]
    [url] = publish(web, BREAD[:1])
    for route, source in (("assign", {"urls": [url]}), ("update", {"site": {"url": url}})):
        job = service.run(f"/jobs/{parent}/{route}", **source)
        assert service.documents(job["id"])[0]["title"] == BREAD[0][0]
    titled = service.run(f"/jobs/{parent}/assign", documents=[{"url": url, "title": "Given"}])
    assert service.documents(titled["id"])[0]["snippet"] == ""


def test_an_update_reads_the_columns_that_the_earlier_job_did(service):
    def updated(path, content):
        job = service.post(f"{path}&features=lexical&wait=60", data=content).json()
        return job["id"], job["input"]["fields"]["text"]

    table = "title,review\nKettle,It boils fast\nToaster,It burns bread\n"
    first, _ = updated('/jobs?fields={"text":"review"}', table)
    again = service.run(f"/jobs/{first}/update")["id"]
    second, column = updated(f"/jobs/{again}/update?name=second", table)
    assert column == "review"
    assert updated(f"/jobs/{second}/update?name=third", table.replace("review", "body"))[1] == "body"
