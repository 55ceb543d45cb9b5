"""Search engines' replies, in the shapes that their documentation gives."""

import json

import pytest

from webcluster.inputs.entries import Entry, InputError
from webcluster.inputs.files import read_listing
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


TEXT = HIT["content"]
WEB_HIT = {"link": URL, "title": "Tides", "snippet": TEXT}
PANEL = {"title": "Sea", "description": "Salt water", "link": "https://b.example/"}
ALGOLIA = {"hits": [HIT | {"objectID": "p1"}], "nbPages": 1, "query": "sea"}
TYPESENSE = {"found": 1, "request_params": {"q": "sea"}}
VESPA_HIT = {"id": "id:a:b::1", "fields": HIT | {"content": "The moon pulls the <hi>sea</hi>."}}
REPLIES = [
    ("google", {"kind": "customsearch#search", "queries": {"request": [{"searchTerms": "sea"}]},
                "promotions": [PANEL], "items": [WEB_HIT]}),
    ("bing", {"_type": "SearchResponse", "queryContext": {"originalQuery": "sea"}, "news": {"value": [PANEL]},
              "webPages": {"value": [{"name": "Tides", "url": URL, "snippet": TEXT}]}}),
    ("brave", {"query": {"original": "sea"}, "videos": {"results": [PANEL]},
               "web": {"results": [{"title": "Tides", "url": URL, "description": TEXT}]}}),
    ("serpapi", {"search_metadata": {"status": "Success"}, "search_parameters": {"q": "sea"},
                 "shopping_results": [PANEL], "organic_results": [WEB_HIT]}),
    ("algolia", ALGOLIA),
    ("algolia", {"results": [ALGOLIA, ALGOLIA | {"hits": []}]}),
    ("typesense", TYPESENSE | {"hits": [{"document": HIT, "highlight": {"title": {"snippet": "x"}}}]}),
    ("typesense", {"results": [TYPESENSE | {"grouped_hits": [{"hits": [{"document": HIT}]}]}]}),
    ("vespa", {"root": {"fields": {"totalCount": 1}, "children": [{"children": [VESPA_HIT]}]}}),
    ("meilisearch", {"query": "sea", "hits": [{"url": URL, "_formatted": HIT}]}),
    ("solr", {"responseHeader": {"params": {"q": "{!edismax}+title:(sea^2) -lake year:[1 TO *]"}},
              "response": {"docs": [{"sku": 7, "url": URL, "title": "Tides"}]},
              "highlighting": {"8": {"content": ["No"]}, "7": {"content": [TEXT]}}}),
]  # fmt: skip


@pytest.mark.parametrize(("engine", "reply"), REPLIES)
def test_each_engines_hits_and_query_whether_posted_or_saved(engine, reply):
    for listing in (read_reply(reply), read_listing(json.dumps(reply).encode())):
        assert [(entry.url, entry.title, entry.snippet) for entry in listing.entries] == [
            (URL, "Tides", TEXT)
        ]
        assert (listing.format, listing.fetch, listing.notes) == (engine, "missing", [])
        assert listing.query == (None if engine == "vespa" else "sea")


@pytest.mark.parametrize(
    "reply",
    [
        {"kind": "customsearch#search", "context": {"title": "My engine"}},
        {"_type": "SearchResponse", "queryContext": {"originalQuery": "x"}},
        {"search_metadata": {"status": "Success"}, "error": "No results for this query."},
        {"root": {"fields": {"totalCount": 0}, "coverage": {"full": True}}},
        {"responseHeader": {"params": {"q": "*:*"}}, "response": {"docs": []}},
    ],
)
def test_engines_that_leave_the_list_out_when_nothing_matches(reply):
    assert read_results(reply) == []


@pytest.mark.parametrize(
    "reply",
    [
        ELASTICSEARCH | {"timed_out": True},
        ELASTICSEARCH | {"_shards": {"total": 3, "successful": 2, "skipped": 0, "failed": 0}},
        ELASTICSEARCH | {"_clusters": {"total": 2, "successful": 1, "skipped": 1}},
        {"responses": [{"hits": {"hits": []}, "timed_out": True}, ELASTICSEARCH]},
        {"responseHeader": {"partialResults": "omitted"}, "response": SOLR_DOCS},
        TYPESENSE | {"hits": [{"document": HIT}], "search_cutoff": True},
        {"root": {"coverage": {"full": False}, "children": [VESPA_HIT]}},
    ],
)
def test_a_partial_reply_gets_a_note(reply):
    listing = read_reply(reply)
    assert len(listing.entries) == 1
    assert "reply is partial" in listing.notes[0]


def test_a_highlight_is_a_snippet_unless_it_is_of_the_title():
    hit = {"_id": "a", "_source": {"title": "Tides", "url": URL}, "highlight": {"title": ["<em>Tides</em>"]}}
    assert read_results([hit])[0].snippet == ""
    assert read_results([hit | {"highlight": {"prose": ["<em>sea</em>"]}}])[0].snippet == "<em>sea</em>"


def test_shards_that_were_skipped_as_irrelevant_are_no_loss():
    shards = {"total": 3, "successful": 3, "skipped": 2, "failed": 0}
    assert read_reply(ELASTICSEARCH | {"_shards": shards}).notes == []


@pytest.mark.parametrize("empty", ["", None, []])
def test_a_mapped_field_may_be_empty_in_every_hit(empty):
    assert read_results([HIT | {"teaser": empty}], {"text": "teaser"})[0].title == "Tides"


@pytest.mark.parametrize(
    ("stored", "path"),
    [
        ({"embedding": [1, 0.5]}, "embedding"),
        ({"vector": {"type": "tensor(x[2])", "values": [1, 0.5]}}, "vector"),
        ({"_vectors": {"default": {"embeddings": [[2, 0], [0, 1]], "regenerate": True}}}, "_vectors.default"),
    ],
)
def test_a_stored_embedding_is_used_only_when_mapped(stored, path):
    reply = {"hits": [HIT | stored]}
    assert read_results(reply, {"vector": path})[0].vector == [1, 0.5]
    assert read_results(reply)[0].vector is None
