"""Crawls through the API, of sites on loopback."""

import gzip
import json
import threading
from collections import Counter

import pytest

from tests.crawl.sites import anchors, article, crawl, paths, publish, requested, sitemap, xml
from tests.support.processes import eventually
from tests.support.web import PROSE, Web, hang, page, reply


def test_links_are_followed_breadth_first_within_the_folder_and_each_once(deployment):
    with Web(hosts=2) as web:
        strays = ["/blog/x", "/guidebook", web.url("/guide/far", 2), "mailto:a@b.test", "logo.png", "data"]
        twins = ["a#top", "a?utm_source=x", "index.html", "/guide/print", "/guide/old", "/guide/away"]
        publish(web, {"/guide/": ["a", "b", *strays, *twins], "/guide/a": ["a/1", "gone"], "/guide/a/1": []})
        web.add("/guide", reply(status=301, Location="/guide/"))
        web.add("/guide/b", article("b", "1", head='<base href="/guide/b/">'))
        web.add("/guide/b/1", article("b1", "../a"))
        web.add("/guide/data", reply("{}", "application/json"))
        web.add("/guide/print", article("print", head='<link rel=canonical href="/guide/b">'))
        web.add("/guide/old", reply(status=301, Location="/guide/a"))
        web.add("/guide/away", reply(status=302, Location="/blog/x"))
        job = crawl(deployment, web.url("/guide"))

        assert paths(deployment, job) == [f"/guide/{name}" for name in ("", "a", "b", "a/1", "gone", "b/1")]
        assert job["skipped"] == [4]
        assert (job["progress"]["total"], job["source"]) == (6, "site")
        assert max(Counter(requested(web)).values()) == 1
        assert {path for path in requested(web) if "/guide/" not in path} == {
            "/guide",
            "/robots.txt",
            "/sitemap.xml",
        }
        assert set(web.connections) == {"127.0.0.1"}


def test_robots_txt_nofollow_and_noindex_are_obeyed(service, web):
    web.add("/robots.txt", reply("User-agent: *\nDisallow: /private", "text/plain"))
    links = ["/private", '<a rel="ugc NOFOLLOW" href="/ad"></a>', "/hidden", "/closed", "/header", "/others"]
    publish(web, {"/": links, "/behind-hidden": []})
    web.add("/hidden", article("h", "/behind-hidden", head="<meta name=ROBOTS content='NOINDEX, follow'>"))
    web.add("/closed", article("c", "/behind-closed", head="<meta name=webcluster content=nofollow>"))
    web.add("/header", reply(article("x", "/behind-header"), X_Robots_Tag="max-snippet: 9, none"))
    web.add("/others", reply(article("o"), X_Robots_Tag="otherbot: nofollow, noindex"))
    job = crawl(service, web.url())

    assert paths(service, job) == ["/", "/closed", "/others", "/behind-hidden"]
    assert not {"/private", "/ad", "/behind-closed", "/behind-header"} & set(requested(web))
    assert "kept out 3 pages" in job["notes"][0]


def test_sitemaps_are_used_where_they_cover_the_folder(service, web):
    publish(
        web, {"/docs/": ["a"], "/docs/a": ["unlisted"], "/docs/orphan": [], "/blog/": ["a"], "/blog/a": []}
    )
    web.add("/robots.txt", reply(f"Sitemap: {web.url('/index.xml')}", "text/plain"))
    web.add("/index.xml", xml(sitemap(web.url("/one.xml.gz"), web.url("/index.xml"), index=True)))
    listed = sitemap(*map(web.url, ["/docs/a", "/docs/orphan", "/blog/"]))
    web.add("/one.xml.gz", reply(gzip.compress(listed.encode()), "application/gzip"))

    job = crawl(service, web.url("/docs/"))
    assert paths(service, job) == ["/docs/", "/docs/a", "/docs/orphan"]
    assert f"1 linked page, such as {web.url('/docs/unlisted')}" in job["notes"][0]
    assert paths(service, crawl(service, web.url("/blog/"))) == ["/blog/", "/blog/a"]


def test_links_are_followed_past_a_sitemap_that_lists_only_the_sections(service, web):
    site = {"/": ["/a", "/b"], "/a": ["/a1", "/a2"], "/b": ["/b1", "/b2"], "/b2": ["/deep"]}
    site |= {path: [] for path in ("/a1", "/a2", "/b1", "/deep")}
    publish(web, site)
    web.add("/sitemap.xml", xml(sitemap(web.url("/a"), web.url("/b"))))
    job = crawl(service, web.url())
    assert sorted(paths(service, job)) == sorted(site)
    assert not any("sitemap" in note for note in job["notes"])


ODD_SITEMAPS = ["blank start", "appended script", "utf-16", "nested", "nested gzip", "commented"]


@pytest.mark.parametrize("kind", ["sitemap", "index", "text", "rss", "atom", "json", *ODD_SITEMAPS])
def test_a_sitemap_or_feed_gives_its_pages(service, web, kind):
    publish(web, {"/a": ["/unlisted"], "/b/c": []})
    a, b = web.url("/a"), web.url("/b/c")
    routes = {
        "sitemap": xml(sitemap(a, b)),
        "index": xml(sitemap(web.add("/more.xml", xml(sitemap(a, b))), web.url("/lost.xml"), index=True)),
        "text": reply(f"{a}\n{b}\n", "text/plain"),
        "blank start": xml(f"\ufeff\n {sitemap(a, b)}"),
        "appended script": xml(f"{sitemap(a, b)}<script>count()</script>"),
        "utf-16": xml(sitemap(a, b).encode("utf-16")),
        "nested": xml(sitemap(a, web.add("/posts", xml(sitemap(b))))),
        "nested gzip": xml(sitemap(a, web.add("/sitemap-2.xml.gz", xml(gzip.compress(sitemap(b).encode()))))),
        "commented": reply(f"# pages\r\n{a}#top\r\n# {a}/old\r\n{b}", "text/plain"),
        "rss": xml(
            f"<rss><channel><item><link>{a}</link></item><item><link>{b}</link></item></channel></rss>"
        ),
        "atom": xml('<feed><entry><link href="/a"/></entry><entry><link href="/b/c"/></entry></feed>'),
        "json": reply(
            json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": [{"url": a}, {"url": b}]})
            + " " * 2000,
            "application/feed+json",
        ),
    }
    job = crawl(service, web.add("/feeds/list", routes[kind]))
    assert paths(service, job) == ["/a", "/b/c"]
    assert any("lost.xml" in note for note in job["notes"]) == (kind == "index")


def test_a_sitemap_may_be_listed_or_uploaded_like_any_link(deployment, web):
    publish(web, {"/a": [], "/b": []})
    url = web.add("/sitemap.xml", xml(sitemap(web.url("/a"), web.url("/b"))))
    assert paths(deployment, deployment.run(urls=[url], features="lexical")) == ["/a", "/b"]
    uploaded = deployment.post("/jobs?features=lexical&wait=60", data=sitemap(url, index=True)).json()
    assert paths(deployment, uploaded) == ["/a", "/b"]

    mixed = deployment.run(urls=[web.url("/gone"), url, web.url("/b")], features="lexical")
    assert paths(deployment, mixed) == ["/gone", "/sitemap.xml", "/b", "/a"]
    assert (mixed["source"], mixed["skipped"]) == ("list", [0, 1])
    assert "Its pages follow" in deployment.documents(mixed["id"])[1]["reason"]
    publish(web, {"/c": []})
    web.add("/sitemap.xml", xml(sitemap(web.url("/c"))))
    updated = deployment.run(f"/jobs/{mixed['id']}/update")
    assert paths(deployment, updated) == ["/gone", "/sitemap.xml", "/b", "/c"]
    assert (updated["new_documents"], updated["change"]["removed"]) == ([3], 1)
    retried = deployment.run(f"/jobs/{updated['id']}/retry")
    assert paths(deployment, retried) == paths(deployment, updated)


def test_a_page_whose_canonical_link_leads_nowhere_is_kept(service, web):
    names = ["/broken", "/circular", "/hidden"]
    publish(web, {"/": names})
    for name in names:
        web.add(name, article(name, head=f"<link rel=canonical href={name}.html>"))
    web.add("/circular.html", reply(status=301, Location="/circular"))
    web.add("/hidden.html", article("hidden", head="<meta name=robots content=noindex>"))
    job = crawl(service, web.url())
    assert (paths(service, job), job["skipped"]) == (["/", *names], [])
    assert paths(service, service.run(f"/jobs/{job['id']}/update")) == ["/", *names]


def test_the_limit_is_reported_only_when_it_cuts(service, web):
    publish(web, {"/": [f"/{n}" for n in range(5)], **{f"/{n}": [] for n in range(5)}})
    job = crawl(service, web.url(), limit=4)
    assert paths(service, job) == ["/", "/0", "/1", "/2"]
    assert "limit of 4 pages" in job["notes"][0]
    assert not web.asked("/3")
    assert not any("limit" in note for note in crawl(service, web.url(), limit=6)["notes"])


def test_a_calendar_does_not_use_up_the_limit(service, web):
    publish(web, {f"/{n}": ["/calendar?month=0", f"/{n + 1}" if n < 29 else "/0"] for n in range(30)})

    def month(request):
        number = int(request.query["month"])
        request.reply(
            page(f"Month {number}", PROSE + anchors(f"?month={number + 1}", f"?month={number - 1}"))
        )

    web.add("/calendar", month)
    job = crawl(service, web.url("/0"), limit=60)
    assert paths(service, job)[:30] == [f"/{n}" for n in range(30)]
    assert job["progress"]["total"] < 45
    assert "/calendar?month=" in job["notes"][0]


def test_progress_shows_what_is_found_and_read(service, web):
    go_on = threading.Event()
    publish(web, {"/": ["/a", "/slow"], "/a": []})
    web.add("/slow", lambda request: go_on.wait(30) and request.reply(article("slow")))
    job_id = service.submit(site={"url": web.url()}, features="lexical")
    eventually(lambda: service.job(job_id)["progress"] == {"stage": "discovering", "done": 2, "total": 3})
    go_on.set()
    assert service.ended(job_id)["progress"]["total"] == 3


def test_a_deadline_ends_a_crawl_with_what_it_has(service, web):
    publish(web, {"/": ["/silent", "/a"], "/a": []})
    web.add("/silent", hang)
    job = crawl(service, web.url(), deadline=3)
    assert (paths(service, job), "deadline" in job["notes"][0]) == (["/", "/a"], True)


@pytest.mark.parametrize(
    ("path", "route", "cause"),
    [
        ("/", reply(status=404), "HTTP 404"),
        ("/robots.txt", reply("User-agent: *\nDisallow: /"), "robots.txt"),
        ("/", xml(sitemap()), "lists no page"),
        ("/", xml(sitemap("http://127.0.0.1/")[:-9]), "damaged"),
        ("/", xml(2 * sitemap("http://127.0.0.1/").partition("?>")[2]), "damaged"),
        (
            "/",
            lambda request: request.reply(status=302, Location=request.server.url("/in", 2)),
            "another site",
        ),
    ],
)
def test_a_site_without_pages_says_why(service, path, route, cause):
    with Web(hosts=2) as web:
        web.add(path, route)
        publish(web, {"/in": []})
        job = service.ended(service.submit(site={"url": web.url()}))
    assert (job["status"], cause in job["error"]) == ("failed", True), job["error"]


def test_the_sites_password_goes_with_every_page_and_is_never_shown(service, web):
    publish(web, {"/": ["/a"], "/a": []})
    job = crawl(service, web.url().replace("//", "//ann:secret@"))
    assert {request.headers["Authorization"] for request in web.requests} == {"Basic YW5uOnNlY3JldA=="}
    assert "secret" not in json.dumps([job, service.documents(job["id"]), service.get("/jobs").json()])


@pytest.mark.parametrize("source", ["site", "urls"])
def test_an_update_reads_only_what_has_changed(deployment, web, source):
    names = ["/", "/same", "/changed", "/down", "/gone", "/behind"]
    bodies = {name: article(name) for name in names} | {
        "/": article("/", *names[:5]),
        "/down": article("d", "/behind"),
    }
    sent = []

    def versioned(request):
        tag = f'"{hash(bodies[request.path])}"'
        if request.headers["If-None-Match"] == tag:
            return request.start(304, None)
        sent.append(request.path)
        return request.reply(bodies[request.path], ETag=tag)

    urls = [web.add(name, versioned) for name in names]
    job = deployment.run(features="lexical", **{source: urls if source == "urls" else {"url": urls[0]}})
    bodies["/changed"] = article("news")
    web.add("/down", reply(status=500))
    web.add("/gone", reply(status=404))
    sent.clear()
    for _ in range(2):
        job = deployment.run(f"/jobs/{job['id']}/update")
        titles = [document["title"] for document in deployment.documents(job["id"])]
        assert titles == ["On /", "On /same", "On news", "On d", "", "On /behind"]
        assert sent == ["/changed"]
        assert job["notes"][0].startswith("1 of the pages could not be reached")

    job = deployment.run(f"/jobs/{job['id']}/retry")
    assert job["notes"][0].startswith("1 of the pages could not be reached")
    web.add("/down", article("back", "/behind"))
    web.requests.clear()
    job = deployment.run(f"/jobs/{job['id']}/retry")
    assert deployment.documents(job["id"])[3]["title"] == "On back"
    assert {request.path for request in web.requests} - {"/robots.txt"} == {"/down", "/gone"}
    assert not any("reached" in note for note in job["notes"])


@pytest.mark.parametrize("route", ["gather", "retry"])
def test_a_site_that_was_cut_again_or_retried_is_still_revalidated(deployment, web, route):
    bodies = {"/": article("/", "/same", "/late"), "/same": article("s"), "/late": article("l", "/behind")}
    sent = []

    def versioned(request):
        if request.headers["If-None-Match"]:
            return request.start(304, None)
        sent.append(request.path)
        return request.reply(bodies.get(request.path, article("b")), ETag='"1"')

    start, *_ = [web.add(name, versioned) for name in (*bodies, "/behind")]
    web.add("/late", reply(status=404))
    job = deployment.run(features="lexical", site={"url": start})
    web.add("/late", versioned)
    everything = {"clusters": [cluster["id"] for cluster in job["clusters"]], "unclustered": True}
    job = deployment.run(f"/jobs/{job['id']}/{route}", **(everything if route == "gather" else {}))
    sent.clear()
    assert deployment.run(f"/jobs/{job['id']}/update")["progress"]["total"] == 4
    assert sent == ["/late", "/behind"]
