"""Small sites for crawls."""

import random

from tests.support.web import PROSE, page, reply

WORDS = sorted(set(PROSE.lower().replace(".", "").replace(",", "").split()))


def article(name, *links, head=""):
    """A page whose wording no other has."""
    text = " ".join(random.Random(name).choices(WORDS, k=60))
    return page(f"On {name}", f"{text}.</p>{anchors(*links)}<p>", head)


def anchors(*links):
    return "".join(link if link.startswith("<") else f'<a href="{link}"></a>' for link in links)


def publish(web, links_by_path):
    for path, links in links_by_path.items():
        web.add(path, article(path, *links))


def sitemap(*urls, index=False):
    root, item = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    items = "".join(f"<{item}><loc>{url}</loc></{item}>" for url in urls)
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{root}>'
    )


def xml(body):
    return reply(body, "application/xml")


def crawl(api, url, limit=1000, **fields):
    return api.run(site={"url": url, "limit": limit}, features="lexical", **fields)


def paths(api, job):
    return ["/" + document["url"].split("/", 3)[3] for document in api.documents(job["id"])]


def requested(web):
    return [request.path for request in web.requests]
