"""The tree through the API, and editing it."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.samples import TWO_TOPICS
from tests.support.trees import check_job, cluster_of, every_cluster, planted_documents


class Editing:
    def __init__(self, api, **fields):
        self.api = api
        self.job = api.run(**({"documents": planted_documents(), "features": "lexical"} | fields))
        self.url = f"/jobs/{self.job['id']}"

    def send(self, method, path, status=200, **body):
        answer = self.api.request(method, self.url + path, json=body)
        assert answer.status_code == status, answer.text
        return answer.json()

    def rename(self, cluster, label, **more):
        return self.send("PATCH", f"/clusters/{cluster}", label=label, **more)

    def merge(self, cluster, *others, **more):
        return self.send("POST", f"/clusters/{cluster}/merge", clusters=others, **more)

    def move(self, cluster, *positions, **more):
        path = "/unclustered" if cluster is None else f"/clusters/{cluster}"
        return self.send("POST", f"{path}/documents", documents=positions, **more)

    def undo(self, **more):
        return self.send("POST", "/undo", **more)


def test_any_level_filters_and_gathers(deployment):
    job = Editing(deployment).job
    check_job(deployment, job)
    sub = next(sub for top in job["clusters"] for sub in top["subclusters"])
    page = deployment.get(f"/jobs/{job['id']}/documents?cluster={sub['id']}&offset=1&limit=2").json()
    assert (page["total"], [d["index"] for d in page["documents"]]) == (
        sub["size"],
        sorted(sub["documents"])[1:3],
    )
    assert deployment.get(f"/jobs/{job['id']}/documents?cluster=9999").status_code == 422
    child = deployment.run(f"/jobs/{job['id']}/gather", clusters=[sub["id"]])
    assert [document["parent_index"] for document in deployment.documents(child["id"])] == sorted(
        sub["documents"]
    )
    assert child["gathered"] == [sub["label"]]


def test_edits_show_everywhere_and_undo_takes_each_back(deployment):
    editing = Editing(deployment)
    first, second, third = editing.job["clusters"][:3]
    before = deployment.documents(editing.job["id"])
    moved, dropped = third["documents"][:2]
    states = [
        editing.job,
        editing.send("PATCH", "", name="Monday's list"),
        editing.rename(second["id"], "  Mine,\nall mine "),
        editing.merge(second["id"], first["id"]),
        editing.move(second["id"], moved),
        editing.move(None, dropped),
    ]
    job = states[-1]
    check_job(deployment, job)
    merged = job["clusters"][0]
    assert (merged["id"], merged["label"]) == (second["id"], "Mine, all mine")
    assert sorted(merged["documents"]) == sorted([*first["documents"], *second["documents"], moved])
    assert dropped in job["unclustered"]
    rows = list(
        csv.DictReader(io.StringIO(deployment.get(f"{editing.url}/export").content.decode("utf-8-sig")))
    )
    assert (rows[moved]["label"], rows[dropped]["label"]) == ("Mine, all mine", "")
    listed = next(summary for summary in deployment.get("/jobs").json()["jobs"] if summary["id"] == job["id"])
    assert (listed["name"], listed["topics"][0]) == ("Monday's list", "Mine, all mine")
    assert (
        deployment.run(f"{editing.url}/gather", clusters=[second["id"]])["progress"]["total"]
        == merged["size"]
    )
    assigned = deployment.run(f"{editing.url}/assign", documents=[planted_documents()[moved]])
    assert cluster_of(assigned, 0)["label"] == "Mine, all mine"

    for expected in reversed(states[:-1]):
        assert editing.undo() | {"revision": 0} == expected | {"revision": 0}
    assert deployment.documents(job["id"]) == before
    editing.undo(status=409)
    history = deployment.get(f"{editing.url}/edits").json()["edits"]
    assert [edit["kind"] for edit in history] == ["undo"] * 5 + ["move", "move", "merge", "label", "name"]


def test_unclustered_documents_can_be_gathered_alone(service):
    editing = Editing(service, documents=TWO_TOPICS)
    editing.send("POST", "/gather", status=422, unclustered=True)
    editing.move(None, 0, 1, 5)
    child = service.run(f"{editing.url}/gather", unclustered=True)
    assert [document["parent_index"] for document in service.documents(child["id"])] == [0, 1, 5]


def test_edits_made_at_once_all_take_effect(deployment):
    editing = Editing(deployment)
    target, source = editing.job["clusters"][:2]
    positions = source["documents"][:8]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda position: editing.move(target["id"], position, revision=0), positions))
    job = deployment.job(editing.job["id"])
    check_job(deployment, job)
    assert job["revision"] == 8
    assert set(positions) <= set(every_cluster(job)[target["id"]]["documents"])


def test_an_edit_is_refused_if_it_would_overwrite_one_that_its_author_has_not_seen(service):
    editing = Editing(service)
    editing.rename(0, "Ann's", revision=0)
    assert "Ann's" in editing.rename(0, "Bob's", revision=0, status=409)["detail"]
    editing.merge(1, 0, revision=0, status=409)
    editing.undo(revision=0, status=409)
    editing.rename(1, "Bob's", revision=0)
    editing.merge(1, 2, revision=2)
    editing.move(2, 0, revision=2, status=409)
    assert "merged into cluster 1" in editing.move(2, 0, status=404)["detail"]


def test_an_edit_that_makes_no_sense_changes_nothing(service):
    editing = Editing(service, documents=[*planted_documents(), {"id": "blank"}])
    top = next(top for top in editing.job["clusters"] if top["subclusters"])
    blank = editing.job["skipped"][0]
    editing.rename(9999, "None", status=404)
    editing.rename(0, " ", status=422)
    for target, source in ((0, 0), (0, 9999), (0, -1), (top["subclusters"][0]["id"], top["id"])):
        assert editing.merge(target, source, status=422)["detail"].startswith("clusters:")
    for position in (-1, blank, blank + 1):
        assert editing.move(0, 1, position, status=422)["detail"].startswith("documents:")
    assert editing.rename(top["id"], top["label"]) == editing.job


def test_memberships_follow_a_merge(service):
    editing = Editing(service, algorithm="em", k=3)
    before = service.documents(editing.job["id"])
    editing.merge(2, 0)
    for old, new in zip(before, service.documents(editing.job["id"]), strict=True):
        first, second, third = old["memberships"]
        assert new["memberships"] == pytest.approx([third + first, second])


def test_a_stale_edit_is_refused_once_the_history_has_gone_with_an_erased_hit(service):
    marked = [document | {"snippet": f"{document['snippet']} Wombatry"} for document in TWO_TOPICS]
    sources = [service.run(documents=part, features="lexical") for part in (marked[:1], marked[1:])]
    editing = Editing(service, documents=None, query="wombatry", search={"backend": "stored"})
    editing.rename(0, "Ann's")
    service.delete(f"/jobs/{sources[0]['id']}")
    editing.rename(0, "Bob's", revision=0, status=409)
    assert service.get(f"{editing.url}/edits").json() == {"total": 0, "edits": []}
