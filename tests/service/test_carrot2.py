import pytest

from tests.support.samples import BREAD, EXAMPLE, STARS, THEIR_GROUPS, groups

DOCUMENTS = [{"headline": title, "paragraphs": text.split(", ")} for title, text in BREAD + STARS]


def test_every_listed_algorithm_answers_in_carrot2s_shape(service):
    offer = service.get("/service/list").json()
    assert (list(offer["algorithms"]), offer["templates"]) == (["Lingo", "STC", "Bisecting K-Means"], {})
    for algorithm in offer["algorithms"]:
        request = {"algorithm": algorithm, "language": "English", "documents": DOCUMENTS}
        answer = service.post("/service/cluster?indent", request).json()
        assert groups(answer) == THEIR_GROUPS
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
    assert len(sizes) >= 4
    assert min(sizes) >= 2
