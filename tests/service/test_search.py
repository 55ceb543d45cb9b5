"""Jobs that begin with a search."""

import json
import uuid

import pytest

from tests.support.samples import BREAD, STARS, THEIR_GROUPS, groups, publish
from tests.support.service import start_service
from tests.support.web import page, reply

BACKEND = """
[docs]
kind = "meilisearch"
url = "{url}"
index = "docs"
owners = ["ann"]
"""


def found(service, query, **search):
    job = service.run(search={"backend": "stored", **search}, query=query)
    return [document["title"] for document in service.documents(job["id"])]


def test_stored_finds_supplied_and_fetched_text_once_each(deployment, web):
    tag = f"t{uuid.uuid4().hex}"
    documents = [
        {"title": "Café culture", "text": f"{tag} The Who played in Zürich."},
        {"title": "潮汐表", "text": f"{tag} 港口每年春天公布潮汐表。"},
        {"title": "Lakes", "text": f"{tag} Озеро Байкал, and a café."},
        {"url": publish(web, [("Swarms", f"{tag} Beekeepers catch swarming bees in spring.")])[0]},
    ]
    for _ in range(2):
        deployment.run(documents=documents)
    assert len(found(deployment, tag)) == 4
    assert len(found(deployment, tag, size=2)) == 2
    assert found(deployment, f"{tag} CAFE") == ["Café culture", "Lakes"]
    assert found(deployment, f"{tag} the who") == ["Café culture"]
    assert found(deployment, f"{tag} 春天") == ["潮汐表"]
    assert found(deployment, f"{tag} байкал") == ["Lakes"]
    assert found(deployment, f"{tag} beekeeper") == ["Swarms"]
    assert len(web.requests) == 1


@pytest.mark.parametrize("query", ['"', "zzz OR *", "title:zzz NEAR(", "-zzz", "zzz'; --", "!&|"])
def test_a_stored_query_is_words_not_syntax(deployment, query):
    deployment.run(documents=[{"title": "Anything"}])
    assert found(deployment, query) == []


def test_a_configured_backend_serves_its_owners_and_opens_nothing_to_fetching(tmp_path, web):
    hits = [{"id": n, "title": title, "content": text} for n, (title, text) in enumerate(BREAD + STARS)]
    answer = {"hits": [*hits, {"id": 8, "url": web.url("/private")}], "estimatedTotalHits": 9, "query": "x"}
    web.add("/indexes/docs/search", reply(json.dumps(answer), "application/json"))
    backends = tmp_path / "backends.toml"
    backends.write_text(BACKEND.format(url=web.url("")))
    with start_service(tmp_path, backends=backends, api_keys="ann:a,bob:b", allow_networks="") as service:
        ann, bob = service.with_token("a"), service.with_token("b")
        job = ann.run(search={"backend": "docs", "size": 9}, query="anything")
        assert (groups(job), job["skipped"]) == (THEIR_GROUPS, [8])
        assert not web.asked("/private")
        assert [backend["name"] for backend in ann.get("/backends").json()["backends"]] == ["docs", "stored"]
        assert "docs" not in bob.get("/backends").text
        assert bob.post("/jobs", {"search": {"backend": "docs"}, "query": "x"}).status_code == 422
        web.add("/indexes/docs/search", reply(status=500))
        assert "500" in ann.ended(ann.submit(search={"backend": "docs"}, query="x"))["error"]


def test_stored_takes_the_latest_version_and_fetches_nothing(deployment, web):
    tag = f"t{uuid.uuid4().hex}"
    for title in (tag, f"{tag}, in a later and much longer edition"):
        deployment.run(documents=[{"url": web.url(f"/{tag}"), "title": title}], fetch="never")
    assert found(deployment, tag) == [title]
    assert not web.requests


def test_neither_a_search_nor_a_retry_makes_an_old_version_the_latest(deployment):
    tag = f"t{uuid.uuid4().hex}"
    old, new = ({"url": f"http://127.0.0.1/{tag}", "title": title, "text": tag} for title in ("Old", "New"))
    first = deployment.run(documents=[old])
    deployment.run(documents=[new])
    assert found(deployment, f"{tag} old") == ["Old"]
    deployment.run(f"/jobs/{first['id']}/retry")
    assert found(deployment, tag) == ["New"]


def test_an_update_during_an_outage_does_not_make_an_old_version_the_latest(service, web):
    tag = f"t{uuid.uuid4().hex}"
    url = web.add(f"/{tag}", page("Old", f"{tag} {BREAD[0][1]}"))
    first = service.run(urls=[url])
    web.add(f"/{tag}", page("New", f"{tag} {BREAD[1][1]}"))
    service.run(urls=[url], fresh=True)
    web.add(f"/{tag}", reply(status=500))
    assert service.documents(service.run(f"/jobs/{first['id']}/update")["id"])[0]["title"] == "Old"
    assert found(service, tag) == ["New"]
