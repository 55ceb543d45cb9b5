import pytest
import requests

from tests.support.samples import BREAD, EXAMPLE, STARS, THEIR_GROUPS, groups
from tests.support.service import start_service
from webcluster.schemas import Cluster
from webcluster_api.carrot2.filters import Filter
from webcluster_api.carrot2.messages import Carrot2Dictionary, Carrot2Request
from webcluster_api.carrot2.translation import Translation

DOCUMENTS = [{"headline": title, "paragraphs": text.split(", ")} for title, text in BREAD + STARS]


def test_every_listed_algorithm_answers_in_carrot2s_shape(service):
    offer = service.get("/service/list").json()
    assert list(offer["algorithms"]) == ["Lingo", "STC", "Bisecting K-Means"]
    for algorithm in offer["algorithms"]:
        request = {"algorithm": algorithm, "language": "English", "documents": DOCUMENTS}
        answer = service.post("/service/cluster?indent", request).json()
        assert groups(answer) == THEIR_GROUPS
        assert list(answer) == ["clusters"]
        assert {*answer["clusters"][0]} == {"labels", "documents", "score", "clusters"}


def test_every_listed_language_is_accepted(service):
    for language in service.get("/service/list").json()["algorithms"]["Lingo"]:
        assert service.post("/service/cluster", {"language": language, "documents": DOCUMENTS[:2]}).ok


@pytest.mark.parametrize(
    ("algorithm", "count"),
    [("Lingo", "desiredClusterCount"), ("STC", "maxClusters"), ("Bisecting K-Means", "clusterCount")],
)
def test_the_hint_and_the_cluster_count_are_honoured(service, algorithm, count):
    parameters = {"queryHint": "jaguar", count: 3, "preprocessing": {"wordDfThreshold": 2}}
    request = {"algorithm": algorithm, "parameters": parameters, "documents": EXAMPLE["documents"]}
    labels = [
        cluster["labels"][0].lower()
        for cluster in service.post("/service/cluster", request).json()["clusters"]
    ]
    assert len(labels) == 3
    assert "jaguar" not in labels


@pytest.mark.parametrize("documents", [[], [{}], [{"title": "<b></b>"}]])
def test_no_text_gives_no_clusters(service, documents):
    assert service.post("/service/cluster", {"documents": documents}).json() == {"clusters": []}


@pytest.mark.parametrize(
    "wrong", [{"algorithm": "Magic"}, {"language": "Klingon"}, {"documents": [{"a": 1}]}]
)
def test_errors_have_carrot2s_shape(service, wrong):
    answer = service.post("/service/cluster", {"documents": DOCUMENTS, **wrong})
    assert (answer.status_code, answer.json()["type"]) == (400, "BAD_REQUEST")
    assert answer.json()["message"].startswith(next(iter(wrong)))


def test_lingos_default_count_is_only_a_hint(service):
    request = {"parameters": {"desiredClusterCount": 30}, "documents": EXAMPLE["documents"]}
    sizes = [
        len(cluster["documents"]) for cluster in service.post("/service/cluster", request).json()["clusters"]
    ]
    assert len(sizes) >= 3
    assert min(sizes) >= 2


def test_each_stock_template_is_listed_and_runs(service):
    templates = service.get("/service/list/").json()["templates"]
    assert list(templates) == ["frontend-default", "lingo", "stc", "bkmeans"]
    assert templates["bkmeans"] == {"algorithm": "Bisecting K-Means", "language": "English"}
    for name in templates:
        answer = service.post(
            f"/service/cluster/?template={name}&serviceInfo", {"documents": DOCUMENTS}
        ).json()
        assert groups(answer) == THEIR_GROUPS
        assert (
            answer["serviceInfo"]["requestHandlingTimeMillis"]
            >= answer["serviceInfo"]["clusteringTimeMillis"]
        )
    assert service.post("/service/cluster?template=other", {"documents": DOCUMENTS}).status_code == 400


@pytest.mark.parametrize(
    ("template", "parameters", "expected"),
    [
        ("lingo", {}, {"max_clusters": 30}),
        ("lingo", {"desiredClusterCount": 30}, {"max_clusters": 30}),
        ("lingo", {"desiredClusterCount": 80}, {"max_clusters": 80, "granularity": "fine"}),
        ("stc", {}, {"max_clusters": 15}),
        ("bkmeans", {}, {"algorithm": "bisecting-kmeans", "k": 25}),
    ],
)
def test_carrot2s_default_counts_apply(template, parameters, expected):
    options = Translation(Carrot2Request(parameters=parameters, documents=[{}] * 200), template).options()
    assert {name: value for name, value in options.items() if value} == expected | {"language": "en"}


def labels_with(service, **dictionaries):
    parameters = {"queryHint": "jaguar", "dictionaries": {"@type": "EphemeralDictionaries", **dictionaries}}
    answer = service.post("/service/cluster", {"parameters": parameters, "documents": EXAMPLE["documents"]})
    return [cluster["labels"][0] for cluster in answer.json()["clusters"]]


def test_filters_rule_out_labels_and_words(service):
    usual = labels_with(service)
    word = next(word for word in usual[0].lower().split() if word != "jaguar")
    for dictionary in ({"exact": [usual[0]]}, {"glob": [f"* {word} *"]}, {"regexp": [f"(?i){word}"]}):
        labels = labels_with(service, labelFilters=[dictionary])
        assert usual[0] not in labels
        assert len(labels) == len(usual)
    for dictionary in ({"exact": [word]}, {"regexp": [f"^{word[:-1]}.$"]}):
        assert usual[0] not in labels_with(service, wordFilters=[dictionary])


@pytest.mark.parametrize(
    ("kind", "entry", "matching", "other"),
    [
        ("exact", "Home Page", "Home Page", "Home page"),
        ("glob", "home  page", "HOME PAGE", "Home pages"),
        ("glob", "click *", "Click", "Double click"),
        ("glob", "+ site ?", "The official site map", "Site map"),
        ("glob", '"C++" *', "C++ books", "c++ books"),
        ("glob", "* editor's pick", "An Editor's pick", "Editor's picks"),
        ("regexp", "(?)^[0-9]{4}", "2024 results", "Results 2024"),
        ("regexp", "(a+)+$", "Aaa", "a" * 60 + "!"),  # a backtracking matcher would never end
    ],
)
def test_each_kind_of_filter(kind, entry, matching, other):
    rule = Filter("labelFilters", [Carrot2Dictionary(**{kind: [entry]})])
    assert (rule.matches(matching), rule.matches(other)) == (True, False)


def test_a_pattern_that_cant_be_used_is_named(service):
    parameters = {"dictionaries": {"wordFilters": [{"regexp": ["(?<=a)b"]}]}}
    answer = service.post("/service/cluster", {"parameters": parameters, "documents": DOCUMENTS})
    assert answer.status_code == 400
    assert "wordFilters: a pattern can't be used: look-around" in answer.json()["message"]


def test_subclusters_are_nested_and_filtered_too():
    def cluster(label, keywords, documents, *subclusters):
        return Cluster(
            id=0,
            label=label,
            keywords=keywords,
            size=len(documents),
            documents=documents,
            subclusters=subclusters,
        )

    parts = cluster("Buy parts", ["cars", "brakes"], [1, 2]), cluster("Buy now", [], [3])
    request = Carrot2Request(
        parameters={"dictionaries": {"labelFilters": [{"glob": ["buy *"]}]}}, documents=[{}] * 4
    )
    (top,) = Translation(request, None).clusters([cluster("Cars", [], [0, 1, 2, 3], *parts)])
    assert top.model_dump() == {
        "labels": ["Cars"],
        "documents": [0, 1, 2, 3],
        "score": 100,
        "clusters": [{"labels": ["Brakes"], "documents": [1, 2], "score": 50, "clusters": []}],
    }


def test_a_key_may_stand_in_the_address(tmp_path):
    key, request = "a-key-for-this-test-0123456789", {"documents": [{}]}
    with start_service(tmp_path, api_keys=f"ann:{key}") as service:
        for slash in ("", "/"):
            assert requests.get(f"{service.url}/key/{key}/service/list{slash}").json()["templates"]
            assert requests.post(f"{service.url}/key/{key}/service/cluster{slash}", json=request).ok
        assert requests.post(f"{service.url}/key/{key}/service/cluster", json=request).json() == {
            "clusters": []
        }
        assert requests.post(f"{service.url}/service/cluster", json=request, auth=("", key)).ok
        assert requests.post(f"{service.url}/key/wrong/service/cluster", json=request).status_code == 401
        assert requests.get(f"{service.url}/key/{key}/jobs").status_code == 404
        assert requests.get(f"{service.url}/jobs", auth=("", key)).status_code == 401
