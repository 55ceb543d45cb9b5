"""A worker's steps, driven one task at a time in this process."""

from types import SimpleNamespace

import pytest
from sqlalchemy import event

from tests.support.web import Web, page, reply
from webcluster.engine.encoders.onnx import OnnxEncoder
from webcluster.settings import Settings
from webcluster.store import schema, tasks
from webcluster_api.app import create_app
from webcluster_worker.fetch import Reader
from webcluster_worker.lease import Lease
from webcluster_worker.steps import read
from webcluster_worker.steps.context import Tools
from webcluster_worker.steps.run import run_task


@pytest.fixture
def by_hand(database, tmp_path):
    schema.migrate(database)
    settings = Settings(data_dir=tmp_path, allow_networks="127.0.0.0/8")
    asleep = SimpleNamespace(wake=lambda *_: None)
    app = create_app(settings, database, asleep)
    tools = Tools(settings, Reader(settings), OnnxEncoder(settings.model), {}, asleep)

    def run_next(lane):
        with database.write() as connection:
            task = tasks.claim(connection, lane, 60)
        if task:
            run_task(tools, Lease(database, task))
        return task

    yield SimpleNamespace(client=app.test_client(), run_next=run_next)
    app.extensions["webcluster"].waiting_room.close()
    tools.reader.close()


def test_the_number_of_statements_does_not_grow_with_the_documents(database, by_hand):
    statements = []
    event.listen(database.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))

    def count(numbers):
        statements.clear()
        documents = [{"text": f"The bread number {n}"} for n in numbers]
        path = by_hand.client.post("/jobs", json={"documents": documents}).location
        by_hand.run_next("quick")
        assert by_hand.client.get(path).json["features"] == "semantic"
        by_hand.client.get(f"{path}/documents")
        return len([statement for statement in statements if "LISTEN" not in statement])

    assert count(range(10)) == count(range(10, 310))


def test_pieces_take_turns_and_fetch_nothing_twice(by_hand, monkeypatch):
    monkeypatch.setattr(read, "_TURN_SECONDS", 0.1)
    with Web(hosts=2) as web:
        web.default = reply(page("Hives"), delay=0.02)
        urls = [web.url(f"/{n}", host=n % 2 + 1) for n in range(520)]
        path = by_hand.client.post("/jobs", json={"urls": urls, "features": "lexical"}).location
        pieces = [task.piece for task in iter(lambda: by_hand.run_next("bulk"), None)]
        by_hand.run_next("heavy")
    assert pieces[:5] == [None, 0, 1, 0, 1]
    assert len(web.requests) == 520
    job = by_hand.client.get(path).json
    assert (job["status"], job["skipped"]) == ("succeeded", [])
