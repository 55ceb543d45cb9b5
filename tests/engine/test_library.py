"""webcluster.cluster, as a user calls it."""

import subprocess
import sys

import pytest

import webcluster
from tests.support.planted import blocks_of, planted
from webcluster.engine.types import Document, ModelUnavailable

DOCUMENTS, LABELS = planted()


def cluster(items, **fields):
    return webcluster.cluster(items, query="jaguar", features="lexical", **fields)


def test_the_default_needs_nothing_but_texts():
    result = webcluster.cluster(f"{document.title}. {document.text}" for document in DOCUMENTS)
    assert (result.features.kind, blocks_of(result.groups)) == ("semantic", blocks_of(LABELS))


@pytest.mark.parametrize(
    "form",
    [
        lambda d: {"id": 7, "title": d.title, "text": d.text, "rank": 1.5},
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
        ([{"body": "tides"}], {}, "document 0 has none of url, title"),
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
        "print({'huggingface_hub', 'tokenizers', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
