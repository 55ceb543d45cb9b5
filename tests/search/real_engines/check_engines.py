"""The backends against real OpenSearch and Meilisearch. Started by run.sh; a plain pytest passes it by."""

import json
import os
import runpy
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests
from bs4 import BeautifulSoup

from tests.support.processes import free_port
from tests.support.samples import EXAMPLE
from tests.support.service import start_service
from webcluster import Client
from webcluster.backends import Backend
from webcluster.inputs.entries import InputError
from webcluster.search.replies import read_reply
from webcluster_worker.search import SearchError, search_backend

ENGINES = Path(os.environ["ENGINES_DIR"])
MASTER_KEY = "a-master-key-for-this-test-only"
TOPICS = {
    "Jaguar cars": "The jaguar sedan has a quiet engine, and the dealer offers a test drive of the car",
    "Jaguar in the wild": "The jaguar is a big cat that hunts deer and caiman in the rain forest",
}
PAGES = [
    {"id": f"p{n}", "url": f"https://site{n}.example/", "title": title, "content": f"{text} (note {n})"}
    for n, (title, text) in enumerate(list(TOPICS.items()) * 600)
] + [{"id": "secret", "url": "https://staff.example/", "title": "Salaries", "content": "Payroll figures"}]
SYNTAX = [
    "*",
    "*:*",
    '"',
    "\\",
    "(",
    "/.*/",
    "pay*",
    "payrll~9",
    "-zebra",
    "NOT zebra",
    '"}},"size":1}',
    "<z",
]


def hits_of(backend, query, size):
    return search_backend(backend, query, size).entries


def read_results(reply):
    return read_reply(reply).entries


def wait_until(condition, what, seconds=240):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if condition():
                return
        time.sleep(0.2)
    pytest.fail(f"waited {seconds} s for {what}")


@contextmanager
def running(command, url, **arguments):
    """Yields a session once the server answers. Its output is shown if the test fails."""
    with subprocess.Popen(command, **arguments) as process, requests.Session() as http:
        http.trust_env = False
        try:
            wait_until(lambda: process.poll() is not None or http.get(url).ok, f"{command[0]} to start")
            assert process.poll() is None, f"{command[0]} exited"
            yield http
        finally:
            process.kill()


@pytest.fixture(scope="module")
def opensearch():
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    settings = {
        "network.host": "127.0.0.1",
        "http.port": port,
        "transport.port": free_port(),
        "discovery.type": "single-node",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    with tempfile.TemporaryDirectory() as folder:
        # A copy, since it writes to its own folder and refuses to run as root.
        home = Path(shutil.copytree(ENGINES / "libexec/opensearch", Path(folder, "opensearch")))
        java = Path(shutil.copytree(ENGINES / "lib/jvm", Path(folder, "jvm"), ignore_dangling_symlinks=True))
        (home / "plugins").mkdir(exist_ok=True)
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            subprocess.run(["chown", "-R", user, folder], check=True)
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(java),
            "OPENSEARCH_TMPDIR": folder,
            "OPENSEARCH_JAVA_OPTS": "-Xms384m -Xmx384m -XX:TieredStopAtLevel=1",
        }
        command = [home / "bin/opensearch", *(f"-E{name}={value}" for name, value in settings.items())]
        with running(command, url, env=environment, user=user, cwd=folder) as http:
            lines = [json.dumps(line) for page in PAGES for line in ({"index": {"_id": page["id"]}}, page)]
            bulk = {"data": "\n".join(lines) + "\n", "headers": {"Content-Type": "application/x-ndjson"}}
            assert not http.post(f"{url}/pages/_bulk?refresh=true", **bulk).json()["errors"]
            yield {"kind": "opensearch", "url": url, "index": "pages"}, http


@pytest.fixture(scope="module")
def meilisearch(tmp_path_factory):
    with start_meilisearch(tmp_path_factory.mktemp("meilisearch"), PAGES) as started:
        yield started


@contextmanager
def start_meilisearch(folder, pages):
    address = f"127.0.0.1:{free_port()}"
    url = f"http://{address}"
    command = [
        ENGINES / "bin/meilisearch",
        "--no-analytics",
        "--http-addr",
        address,
        "--master-key",
        MASTER_KEY,
    ]
    with running(command, f"{url}/health", cwd=folder) as http:
        http.headers["Authorization"] = f"Bearer {MASTER_KEY}"
        task = http.post(f"{url}/indexes/pages/documents", json=pages).json()["taskUid"]
        wait_until(lambda: http.get(f"{url}/tasks/{task}").json()["status"] == "succeeded", "indexing")
        yield {"kind": "meilisearch", "url": url, "index": "pages", "api_key": MASTER_KEY}, http


@pytest.fixture(params=["opensearch", "meilisearch"])
def settings(request):
    return request.getfixturevalue(request.param)[0]


@pytest.mark.parametrize("size", [1, 250, 620])
def test_pages_up_to_size_with_each_hits_own_id(settings, size):
    entries = hits_of(Backend(**settings), "jaguar", size)
    by_id = {page["id"]: page for page in PAGES}
    assert len({entry.id for entry in entries}) == len(entries) == size
    assert all(
        by_id[e.id] == {"id": e.id, "url": e.url, "title": e.title, "content": e.snippet} for e in entries
    )


def test_stops_at_the_last_hit_or_at_the_engines_own_limit(settings):
    expected = {"opensearch": 1200, "meilisearch": 1000}[settings["kind"]]  # Meilisearch's maxTotalHits
    assert len(hits_of(Backend(**settings), "jaguar", 10_000)) == expected


def test_no_hits(settings):
    assert hits_of(Backend(**settings), "zebra", 100) == []


def test_a_missing_index_is_named_without_the_address(settings):
    with pytest.raises(SearchError, match=r"404.*absent") as raised:
        hits_of(Backend(**settings | {"index": "absent"}), "jaguar", 10)
    assert "127.0.0.1" not in str(raised.value)


def test_a_wrong_key_is_not_repeated(meilisearch):
    with pytest.raises(SearchError, match="credentials") as raised:
        hits_of(Backend(**meilisearch[0] | {"api_key": "wrong-key"}), "jaguar", 10)
    assert "wrong-key" not in str(raised.value)


@pytest.mark.parametrize("clause", ["multi_match", "query_string", "simple_query_string"])
def test_syntax_in_a_query_finds_nothing_more_in_opensearch(opensearch, clause):
    backend = Backend(**opensearch[0], template={"query": {clause: {"query": "{query}"}}})
    assert [entry.id for entry in hits_of(backend, "payroll", 10)] == ["secret"]
    for query in [*SYNTAX, "id:secret^"]:
        assert "secret" not in [entry.id for entry in hits_of(backend, query, 2000)], query


@pytest.mark.parametrize("query", ["*", '"', "-", '""'])
def test_a_query_without_words_does_not_list_meilisearchs_whole_index(meilisearch, query):
    assert hits_of(Backend(**meilisearch[0]), query, 10) == []


def test_opensearchs_replies_are_read_as_they_came(opensearch):
    settings, http = opensearch
    url, query = f"{settings['url']}/pages/_search", {"query": {"match": {"content": "payroll"}}}
    without_source = {"_source": False, "fields": ["title", "url"], "highlight": {"fields": {"content": {}}}}
    for body, snippet in [(query, "Payroll figures"), (query | without_source, "<em>Payroll</em> figures")]:
        (entry,) = read_results(http.post(url, json=body).json())
        assert (entry.id, entry.url, entry.title) == ("secret", "https://staff.example/", "Salaries")
        assert entry.snippet == snippet
    with pytest.raises(InputError, match="unknown query"):
        read_results(http.post(url, json={"query": {"nonsense": {}}}).json())


def test_meilisearchs_replies_are_read_as_they_came(meilisearch):
    settings, http = meilisearch
    query = {"q": "payroll", "attributesToHighlight": ["*"], "showMatchesPosition": True}
    single = http.post(f"{settings['url']}/indexes/pages/search", json=query)
    several = http.post(f"{settings['url']}/multi-search", json={"queries": [query | {"indexUid": "pages"}]})
    for reply in (single, several):
        assert [(e.id, e.snippet) for e in read_results(reply.json())] == [("secret", "Payroll figures")]
    with pytest.raises(InputError, match="not found"):
        read_results(http.post(f"{settings['url']}/indexes/absent/search", json=query).json())


def test_a_keyword_becomes_clusters(settings, tmp_path):
    backends = tmp_path / "backends.toml"
    backends.write_text("[site]\n" + "".join(f'{name} = "{value}"\n' for name, value in settings.items()))
    with start_service(tmp_path, backends=backends) as service, Client(service.url) as client:
        job = client.cluster(
            query="jaguar", search={"backend": "site", "size": 1000}, k=2, features="lexical"
        )
        titles = [document.title for document in client.documents(job)]
    assert len(titles) == 1000
    assert sorted(sorted({titles[i] for i in c.documents}) for c in job.clusters) == [[t] for t in TOPICS]


def put_documents(opensearch, index, documents, **settings):
    url, http = f"{opensearch[0]['url']}/{index}", opensearch[1]
    http.put(url, json={"settings": settings}, params={"wait_for_active_shards": 0}).raise_for_status()
    for number, document in enumerate(documents):
        http.put(f"{url}/_doc/{number}", json=document, params={"refresh": "true"}).raise_for_status()
    return opensearch[0] | {"index": index}


def test_an_index_with_hundreds_of_fields_is_searched(opensearch):
    padding = {f"attribute_{n}": "plain" for n in range(300)}
    settings = put_documents(opensearch, "wide", [PAGES[0] | padding, PAGES[-1] | padding])
    assert [hit.title for hit in hits_of(Backend(**settings), "quiet jaguar sedan for a drive", 10)] == [
        "Jaguar cars"
    ]


def test_an_unassigned_shard_makes_a_reply_partial(opensearch):
    put_documents(opensearch, "homeless", [], **{"index.routing.allocation.require._name": "no-such-node"})
    settings = opensearch[0] | {"index": "pages,homeless"}
    with pytest.raises(SearchError, match="1 of the index's shards did not answer"):
        hits_of(Backend(**settings), "jaguar", 10)
    listing = read_reply(opensearch[1].get(f"{settings['url']}/{settings['index']}/_search").json())
    assert len(listing.entries) == 10
    assert "partial" in listing.notes[0]


def test_a_stored_embedding_is_the_hits_vector(opensearch):
    settings = put_documents(opensearch, "embedded", [PAGES[0] | {"embedding": [0.5, 0.25]}])
    (hit,) = hits_of(Backend(**settings, fields={"vector": "embedding"}), "jaguar", 10)
    assert hit.vector == [0.5, 0.25]


def test_meilisearchs_crops_stand_in_for_fields_that_are_not_returned(meilisearch):
    settings, http = meilisearch
    query = {"q": "payroll", "attributesToRetrieve": ["id"], "attributesToCrop": ["title", "content"]}
    listing = read_reply(http.post(f"{settings['url']}/indexes/pages/search", json=query).json())
    assert [(e.title, e.snippet) for e in listing.entries] == [("Salaries", "Payroll figures")]
    assert listing.query == "payroll"


def test_the_example_page_has_topic_facets(tmp_path, monkeypatch):
    pages = [{"id": number, **page} for number, page in enumerate(EXAMPLE["documents"])]
    with start_meilisearch(tmp_path, pages) as (settings, _), start_service(tmp_path) as service:
        for name, value in {
            "MEILI_URL": settings["url"],
            "MEILI_KEY": MASTER_KEY,
            "CLUSTER_URL": service.url,
        }.items():
            monkeypatch.setenv(name, value)
        browser = runpy.run_path(str(Path(__file__).parents[3] / "examples/search_page.py"))[
            "app"
        ].test_client()

        def page(address):
            return BeautifulSoup(browser.get(address).text, "lxml")

        everything = page("/?q=jaguar")
        facets = everything.select("#topics a")
        assert len(facets) >= 3
        for facet in facets:
            narrowed = page(facet["href"])
            assert narrowed.select_one("[aria-current]").text == facet.text
            assert facet.text.endswith(f"({len(narrowed.select('#hits li'))})")
            assert len(narrowed.select("#hits li")) < len(everything.select("#hits li"))
        assert page("/?q=<b>zebra").select("#hits li, b") == []
