"""webcluster.cluster, as a user calls it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import webcluster
from tests.support.planted import blocks_of, planted
from tests.support.trees import planted_documents
from webcluster.engine.types import Document, EngineError, ModelUnavailable

DOCUMENTS, LABELS = planted()


def cluster(items, **fields):
    return webcluster.cluster(items, query="jaguar", features="lexical", **fields)


def test_the_default_needs_nothing_but_texts():
    result = webcluster.cluster(f"{document.title}. {document.text}" for document in DOCUMENTS)
    assert (result.features.kind, blocks_of(result.groups)) == ("semantic", blocks_of(LABELS))


@pytest.mark.parametrize(
    "form",
    [
        lambda d: {"name": d.title, "description": d.text},
        lambda d: {"title": d.title, "text": d.text, "rank": 1.5},
        lambda d: {"title": d.title, "snippet": d.text, "text": None, "url": float("nan")},
        lambda d: {"title": d.title, "content": d.text},
        lambda d: Document(f"<b>{d.title}</b>\0", f"<p class='x'>{d.text.replace(' ', '&nbsp;')}</p>\ud800"),
    ],
)
def test_every_form_of_a_document_gives_the_same_result(form):
    assert cluster(map(form, DOCUMENTS)).clusters == cluster(DOCUMENTS).clusters


def test_items_without_text_are_unclustered_and_a_bare_url_is_explained():
    result = cluster([*DOCUMENTS, None, "", {}, {"url": "https://example.org/a"}])
    assert result.unclustered == [24, 25, 26, 27]
    assert "only a URL" in result.notes[0]


@pytest.mark.parametrize(
    ("items", "fields", "message"),
    [
        ("one text", {}, "not one str"),
        ({"title": "Tides"}, {}, "not one dict"),
        (["tides", 3], {}, "document 1: text must be a string, not int"),
        ([{"prose": "tides"}], {}, "no url, title, snippet or text was found in prose"),
        ([{"prose": "tides"}], {"fields": {"text": "verse"}}, "'verse' is not among prose"),
        ([{"title": "Tides", "body": b"high"}], {}, "body: expected text, not bytes"),
        (["a", "b"], {"vectors": np.ones((3, 4))}, "3 rows for 2 documents"),
        (["a", "b"], {"vectors": [[1, 2], [1, np.nan]]}, "row 1 holds a value that is not a finite"),
        (["a", "b"], {"vectors": [[1, 2], [1]]}, r"the shape \(documents, dimensions\)"),
        ([{"text": "a", "vector": [1.5]}, "b"], {}, "document 1 has none"),
        (["tides"], {"clusters": 3}, "clusters"),
        (["tides"], {"k": 0}, "greater than or equal to 1"),
    ],
)
def test_bad_input_is_named(items, fields, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cluster(items, **fields)


def test_the_model_comes_from_the_argument_or_else_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("WEBCLUSTER_MODEL", str(tmp_path / "from-environment"))
    monkeypatch.setenv("WEBCLUSTER_API_KEYS", "not a pair")
    with pytest.raises(ModelUnavailable, match="from-environment"):
        webcluster.cluster(DOCUMENTS, features="semantic")
    with pytest.raises(ModelUnavailable, match="from-argument"):
        webcluster.cluster(DOCUMENTS, features="semantic", model=tmp_path / "from-argument")


def test_lexical_features_never_touch_the_model_or_the_hub():
    code = (
        "import sys, webcluster; webcluster.cluster(['tide tables', 'tide times'], features='lexical');"
        "print({'huggingface_hub', 'tokenizers', 'onnxruntime', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_data_frame_comes_back_with_its_index_and_columns():
    frame = pd.DataFrame({"Review": [d.text for d in DOCUMENTS], "label": LABELS}, index=[7] * 24)
    frame["title"] = pd.array([pd.NA, *(d.title for d in DOCUMENTS[1:])], "string")
    result = cluster(frame, fields={"text": "Review"})
    table = result.to_frame()
    pd.testing.assert_frame_equal(table[frame.columns], frame)
    assert (
        blocks_of(table["cluster"].to_numpy()) == blocks_of(table["label_2"].to_numpy()) == blocks_of(LABELS)
    )
    np.testing.assert_array_equal(table[["x", "y"]], result.coordinates)
    assert result.to_records()[0]["title"] == ""


SIDES = np.arange(24) // 12
VECTORS = np.eye(8)[SIDES] + np.random.default_rng(0).normal(0, 0.05, (24, 8))
CODES = [f"item {n:03}" for n in range(24)]


@pytest.mark.parametrize(
    "given",
    [
        {"vectors": VECTORS},
        {"texts_or_documents": VECTORS},
        {"texts_or_documents": CODES, "vectors": pd.Series(list(VECTORS))},
        {
            "texts_or_documents": [
                {"text": code, "vector": row} for code, row in zip(CODES, VECTORS, strict=True)
            ]
        },
        {"texts_or_documents": pd.DataFrame({"text": CODES, "e": list(VECTORS)}), "fields": {"vector": "e"}},
    ],
)
def test_the_callers_vectors_decide_and_need_no_model(given, tmp_path):
    result = webcluster.cluster(**given, k=2, model=tmp_path / "absent")
    assert blocks_of(result.groups) == blocks_of(SIDES)
    loaded = webcluster.Result.from_json(result.to_json())
    assert loaded.assign(vectors=VECTORS[[20]] * 1.01).groups.tolist() == [result.groups[20]]


def test_a_saved_result_loads_back_and_is_updated_with_its_labels(tmp_path):
    first = webcluster.cluster(planted_documents(each=12), features="lexical", k=3)
    first.clusters[0].label = "<My own>"
    loaded = webcluster.Result.from_json(first.to_json())
    assert (loaded.to_json(), loaded.to_records()) == (first.to_json(), first.to_records())
    assert (loaded.features.sparse != first.features.sparse).nnz == 0

    result = loaded.update(planted_documents(("car", "cat", "game", "bread"), each=12)[1:])
    assert result.groups[:35].tolist() == first.groups[1:].tolist()
    assert result.new_documents == list(range(35, 47))
    assert ([gone.id for gone in result.removed], result.change.added) == (["car-0-0"], 12)
    assert {cluster.id for cluster in result.change.new_clusters} >= set(result.groups[35:].tolist())
    assert "<My own> (1" in repr(result)
    assert "&lt;My own&gt;" in result._repr_html_()
    result.export(tmp_path / "report.HTML")
    assert "12 new documents" in (tmp_path / "report.HTML").read_text(encoding="utf-8")


def test_an_empty_list_gives_an_empty_result():
    result = webcluster.Result.from_json(cluster([]).to_json())
    assert (result.clusters, result.coordinates.shape, len(result.to_frame())) == ([], (0, 2), 0)


def test_naming_asks_the_language_model(web, monkeypatch):
    with pytest.raises(EngineError, match="WEBCLUSTER_NAMING_URL"):
        cluster(DOCUMENTS, naming="model")
    monkeypatch.setenv("WEBCLUSTER_NAMING_URL", web.url("/v1"))
    monkeypatch.setenv("WEBCLUSTER_NAMING_MODEL", "any")
    result = cluster(DOCUMENTS, naming="model")  # the endpoint answers 404
    assert result.clusters[0].label in {c.label for c in cluster(DOCUMENTS).clusters}
    assert web.asked("/v1/chat/completions")
    assert "404" in result.notes[-1]


def test_assign_and_update_read_the_columns_that_were_mapped():
    frame = pd.DataFrame({"title": "Review", 0: [document.text for document in DOCUMENTS]})
    result = webcluster.Result.from_json(cluster(frame, fields={"text": 0}).to_json())
    assert result.update(frame).new_documents == []
    assert result.assign(frame[:1]).to_records()[0]["snippet"].startswith(DOCUMENTS[0].text[:20])
    assert result.assign([DOCUMENTS[0].text]).groups[0] == result.groups[0]


def test_a_columns_index_is_kept():
    texts = pd.Series([document.text for document in DOCUMENTS]).iloc[::-1]
    assert cluster(texts).to_frame()["text"].equals(texts)


def test_an_export_has_a_frames_own_columns(tmp_path):
    frame = pd.DataFrame(planted_documents(each=3)).set_index("id")
    frame = frame.assign(stars=4, url="https://ann:secret@a.test/", embedding=list(np.ones((len(frame), 2))))
    frame = frame.assign(checksum=b"\xff", picture=[{"bytes": b"\x89"}] * len(frame))
    cluster(frame).export(tmp_path / "all.csv")
    table = pd.read_csv(tmp_path / "all.csv")
    assert list(table.columns[:6]) == ["id", "title", "snippet", "stars", "url", "cluster"]
    assert (set(table.stars), set(table.url)) == ({4}, {"https://a.test/"})


@pytest.mark.parametrize("document", [None, "a photograph"])
def test_an_update_knows_documents_that_differ_only_in_their_vectors(document):
    first = webcluster.cluster([document] * 24, vectors=VECTORS, k=2)
    today = first.update([document] * 23, vectors=VECTORS[:0:-1])
    assert today.groups.tolist() == first.groups[:0:-1].tolist()
    assert [gone.parent_index for gone in today.removed] == [0]


def test_a_second_assignment_sees_the_whole_tree():
    whole = cluster(DOCUMENTS)
    part = whole.assign(DOCUMENTS[:1])
    assert part.assign(DOCUMENTS[-1:]).groups[0] == whole.groups[-1] != part.groups[0]
    with pytest.raises(ValueError, match="part of the tree"):
        webcluster.Result.from_json(part.to_json()).assign(DOCUMENTS[-1:])
