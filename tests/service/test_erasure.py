"""What is erased is gone from everywhere; what is not stays."""

import uuid

import psycopg
import pytest

from tests.support.processes import eventually
from tests.support.samples import TWO_TOPICS, publish
from tests.support.service import start_service
from tests.support.web import reply


def marker():
    """Consonants, so that no stemmer changes it; a second word like it would share no prefix in an index."""
    return uuid.uuid4().hex[:14].translate(str.maketrans("0123456789ae", "ghjklmnpqrvw")) + "x"


def everything_stored(service):
    """SQLite's files byte for byte, or every row of every PostgreSQL table."""
    if "database_url" not in service.settings:
        files = service.settings["data_dir"].glob("webcluster.db*")
        return b"".join(path.read_bytes() for path in files if "reserve" not in path.name).decode("latin-1")
    with psycopg.connect(service.settings["database_url"]) as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        return "".join(
            row for (name,) in tables for (row,) in connection.execute(f"SELECT t::text FROM {name} t")
        )


def assert_gone(service, *words):
    """SQLite's log keeps erased rows while any read is under way, and is emptied a second later."""

    def are_gone():
        left = everything_stored(service).lower()
        return not any(word in left for word in words)

    eventually(are_gone, seconds=0 if "database_url" in service.settings else 60, what="the erasure")


def test_delete_erases_text_and_vectors_except_what_another_job_holds(deployment, web):
    word = marker()
    urls = publish(web, [(f"{word} {n}", f"Page about {word}, number {n}, with bread.") for n in range(3)])
    table = "url,note\n" + "".join(f"{url}?{word},{word}\n" for url in urls)
    fields = {"wait": 60, "query": word, "stop_words": word + "z", "webhook_url": web.url(f"/{word}")}
    first = deployment.post("/jobs", data=table, params=fields, headers={"Idempotency-Key": word}).json()
    others = [
        deployment.run(search={"backend": "stored"}, query=word),
        deployment.run(f"/jobs/{first['id']}/assign", documents=[{"id": word, "text": word}]),
        deployment.run(f"/jobs/{first['id']}/retry"),
    ]
    assert others[0]["progress"]["total"] == 3
    assert deployment.delete(f"/jobs/{first['id']}").status_code == 204
    assert deployment.get(f"/jobs/{first['id']}").status_code == 404
    assert word in deployment.documents(others[2]["id"])[0]["snippet"]
    assert word[2:] in everything_stored(deployment)
    for job in others:
        deployment.delete(f"/jobs/{job['id']}")
    # Vectors hold no words, but every row names its job.
    assert_gone(deployment, word[2:], *(job["id"] for job in (first, *others)))
    assert word not in deployment.logs


def search(service, query, **fields):
    return service.run(search={"backend": "stored"}, query=query, **fields)


def test_a_searchs_copy_goes_with_the_last_job_that_held_the_text(deployment):
    tag, word = marker(), marker()
    secret = [
        {"id": word, "url": f"http://127.0.0.1/{word}/{n}", "title": word, "text": f"{tag} {word} {n}"}
        for n in "ab"
    ]
    holders = [deployment.run(documents=secret) for _ in range(2)]
    deployment.run(documents=[{**document, "text": tag} for document in TWO_TOPICS])
    found = search(deployment, tag, k=3)
    gathered = deployment.run(f"/jobs/{found['id']}/gather", clusters=[0, 1, 2], unclustered=True)
    assert word in str([(cluster["label"], cluster["keywords"]) for cluster in found["clusters"]]).lower()
    deployment.delete(f"/jobs/{holders[1]['id']}")
    assert deployment.job(found["id"]) == found
    deployment.delete(f"/jobs/{holders[0]['id']}")
    assert_gone(deployment, word[:8])
    for job in (found, gathered):
        assert (
            sorted(bool(hit["reason"]) for hit in deployment.documents(job["id"])) == [False] * 8 + [True] * 2
        )
        assert deployment.get(f"/jobs/{job['id']}/vectors").json()["total"] == 8
    assert search(deployment, tag)["progress"]["total"] == 8
    assert deployment.run(f"/jobs/{found['id']}/update")["change"]["added"] == 0


@pytest.mark.parametrize("search_goes_first", [False, True])
def test_labels_that_came_from_an_erased_hit_leave_the_jobs_that_took_them_over(
    deployment, search_goes_first
):
    tag, word = marker(), marker()
    secret = [{"title": word, "text": f"{tag} {word} {n}"} for n in "ab"]
    holder = deployment.run(documents=secret)
    others = [{**document, "text": tag} for document in TWO_TOPICS]
    deployment.run(documents=others)
    found = search(deployment, tag, k=3)
    [its_cluster] = [cluster["id"] for cluster in found["clusters"] if word in cluster["label"].lower()]
    moved = {"documents": found["clusters"][0]["documents"][:1]}
    deployment.post(f"/jobs/{found['id']}/clusters/{its_cluster}/documents", moved)
    first = deployment.run(f"/jobs/{found['id']}/update", documents=others)
    heirs = [
        deployment.run(f"/jobs/{first['id']}/update"),
        deployment.run(f"/jobs/{found['id']}/assign", documents=others),
    ]
    assert all(word in str(job["clusters"]).lower() for job in heirs)
    heirs.append(deployment.run(f"/jobs/{found['id']}/update", documents=others))
    gathered = deployment.run(f"/jobs/{heirs[0]['id']}/gather", clusters=[its_cluster])
    assert word in str(gathered["gathered"]).lower()
    for job in (first, found) if search_goes_first else (first,):
        deployment.delete(f"/jobs/{job['id']}")
    assert [deployment.job(job["id"])["clusters"] for job in heirs] == [job["clusters"] for job in heirs]
    deployment.delete(f"/jobs/{holder['id']}")
    assert_gone(deployment, word[:8])
    for job in heirs:
        now = deployment.job(job["id"])
        assert word not in str(now).lower()
        kept = [[c["label"] for c in j["clusters"] if c["id"] != its_cluster] for j in (job, now)]
        assert kept[0] == kept[1]


def test_delete_can_take_the_jobs_that_hold_copies_along(deployment):
    first = deployment.run(documents=TWO_TOPICS)["id"]
    middle = deployment.run(f"/jobs/{first}/retry")["id"]
    gathered = deployment.run(f"/jobs/{middle}/gather", clusters=[0])["id"]
    updated = deployment.run(f"/jobs/{gathered}/update")["id"]
    assigned = deployment.run(f"/jobs/{first}/assign", documents=TWO_TOPICS[:1])["id"]
    deployment.delete(f"/jobs/{middle}")
    copies = deployment.get(f"/jobs/{first}/descendants").json()["jobs"]
    assert [job["id"] for job in copies] == [updated, gathered]
    assert deployment.delete(f"/jobs/{first}?descendants=true").status_code == 204
    left = [job_id for job_id in (first, gathered, updated, assigned) if deployment.get(f"/jobs/{job_id}").ok]
    assert left == [assigned]


def test_nothing_of_a_carrot2_request_stays(deployment):
    word = marker()
    request = {
        "documents": [{"title": f"{word} bread"}, {"title": f"{word} loaf"}],
        "parameters": {"queryHint": word},
    }
    assert deployment.post("/service/cluster", request).ok
    assert_gone(deployment, word)


def test_a_ttl_erases_its_job_but_not_the_webhook_still_owed(deployment, web):
    kept = deployment.run(documents=TWO_TOPICS)
    job_id = deployment.submit(documents=TWO_TOPICS, ttl=1, webhook_url=web.add("/hook", reply(status=503)))
    eventually(lambda: web.requests and deployment.get(f"/jobs/{job_id}").status_code == 404)
    web.add("/hook", reply())
    eventually(lambda: job_id not in everything_stored(deployment))
    assert len(web.requests) >= 2
    assert deployment.job(kept["id"])["expires_at"] is None


def test_retention_erases_jobs_that_have_no_ttl_of_their_own(tmp_path):
    with start_service(tmp_path, retention=1) as service:
        kept, erased = service.run(documents=TWO_TOPICS, ttl=600), service.submit(documents=TWO_TOPICS)
        eventually(lambda: service.get(f"/jobs/{erased}").status_code == 404)
        assert service.job(kept["id"]) == kept
