"""Search engines' replies, in the shapes that their documentation gives."""

import pytest

from webcluster.inputs.entries import Entry, InputError
from webcluster.search.replies import read_reply

URL = "https://example.org/a"
HIT = {"url": URL, "title": "Tides", "content": "The moon pulls the sea."}
ELASTICSEARCH = {"took": 1, "hits": {"hits": [{"_index": "x", "_id": "p1", "_source": HIT | {"id": 9}}]}}
MEILISEARCH = {"hits": [HIT | {"page_id": "p1", "_formatted": {"title": "<em>Tides</em>"}}], "query": "sea"}
SOLR_DOCS = {"numFound": 1, "docs": [{"id": "p1", **{key: [value] for key, value in HIT.items()}}]}


def read_results(reply, fields=None):
    return read_reply(reply, fields).entries


@pytest.mark.parametrize(
    "reply",
    [
        ELASTICSEARCH,
        {"responses": [ELASTICSEARCH, {"hits": {"hits": []}}]},
        {"hits": {"hits": [{"_id": "p1", "fields": {key: [value] for key, value in HIT.items()}}]}},
        {"hits": {"hits": [{"_id": "p1", "_source": {"page": HIT, "author": {"url": "https://b.example"}}}]}},
        {"response": SOLR_DOCS},
        {"response": {"docs": [{"id": "p1", "url_s": URL, "title_t": "Tides",
                                "content_txt_en": HIT["content"]}]}},
        {"response": {"docs": [{"id": "p1", "url": URL, "title": "Tides"}]},
         "highlighting": {"p1": {"content": [HIT["content"]]}}},
        {"grouped": {"site": {"groups": [{"groupValue": "a", "doclist": SOLR_DOCS}]}}},
        MEILISEARCH,
        {"results": [MEILISEARCH | {"indexUid": "pages"}]},
        [{"id": "p1", "link": {"href": URL}, "name": {"en": "Tides"}, "description": HIT["content"]}],
    ],
)  # fmt: skip
def test_the_same_hit(reply):
    assert read_results(reply) == [Entry(id="p1", url=URL, title="Tides", snippet=HIT["content"])]


def test_searxng_with_one_failing_engine():
    hit = HIT | {"engine": "a", "parsed_url": ["https", "example.org"], "thumbnail": "https://b.example/i"}
    reply = {
        "query": "sea",
        "number_of_results": 0,
        "results": [hit],
        "unresponsive_engines": [["b", "timeout"]],
    }
    assert read_results(reply) == [Entry(url=URL, title="Tides", snippet=HIT["content"])]


def test_every_part_of_the_text_is_kept():
    (entry,) = read_results(
        [{"content": ["b", "c"], "description": "a", "body": "d", "name": "n", "title": "t"}]
    )
    assert (entry.title, entry.snippet, entry.text) == ("t", "a\nb\nc", "d")


@pytest.mark.parametrize("prefix", ["", "_source."])
def test_fields_name_paths_and_leave_the_rest_to_the_usual_names(prefix):
    source = {
        "sku": 5,
        "a.b": "Flat",
        "parts": [{"words": "one"}, {"words": "two"}],
        "url": URL,
        "title": "No",
    }
    fields = {"id": f"{prefix}sku", "title": f"{prefix}a.b", "text": f"{prefix}parts.words"}
    reply = {"hits": {"hits": [{"_id": "p1", "_source": source}]}}
    assert read_results(reply, fields) == [Entry(id=5, url=URL, title="Flat", text="one\ntwo")]


def test_an_empty_hit_keeps_its_place():
    assert [entry.problem for entry in read_results([HIT, None, HIT])] == [
        None,
        "hit 2: no URL and no text",
        None,
    ]


@pytest.mark.parametrize(
    "reply",
    [
        {"timed_out": False, "hits": {"total": {"value": 0}, "hits": []}},
        {"response": {"numFound": 0, "docs": []}},
        {"hits": [], "estimatedTotalHits": 0},
        {"results": [], "unresponsive_engines": []},
    ],
)
def test_no_hits(reply):
    assert read_results(reply, {"title": "heading"}) == []


@pytest.mark.parametrize(
    ("reply", "fields", "message"),
    [
        (
            {"error": {"root_cause": [{"reason": "no such index"}]}, "status": 404},
            None,
            "results: .*no such index",
        ),
        ({"error": {"msg": "undefined field x", "code": 400}}, None, "undefined field x"),
        ({"message": "Index `x` not found.", "code": "index_not_found"}, None, "Index `x` not found"),
        ({"results": [], "unresponsive_engines": [["a", "CAPTCHA"]]}, None, "engines failed: a: CAPTCHA"),
        ({"timed_out": True, "hits": {"hits": []}}, None, "timed out"),
        ({"responses": [ELASTICSEARCH, {"error": "closed"}]}, None, "closed"),
        ({"things": [7]}, None, "results: no list of hits"),
        ([{"heading": "x", "prose": "y"}], None, "fields: .*the hits have: heading, prose"),
        ([HIT], {"title": "titel"}, 'fields.title: no hit has "titel"; the hits have: url, title'),
    ],
)
def test_a_refusal_names_the_field_and_the_cause(reply, fields, message):
    with pytest.raises(InputError, match=message):
        read_results(reply, fields)
