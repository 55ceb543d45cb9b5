"""Searching, against loopback servers that answer as each engine's documentation says."""

import gzip
import json
import socket
from base64 import b64encode
from urllib.parse import parse_qs

import pytest

from tests.support.service import start_service
from tests.support.web import Web, hang, reply
from webcluster import Client
from webcluster.backends import Backend
from webcluster.client import JobFailed
from webcluster_worker.search import SearchError, search_backend
from webcluster_worker.search.connection import MAX_REPLY_BYTES

PATHS = {
    "elasticsearch": "/pages/_search",
    "solr": "/pages/select",
    "meilisearch": "/indexes/pages/search",
    "searxng": "/search",
}
HITS = [{"id": f"p{n}", "url": f"https://example.org/{n}", "title": f"Page {n}"} for n in range(600)]


def sent(request):
    if request.headers["Content-Type"] == "application/json":
        return json.loads(request.body)
    return {
        key: values[0] if len(values) == 1 else values
        for key, values in parse_qs(request.body.decode()).items()
    }


def engine(kind, hits=HITS):
    def route(request):
        asked = sent(request)
        if kind == "elasticsearch":
            page = [
                {"_index": "pages", "_id": h["id"], "_source": h}
                for h in hits[asked["from"] :][: asked["size"]]
            ]
            answer = {
                "timed_out": False,
                "hits": {"total": {"value": len(hits), "relation": "eq"}, "hits": page},
            }
        elif kind == "solr":
            answer = {
                "response": {"numFound": len(hits), "docs": hits[int(asked["start"]) :][: int(asked["rows"])]}
            }
        elif kind == "meilisearch":
            answer = {"hits": hits[asked["offset"] :][: asked["limit"]], "estimatedTotalHits": 3}
        else:  # its pages overlap, and one of its engines is always down
            start = 20 * (int(asked["pageno"]) - 1)
            page = [hit | {"score": start} for hit in hits[start : start + 25]]
            answer = {"results": page, "number_of_results": 0, "unresponsive_engines": [["slow", "timeout"]]}
        request.reply(json.dumps(answer), "application/json")

    return route


def backend_on(web, kind, route=None, **settings):
    web.add(PATHS[kind], route or engine(kind))
    return Backend(kind=kind, url=web.url(), index=None if kind == "searxng" else "pages", **settings)


def answers(body, status=200):
    return reply(json.dumps(body), "application/json", status)


@pytest.mark.parametrize("kind", PATHS)
@pytest.mark.parametrize(("size", "expected"), [(1, 1), (260, 260), (10_000, 600)])
def test_pages_up_to_size_in_the_engines_order(web, kind, size, expected):
    entries = search_backend(backend_on(web, kind), "page", size).entries
    assert [{"id": e.id, "url": e.url, "title": e.title} for e in entries] == HITS[:expected]


def test_an_engine_that_repeats_its_last_page_is_left_alone(web):
    assert (
        len(search_backend(backend_on(web, "searxng", answers({"results": HITS[:5]})), "x", 100).entries) == 5
    )
    assert len(web.requests) == 2


@pytest.mark.parametrize(
    ("kind", "template", "query", "key", "expected"),
    [
        ("elasticsearch", {"query": {"match": {"a": "{query}"}}}, '"}} {query}\\', "query",
         {"match": {"a": '"}} {query}\\'}}),
        ("elasticsearch", {"query": {"query_string": {"query": "a:({query})"}}}, ") OR b:* >1", "query",
         {"query_string": {"query": r"a:(\) or b\:\*  1)"}}),
        ("solr", {}, "{!lucene}*:* NOT ${a}&rows=9", "q", r"\{\!lucene\}\*\:\* not $\{a\}\&rows\=9"),
        ("solr", {"fq": ["a:1", "b:2"]}, "x", "fq", ["a:1", "b:2"]),
        ("solr", {"hl": True}, "x", "hl", "true"),
        ("meilisearch", {"filter": "a = 1"}, '"big cat" -car x-ray', "q", "big cat car x-ray"),
        ("searxng", {"q": "site:a.org {query}"}, "!!g :fr <3 !wp a!b", "q", "site:a.org g fr 3 wp a!b"),
    ],
)  # fmt: skip
def test_the_query_stays_text(web, kind, template, query, key, expected):
    search_backend(backend_on(web, kind, template=template), query, 1)
    assert sent(web.requests[0])[key] == expected


@pytest.mark.parametrize(
    ("kind", "credentials", "header"),
    [
        ("elasticsearch", {"api_key": "k"}, "ApiKey k"),
        ("meilisearch", {"api_key": "k"}, "Bearer k"),
        ("solr", {"username": "ann", "password": "pä"}, "Basic " + b64encode("ann:pä".encode()).decode()),
        ("searxng", {}, None),
    ],
)
def test_credentials_come_from_the_file_alone(web, tmp_path, monkeypatch, kind, credentials, header):
    (tmp_path / "netrc").write_text("default login eve password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with Web() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url())
        monkeypatch.setenv("no_proxy", "")
        search_backend(backend_on(web, kind, **credentials), "x", 1)
    assert (web.requests[0].headers["Authorization"], proxy.requests) == (header, [])


@pytest.mark.parametrize(("configured", "found"), [({}, 1), ({"qf": "summary"}, 0), ({"df": "all"}, 0)])
def test_solr_is_told_the_fields_unless_it_has_its_own(web, configured, found):
    def route(request):
        asked = sent(request)
        matches = asked["q"] == "*:*" or asked.get("qf") == "title_t body"
        documents = [{"id": "a", "title_t": "Tides", "body": "The sea", "year": 2020}] if matches else []
        header = {"params": {"df": "_text_"} | configured}
        answers({"responseHeader": header, "response": {"numFound": len(documents), "docs": documents}})(
            request
        )

    assert len(search_backend(backend_on(web, "solr", route), "sea", 10).entries) == found


def test_a_mapped_field_that_no_hit_has_gives_a_note(web):
    listing = search_backend(backend_on(web, "solr", fields={"text": "teaser"}), "page", 2)
    assert [entry.title for entry in listing.entries] == ["Page 0", "Page 1"]
    assert listing.notes == ['No hit has "teaser", the backend\'s text.']


def test_a_redirect_is_not_followed(web):
    backend = backend_on(web, "solr", reply(status=307, Location=web.url("/elsewhere")), api_key="k3y")
    with pytest.raises(SearchError, match="307: redirects are not followed"):
        search_backend(backend, "x", 1)
    assert len(web.requests) == 1


@pytest.mark.parametrize(
    ("kind", "route", "message"),
    [
        ("searxng", reply("Forbidden", status=403), r"`json` is added to `search\.formats`"),
        ("searxng", reply("Too Many Requests", status=429), "limiter"),
        (
            "searxng",
            answers({"results": [], "unresponsive_engines": [["a", "CAPTCHA"]]}),
            "failed: a: CAPTCHA",
        ),
        ("searxng", reply("<html>Log in</html>"), "did not answer with searxng's JSON"),
        ("solr", reply("<html>Not Found</html>", status=404), "check its url and index"),
        ("solr", answers({"error": {"msg": "undefined field x", "code": 400}}, 400), "undefined field x"),
        ("solr", answers({"response": {"docs": [{"heading": "x"}]}}), "the hits have: heading"),
        ("elasticsearch", answers({"error": {"reason": "unknown user"}}, 401), "credentials"),
        (
            "elasticsearch",
            answers({"_shards": {"failed": 2}, "hits": {"hits": HITS[:1]}}),
            "2 of the index's",
        ),
        (
            "meilisearch",
            lambda request: request.connection.shutdown(socket.SHUT_RDWR),
            "could not be reached",
        ),
    ],
)
def test_a_failure_names_its_cause(web, kind, route, message):
    with pytest.raises(SearchError, match=message) as raised:
        search_backend(backend_on(web, kind, route), "x", 10)
    assert "127.0.0.1" not in str(raised.value)


def test_an_engines_message_loses_its_secrets_and_addresses(web):
    def route(request):
        said = f"ann/hunter2 ({request.headers['Authorization']}) on http://node1/solr, db.lan:8983, 10.1.2.3"
        answers({"error": {"msg": said}}, 500)(request)

    with pytest.raises(SearchError) as raised:
        search_backend(backend_on(web, "solr", route, username="ann", password="hunter2"), "x", 1)
    assert str(raised.value) == "the search backend answered 500: …/… (Basic …) on … …, …"


def dripping(start):
    def route(request):
        request.wfile.write(start)
        while True:
            request.pause(0.02)
            request.wfile.write(b" ")

    return route


@pytest.mark.parametrize(
    "route", [hang, dripping(b"HTTP/1.1 200 OK\r\nA: "), dripping(b"HTTP/1.1 200 OK\r\n\r\n")]
)
def test_the_timeout_covers_the_whole_search(web, route):
    with pytest.raises(SearchError, match=r"took over 0\.2 s"):
        search_backend(backend_on(web, "solr", route, timeout=0.2), "x", 1)


def test_a_reply_is_bounded_after_unpacking(web):
    route = reply(gzip.compress(bytes(MAX_REPLY_BYTES + 1), 1), Content_Encoding="gzip")
    with pytest.raises(SearchError, match="over 64 MB"):
        search_backend(backend_on(web, "solr", route), "x", 1)


def test_a_private_authority_is_trusted_only_when_named():
    with Web(tls=True) as web:
        assert len(search_backend(backend_on(web, "solr", ca_bundle=web.ca_file), "x", 1).entries) == 1
        with pytest.raises(SearchError, match="ca_bundle"):
            search_backend(backend_on(web, "solr"), "x", 1)


def test_a_keyword_becomes_clusters(web, tmp_path):
    texts = ["sedan engine dealer", "forest prey hunter"] * 4
    web.add("/pages/select", engine("solr", [{"id": n, "content": f"{t} n{n}"} for n, t in enumerate(texts)]))
    web.add("/search", reply(status=403))
    backends = tmp_path / "backends.toml"
    backends.write_text(
        f'[wiki]\nkind = "solr"\nurl = "{web.url()}"\nindex = "pages"\n'
        f'[web]\nkind = "searxng"\nurl = "{web.url()}"\n'
    )
    with start_service(tmp_path, backends=backends) as service, Client(service.url) as client:
        job = client.cluster(query="jaguar", search={"backend": "wiki"}, k=2, features="lexical")
        assert sorted(sorted(cluster.documents) for cluster in job.clusters) == [[0, 2, 4, 6], [1, 3, 5, 7]]
        with pytest.raises(JobFailed, match=r"search\.formats"):
            client.cluster(query="jaguar", search={"backend": "web"})
