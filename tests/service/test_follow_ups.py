"""Retry, gather, assign, and the reuse of what is stored."""

import sqlite3
import uuid
from contextlib import closing

import pytest

from tests.support.samples import BREAD, EXAMPLE, STARS, THEIR_GROUPS, TWO_TOPICS, groups, publish
from tests.support.trees import cluster_of
from tests.support.web import hang, page, reply


def test_retry_fetches_only_what_was_skipped(deployment, web):
    web.default = lambda request: request.reply(
        page(*(BREAD + STARS)[int(request.path[-1])]), Cache_Control="no-store"
    )
    urls = [web.url(f"/{n}") for n in range(7)] + [web.add("/late", reply(status=404))]
    first = deployment.run(urls=urls)
    assert first["skipped"] == [7]
    web.add("/late", page(*STARS[3]))
    web.requests.clear()
    assert deployment.post(f"/jobs/{first['id']}/retry", {"fetch": "never"}).status_code == 422
    second = deployment.run(f"/jobs/{first['id']}/retry")
    assert [request.path for request in web.requests] == ["/late"]
    assert (groups(second), second["parent"]) == (THEIR_GROUPS, first["id"])


def test_gather_clusters_the_chosen_ones_anew_without_fetching(deployment, web):
    texts = [(document["title"], document["snippet"]) for document in EXAMPLE["documents"]]
    parent = deployment.run(urls=publish(web, texts), query="jaguar", k=2)
    web.requests.clear()
    chosen = parent["clusters"][0]
    child = deployment.run(f"/jobs/{parent['id']}/gather", clusters=[chosen["id"]], k=3, fresh=True)
    assert not web.requests
    assert (child["parent"], child["kind"], child["query"]) == (parent["id"], "gather", "jaguar")
    assert len({cluster["label"] for cluster in child["clusters"]}) == 3
    deployment.delete(f"/jobs/{parent['id']}")
    documents = deployment.documents(child["id"])
    assert [document["parent_index"] for document in documents] == sorted(chosen["documents"])
    assert all(document["title"] == texts[document["parent_index"]][0] for document in documents)


def test_gathering_one_cluster_scatters_it(service):
    parent = service.run(**EXAMPLE)
    child = service.run(f"/jobs/{parent['id']}/gather", clusters=[0])
    assert len(child["clusters"]) > 1


def test_gather_can_take_the_unclustered_along(deployment):
    parent = deployment.run(**EXAMPLE)
    every = [cluster["id"] for cluster in parent["clusters"]]
    child = deployment.run(
        f"/jobs/{parent['id']}/gather", clusters=every, unclustered=True, granularity="normal"
    )
    assert child["clusters"] == parent["clusters"]


def test_assign_keeps_ids_and_labels_and_leaves_misfits_out(deployment, web):
    parent = deployment.run(documents=TWO_TOPICS)
    newcomers = [
        (
            "Telescope eyepieces",
            "Which eyepiece shows the planets and stars best in your telescope at night.",
        ),
        ("Filing a tax return", "Freelancers declare their income and expenses by the end of January."),
        ("Wholemeal bread", "Wholemeal flour gives a dense dough and a bread with a dark crust."),
    ]
    child = deployment.run(f"/jobs/{parent['id']}/assign", urls=publish(web, newcomers))
    assert child["unclustered"] == [1]
    for newcomer, member in ((0, 4), (2, 0)):
        joined, original = cluster_of(child, newcomer), cluster_of(parent, member)
        assert (joined["id"], joined["label"]) == (original["id"], original["label"])
    again = deployment.run(f"/jobs/{child['id']}/assign", documents=TWO_TOPICS[:1])
    assert cluster_of(again, 0)["id"] == cluster_of(parent, 0)["id"]
    assert deployment.job(parent["id"]) == parent


def test_follow_ups_refuse_an_unfinished_job_and_an_unknown_cluster(service, web):
    running = service.submit(urls=[web.add("/never", hang)])
    for action, body in (("retry", {}), ("gather", {"clusters": [0]}), ("assign", {"urls": ["a.example"]})):
        assert service.post(f"/jobs/{running}/{action}", body).status_code == 409
    service.delete(f"/jobs/{running}")
    finished = service.run(documents=TWO_TOPICS)
    refused = service.post(f"/jobs/{finished['id']}/gather", {"clusters": [9]})
    assert (refused.status_code, refused.json()["detail"][:9]) == (422, "clusters:")


def test_a_follow_up_keeps_its_parents_ttl(service):
    parent = service.run(documents=TWO_TOPICS, ttl=500)
    assert service.run(f"/jobs/{parent['id']}/gather", clusters=[0])["expires_at"]


@pytest.mark.parametrize(
    ("cache_control", "fetches"), [("max-age=600", 1), ("no-store", 2), ("max-age=0", 2)]
)
def test_a_page_is_reused_while_fresh(deployment, web, cache_control, fetches):
    url = web.add(f"/{uuid.uuid4().hex}", reply(page("Hives"), Cache_Control=cache_control))
    for _ in range(2):
        assert deployment.documents(deployment.run(urls=[url])["id"])[0]["title"] == "Hives"
    assert len(web.requests) == fetches


def test_a_fresh_copy_supersedes_the_stored_page_and_its_vector(deployment, web):
    path = f"/{uuid.uuid4().hex}"

    def vector(**fields):
        job = deployment.run(urls=[web.url(path)], **fields)
        return deployment.get(f"/jobs/{job['id']}/vectors").json()["vectors"][0]["dense"]

    web.add(path, page(*BREAD[0]))
    old = vector()
    web.add(path, reply(page(*STARS[0]), Cache_Control="no-cache"))
    assert vector() == old
    new = vector(fresh=True)
    assert new != old
    assert vector() == new


def test_a_gather_sorts_further_whatever_limit_its_parent_had(service):
    parent = service.run(documents=TWO_TOPICS, max_clusters=1)
    assert len(service.run(f"/jobs/{parent['id']}/gather", clusters=[0])["clusters"]) > 1


@pytest.mark.parametrize("route", ["assign", "update"])
def test_a_follow_up_keeps_no_words_of_an_erased_parent(service, route):
    marked = [document | {"snippet": f"{document['snippet']} Qzxvk"} for document in TWO_TOPICS[:3]]
    parent = service.run(documents=marked + TWO_TOPICS[3:], features="lexical")
    child = service.run(f"/jobs/{parent['id']}/{route}", documents=[*TWO_TOPICS[4:], {"text": "Oven bread"}])
    with closing(sqlite3.connect(service.settings["data_dir"] / "webcluster.db")) as database:
        query = "SELECT terms FROM results WHERE job_id = ?"
        before, after = (database.execute(query, [job["id"]]).fetchone()[0] for job in (parent, child))
    assert "qzxvk" in before
    assert "qzxvk" not in after
