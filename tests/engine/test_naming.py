"""`naming: model`, against a stand-in for an OpenAI-compatible chat endpoint."""

import json
import threading

import pytest

import webcluster
from tests.support.service import start_service
from tests.support.trees import every_cluster, planted_documents
from tests.support.web import Web, hang, reply
from webcluster.engine.types import Cluster, Document, EngineError
from webcluster.naming import Endpoint, name_clusters
from webcluster.parameters import Parameters

ROUTE = "/v1/chat/completions"
DOCUMENTS = [Document(title, "Its text.") for title in ("Rye", "Spelt", "Scones", "Mirrors", "Mounts")]
TREE = [
    Cluster(0, "Flour", ["oven"], [0, 1, 2], [Cluster(2, "Loaves", [], [0, 1])]),
    Cluster(1, "Lens", ["sky"], [3, 4]),
]
NAMES = {"0": "Baking", "1": "Telescopes", "2": "Bread"}


@pytest.fixture
def web():
    with Web() as server:
        yield server


def completion(content, finish_reason="stop"):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content},
        "finish_reason": finish_reason,
    }
    return reply(json.dumps({"object": "chat.completion", "choices": [choice]}), "application/json")


def facts_of(request):
    return json.loads(json.loads(request.body)["messages"][-1]["content"])


def model(names=NAMES, summary="Pages on {}.", frame="{}"):
    def route(request):
        asked = [cluster["id"] for cluster in facts_of(request)["clusters"]]
        answer = {id: {"label": names.get(id), "summary": summary.format(names.get(id))} for id in asked}
        completion(frame.format(json.dumps(answer)))(request)

    return route


def rename(web, route, tree=TREE, keep=(), timeout=60, **given):
    web.add(ROUTE, route)
    endpoint = Endpoint(web.url("/v1/"), "tiny", "secret", timeout)
    return name_clusters(tree, DOCUMENTS, Parameters(**{"naming": "model"} | given), endpoint, keep)


def labels(clusters):
    return [label for cluster in clusters for label in [cluster.label, *labels(cluster.subclusters)]]


def test_every_level_gets_a_label_and_a_summary(web):
    clusters, notes = rename(web, model(), label_language="de")
    assert (labels(clusters), notes) == (["Baking", "Bread", "Telescopes"], [])
    assert clusters[0].subclusters == [Cluster(2, "Bread", [], [0, 1], summary="Pages on Bread.")]

    top, below = sorted(web.requests, key=lambda request: "parent" in facts_of(request))
    body = json.loads(top.body)
    assert (top.headers["Authorization"], body["model"]) == ("Bearer secret", "tiny")
    assert body["response_format"]["json_schema"]["schema"]["required"] == ["0", "1"]
    assert '"de"' in body["messages"][0]["content"]
    assert facts_of(top)["clusters"][1] == {
        "id": "1",
        "keywords": ["Lens", "sky"],
        "titles": ["Mirrors: Its text.", "Mounts: Its text."],
    }
    assert facts_of(below)["parent"] == "Flour"


def test_nothing_is_sent_unless_the_job_asks(web):
    assert rename(web, model(), naming="phrases") == (TREE, [])
    assert "needs naming: model" in rename(web, model(), naming="phrases", label_language="de")[1][0]
    assert not web.requests


def test_a_job_that_asks_without_an_endpoint_is_told():
    with pytest.raises(EngineError, match="WEBCLUSTER_NAMING_URL"):
        name_clusters(TREE, DOCUMENTS, Parameters(naming="model"), Endpoint())


def test_kept_labels_are_shown_as_siblings_and_not_asked_for(web):
    clusters, notes = rename(web, model(), keep={0, 2})
    assert (labels(clusters), notes) == (["Flour", "Loaves", "Telescopes"], [])
    assert [facts_of(request)["other_siblings"] for request in web.requests] == [["Flour"]]


def test_a_server_without_schemas_is_asked_again_plainly(web):
    def route(request):
        fenced = model(frame="<think>{{hm}}</think>Here:\n```json\n{}\n```")
        (reply(status=400) if b"response_format" in request.body else fenced)(request)

    assert labels(rename(web, route)[0]) == ["Baking", "Bread", "Telescopes"]


@pytest.mark.parametrize(
    "label",
    [
        "<b>Sky</b>",
        "See https://a.example",
        "[Sky](x)",
        "**Night** sky",
        "## Sky",
        "Sun &amp; sky",
        "=SUM(A1)",
        "sky " * 30,
        "",
        "1",
        None,
        ["Sky"],
        "BAKING",
    ],
)
def test_an_unfit_label_leaves_the_phrase(web, label):
    clusters, (note,) = rename(web, model(NAMES | {"1": label}))
    assert labels(clusters) == ["Baking", "Bread", "Lens"]
    assert clusters[1].summary is None
    assert "1 of 3" in note


def test_an_answer_becomes_one_line_of_visible_text(web):
    clusters, _ = rename(web, model(NAMES | {"1": '"Night\n\x00sky\u202e\ud800"'}, summary="<img> {}"))
    assert (clusters[1].label, clusters[1].summary) == ("Night sky", None)


@pytest.mark.parametrize("field", ["banned_labels", "stop_words"])
def test_bans_hold_in_any_inflection(web, field):
    clusters, _ = rename(web, model(), **{field: ["telescope"]})
    assert (labels(clusters), clusters[1].summary) == (["Baking", "Bread", "Lens"], None)


@pytest.mark.parametrize(
    ("route", "reason"),
    [
        (reply("bad key secret", status=401), "NAMING_KEY"),
        (reply(status=429), "status 429"),
        (reply(status=307, Location="/elsewhere"), "status 307"),
        (reply("<html>"), "no chat completion"),
        (reply("x" * 2**21), "too long"),
        (completion(None), "not the JSON"),
        (completion('{"0": {"la', "length"), "length limit"),
        (lambda request: request.connection.shutdown(2), "could not be reached"),
    ],
)
def test_a_failure_leaves_the_phrases_and_says_why(web, route, reason):
    clusters, (note,) = rename(web, route)
    assert clusters == TREE
    assert reason in note
    assert "secret" not in note
    assert "127.0.0.1" not in note


def test_what_came_before_the_deadline_is_kept(web):
    clusters, (note,) = rename(
        web, lambda request: (hang if "parent" in facts_of(request) else model())(request), timeout=3
    )
    assert labels(clusters) == ["Baking", "Loaves", "Telescopes"]
    assert "in time" in note


def test_calls_are_few_and_side_by_side(web):
    together = threading.Barrier(4, timeout=60)

    def route(request):
        together.wait()
        model({str(n): f"Name {n}" for n in range(300)})(request)

    clusters, (note,) = rename(web, route, [Cluster(n, f"Phrase {n}", [], [0]) for n in range(300)])
    assert len(web.requests) == 40
    assert labels(clusters)[199:201] == ["Name 199", "Phrase 200"]
    assert "100 of 300" in note


def test_nothing_more_is_sent_once_the_job_is_off(web):
    def while_wanted():
        if web.requests:
            raise InterruptedError

    web.add(ROUTE, model())
    tree = [Cluster(n, f"Phrase {n}", [], [0]) for n in range(100)]
    with pytest.raises(InterruptedError):
        name_clusters(tree, DOCUMENTS, Parameters(naming="model"), Endpoint(web.url("/v1")), (), while_wanted)
    assert 1 <= len(web.requests) <= 4


def test_a_served_job_keeps_the_models_names_and_summaries(web, tmp_path):
    web.add(ROUTE, model({str(n): f"Name {n}" for n in range(100)}))
    with start_service(tmp_path, naming_url=web.url("/v1"), naming_model="tiny") as service:
        job = service.run(documents=planted_documents(), features="lexical", naming="model")
    clusters = every_cluster(job).values()
    assert len(clusters) > len(job["clusters"])
    for cluster in clusters:
        assert (cluster["label"], cluster["summary"]) == (
            f"Name {cluster['id']}",
            f"Pages on Name {cluster['id']}.",
        )


def test_the_library_reads_the_endpoint_from_the_environment(web, monkeypatch):
    web.add(ROUTE, model())
    monkeypatch.setenv("WEBCLUSTER_NAMING_URL", web.url("/v1"))
    result = webcluster.cluster(DOCUMENTS, features="lexical", naming="model", k=2)
    assert [(each.label, each.summary) for each in result.clusters][1] == (
        "Telescopes",
        "Pages on Telescopes.",
    )
