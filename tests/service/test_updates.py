"""Bringing a job up to date."""

import json

from tests.support.processes import eventually
from tests.support.samples import TWO_TOPICS
from tests.support.trees import check_job, cluster_of, every_cluster, planted_documents
from tests.support.web import reply

LEXICAL = {"features": "lexical"}


def paths(api, job):
    return {document["id"]: document["path"] for document in api.documents(job["id"])}


def test_an_update_keeps_what_is_known_and_says_what_changed(deployment, web):
    monday = planted_documents()
    first = deployment.run(documents=monday, name="Weekly", **LEXICAL)
    cars, cats, games = (cluster_of(first, position) for position in (0, 40, 80))
    url = f"/jobs/{first['id']}"
    deployment.request("PATCH", f"{url}/clusters/{cars['id']}", json={"label": "My cars"})
    first = deployment.post(f"{url}/clusters/{cars['id']}/documents", {"documents": [40]}).json()
    more_cars, bread = planted_documents(["car"], 4, seed=1), planted_documents(["bread"], 10)
    hook = web.add("/hook", reply())
    today = [*bread, *reversed(monday[1:80]), *more_cars]
    job = deployment.run(f"{url}/update", documents=today, webhook_url=hook)

    check_job(deployment, job)
    assert (job["kind"], job["parent"], job["name"]) == ("update", first["id"], "Weekly")
    before, after = paths(deployment, first), paths(deployment, job)
    assert all(after[known["id"]] == before[known["id"]] for known in monday[1:80])
    now, new = every_cluster(job), cluster_of(job, 0)
    assert now[cars["id"]]["label"] == "My cars"
    assert now[cars["id"]]["change"] == {"new": False, "added": 4, "removed": 1}
    assert now[cats["id"]]["change"] == {"new": False, "added": 0, "removed": 0}
    assert (sorted(new["documents"]), new["change"]) == (
        list(range(10)),
        {"new": True, "added": 10, "removed": 0},
    )
    assert new["label"]
    assert new["id"] > max(every_cluster(first))
    documents = deployment.documents(job["id"])
    assert (
        [d["index"] for d in documents if d["is_new"]] == job["new_documents"] == [*range(10), *range(89, 93)]
    )
    assert documents[10]["parent_index"] == 79

    change = job["change"]
    assert (change["added"], change["removed"]) == (14, 41)
    firsts = [change[kind][0]["id"] for kind in ("new_clusters", "grown_clusters", "gone_clusters")]
    assert firsts == [new["id"], cars["id"], games["id"]]
    eventually(lambda: web.requests)
    assert json.loads(web.requests[0].body)["data"]["change"] == change

    deployment.delete(url)
    removed = deployment.get(f"/jobs/{job['id']}/removed?limit=2").json()
    assert removed["total"] == 41
    assert [(d["id"], d["path"]) for d in removed["documents"]] == [
        (n, before[n]) for n in ("car-0-0", "game-0-0")
    ]
    again = deployment.run(f"/jobs/{job['id']}/update")
    assert paths(deployment, again) == after
    assert (again["change"]["added"], again["change"]["removed"]) == (0, 0)


def test_an_update_takes_a_file_or_curls_empty_object(service):
    first = service.run(documents=TWO_TOPICS, **LEXICAL)
    url = f"/jobs/{first['id']}/update?wait=60"
    lines = "\n".join(map(json.dumps, TWO_TOPICS[1:]))
    assert service.post(url, data=lines).json()["change"]["removed"] == 1
    as_form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert service.post(url, data="{}", headers=as_form).json()["change"]["removed"] == 0
    assert service.post(url, {"k": 3}).status_code == 422


def test_the_id_of_a_cluster_that_went_is_never_used_again(service):
    first = service.run(documents=planted_documents(each=8), **LEXICAL)
    service.post(f"/jobs/{first['id']}/clusters/0/merge", {"clusters": [2]})
    job = service.run(
        f"/jobs/{first['id']}/update", documents=planted_documents(["car", "cat", "game", "bread"], 8)
    )
    assert cluster_of(job, 24)["id"] == len(every_cluster(first))


def test_a_retry_of_an_update_keeps_its_clusters(service):
    first = service.run(documents=TWO_TOPICS, **LEXICAL)
    service.request("PATCH", f"/jobs/{first['id']}/clusters/0", json={"label": "Mine"})
    job = service.run(f"/jobs/{first['id']}/update")
    assert every_cluster(service.run(f"/jobs/{job['id']}/retry"))[0]["label"] == "Mine"


def test_callers_vectors_decide_and_must_match_the_parents(service):
    def listed(axes):
        return [
            {
                "title": f"Item w{n}x{axis}q{len(axes)}",
                "vector": [float(at == axis) + n / 500 for at in range(4)],
            }
            for n, axis in enumerate(axes)
        ]

    documents = listed([0] * 8 + [1] * 8)
    first = service.run(documents=documents)
    url = f"/jobs/{first['id']}"
    assigned = service.run(f"{url}/assign", documents=listed([1, 3]))
    assert (cluster_of(assigned, 0)["id"], assigned["unclustered"]) == (cluster_of(first, 8)["id"], [1])
    updated = service.run(f"{url}/update", documents=documents + listed([2] * 6))
    assert sorted(cluster_of(updated, 16)["documents"]) == list(range(16, 22))
    for route in ("assign", "update"):
        assert (
            service.post(f"{url}/{route}", {"documents": TWO_TOPICS}).json()["detail"].startswith("vector:")
        )


def test_documents_need_only_a_vector(service):
    documents = [{"vector": [n // 4, 1 - n // 4, n / 100]} for n in range(8)]
    job = service.run(documents=documents, k=2)
    assert sorted(sorted(cluster["documents"]) for cluster in job["clusters"]) == [[0, 1, 2, 3], [4, 5, 6, 7]]
    updated = service.run(f"/jobs/{job['id']}/update", documents=documents[::-1])
    assert [document["parent_index"] for document in service.documents(updated["id"])] == [*range(7, -1, -1)]
