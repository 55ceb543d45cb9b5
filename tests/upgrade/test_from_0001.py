"""A store that the first release wrote opens whole.

revision_0001.json holds the rows of a real `webcluster serve` of that release, killed with work under way,
and what its API answered for the jobs that had ended.
"""

import base64
import json
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import JSON, LargeBinary, MetaData, insert, text

from tests.support.processes import eventually
from tests.support.samples import BREAD, STARS, THEIR_GROUPS, TWO_TOPICS, groups
from tests.support.servers import Redis, running
from tests.support.service import start_production, start_service
from tests.support.web import Web, page, reply
from webcluster.settings import Settings
from webcluster.store import erasure, schema
from webcluster.store.database import Database, digest

SITE = "http://site.invalid"
SAVED = Path(__file__).with_name("revision_0001.json").read_text(encoding="utf-8")
IDS = json.loads(SAVED)["ids"]


def write_old_store(settings, rows):
    database, config, tables = Database(settings), Config(), MetaData()
    config.set_main_option("script_location", "webcluster_migrations:.")
    with database.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        tables.reflect(connection, only=list(rows))
        for name, saved in rows.items():
            for row in saved:
                values = {
                    column: decoded(tables.tables[name].c[column].type, value)
                    for column, value in row.items()
                }
                connection.execute(insert(tables.tables[name]), values)
        if not database.is_sqlite:
            connection.execute(text("SELECT setval('tasks_id_seq', max(id)) FROM tasks"))
    database.close()


def decoded(kind, value):
    if isinstance(kind, LargeBinary):
        return base64.b64decode(value)
    return json.loads(value) if isinstance(kind, JSON) else bool(value) if kind.python_type is bool else value


def moved_to(web):
    """What was saved, with its URLs on this server, and its leases and webhook due."""
    saved = json.loads(SAVED.replace(SITE, web.url("")))
    rows = saved["rows"]
    keys = {
        row["page_key"]: base64.b64encode(digest("default", row["url"])).decode()
        for row in rows["documents"]
        if "page_key" in row
    }
    for table, column in (("documents", "page_key"), ("pages", "key")):
        for row in rows[table]:
            row.update({column: keys[row[column]]} if column in row else {})
    for table, column in (
        ("tasks", "leased_until"),
        ("workers", "alive_until"),
        ("deliveries", "next_attempt_at"),
    ):
        for row in rows[table]:
            row.update({column: time.time() - 60} if column in row else {})
    return saved


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def upgraded(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgraded")
    with ExitStack() as stack:
        web = stack.enter_context(Web())
        web.add("/hook", reply())
        for n, (title, words) in enumerate(BREAD + STARS):
            for path in ("page", "running", "pieces"):
                web.add(f"/{path}/{n}", page(title, f"{words} Printed online." if path == "page" else words))
        saved = moved_to(web)
        if request.param == "sqlite":
            write_old_store(Settings(data_dir=folder / "data"), saved["rows"])
            service = stack.enter_context(start_service(folder))
        else:
            postgres = request.getfixturevalue("postgres")
            url = postgres.new_database()
            write_old_store(Settings(database_url=url), saved["rows"])
            redis = stack.enter_context(running(Redis))
            service = stack.enter_context(start_production(folder, redis, postgres, 1, database_url=url))
        service.web, service.before = web, saved["answers"]
        yield service


def cut_to(old, new):
    """`new` without the fields that later releases added."""
    if isinstance(old, dict):
        return {name: cut_to(value, new[name]) for name, value in old.items()}
    if isinstance(old, list):
        return [cut_to(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize("name", ["documents", "table", "gather", "search", "failed"])
def test_an_ended_job_reads_the_same(upgraded, name):
    before, job_id = upgraded.before[name], IDS[name]
    now = {
        "job": upgraded.job(job_id) | {"webhook": before["job"]["webhook"]},
        "documents": upgraded.documents(job_id),
        "vector": upgraded.get(f"/jobs/{job_id}/vectors?limit=1").json(),
    }
    assert cut_to({part: before[part] for part in now}, now) == {part: before[part] for part in now}
    exported = upgraded.get(f"/jobs/{job_id}/export").content.decode()
    for old, new in zip(before["export"].splitlines(), exported.splitlines(), strict=True):
        assert set(old.split(",")) <= set(new.split(","))


def test_unfinished_jobs_finish_and_fetch_only_what_they_lacked(upgraded):
    for name in ("queued", "running", "pieces"):
        assert groups(upgraded.ended(IDS[name])) == THEIR_GROUPS
    assert [len(upgraded.web.asked(f"/{path}/{n}")) for path in ("running", "pieces") for n in (0, 1)] == [
        1,
        0,
    ] * 2
    assert groups(upgraded.ended(IDS["queued assign"])) == [[0], [1]]
    assert upgraded.ended(IDS["queued search"])["progress"]["total"] == 8
    eventually(lambda: upgraded.job(IDS["failed"])["webhook"]["state"] == "delivered")


@pytest.mark.parametrize("name", ["documents", "table"])
def test_an_old_job_can_be_built_on_and_edited(upgraded, name):
    path, old = f"/jobs/{IDS[name]}", upgraded.before[name]["job"]
    labels = {cluster["id"]: cluster["label"] for cluster in old["clusters"]}
    assert groups(upgraded.run(f"{path}/gather", clusters=list(labels), k=2)) == THEIR_GROUPS
    assigned = upgraded.run(f"{path}/assign", documents=TWO_TOPICS[3:5])
    assert {cluster["id"]: cluster["label"] for cluster in assigned["clusters"]} == labels
    assert upgraded.request("PATCH", f"{path}/clusters/0", json={"label": "Mine"}).ok
    updated = upgraded.run(f"{path}/update")
    assert {cluster["id"]: cluster["label"] for cluster in updated["clusters"]} == labels | {0: "Mine"}
    assert (groups(updated), updated["change"]["added"], updated["change"]["removed"]) == (THEIR_GROUPS, 0, 0)
    assert upgraded.post(f"{path}/undo", {}).json()["clusters"] == upgraded.job(IDS[name])["clusters"]


def test_old_text_is_found_until_it_is_erased_and_an_old_search_loses_its_copy(upgraded):
    def found():
        return upgraded.documents(upgraded.run(search={"backend": "stored"}, query="zurich 潮汐")["id"])

    assert [hit["id"] for hit in found()] == ["d0"]
    copies = upgraded.get(f"/jobs/{IDS['table']}/descendants").json()["jobs"]
    assert IDS["gather"] in [job["id"] for job in copies]
    assert upgraded.delete(f"/jobs/{IDS['documents']}?descendants=true").status_code == 204
    assert found() == []
    assert sorted(bool(hit["snippet"]) for hit in upgraded.documents(IDS["search"])) == [False, True]
    # The other hit's text looks like markup, which the search had cleaned from its copy.
    upgraded.delete(f"/jobs/{IDS['table']}?descendants=true")
    assert [hit["snippet"] for hit in upgraded.documents(IDS["search"])] == ["", ""]


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_an_old_assign_to_a_search_borrows_its_hits_until_they_are_erased(request, tmp_path, kind):
    rows = json.loads(SAVED)["rows"]
    # One more assign, to the stored search, which has fetched its second hit anew.
    assign = next(job for job in rows["jobs"] if job["kind"] == "assign")
    rows["jobs"].append(assign | {"id": "heir", "parent_id": IDS["search"], "assign_to": IDS["search"]})
    first, second = (row for row in rows["documents"] if row["job_id"] == IDS["search"])
    fetched = next(row for row in rows["pages"] if "reason" not in row)
    rows["pages"].append(fetched | {"job_id": IDS["search"], "title": "Rye", "text": "Now about rye."})
    second["page_key"] = fetched["key"]
    url = request.getfixturevalue("postgres").new_database() if kind == "postgresql" else None
    write_old_store(settings := Settings(data_dir=tmp_path, database_url=url), rows)

    def borrowed():
        query = (
            "SELECT b.job_id, d.position, b.url, trim(b.title), given.text, seen.text FROM borrowed_hits b "
            "LEFT JOIN documents d ON d.hit_key = b.hit_key LEFT JOIN texts given ON given.key = b.text_key "
            "LEFT JOIN texts seen ON seen.key = b.read_text_key ORDER BY d.position"
        )
        with database.read() as connection:
            return connection.execute(text(query)).all()

    expected = [
        ("heir", 0, None, first["title"], first["text"], first["text"]),
        ("heir", 1, second["url"], f"{second['title']} Rye", second["text"], "Now about rye."),
    ]
    with closing(Database(settings)) as database:
        schema.migrate(database)
        assert borrowed() == expected
        erasure.erase(database, [IDS["documents"]])
        assert borrowed() == expected[1:]
