"""What a response tells a crawl: where it links to, and what it asks of robots."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from resiliparse.parse.html import DocumentNode

from webcluster.limits import MAX_URL_LENGTH
from webcluster.urls import resolve
from webcluster_worker.extract.blocks import select
from webcluster_worker.fetch.formats import SNIFFED_BYTES
from webcluster_worker.fetch.outcomes import Links

MAX_LINKS = 50_000  # as in a sitemap

_MAY_BE_LISTING = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|RDF|feed)[\s>]|\A\W*\{")
_TEXT_SITEMAP = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*+#.*+)*+(?:\s*+https?://\S++(?:\s++#.*+)*+)++\s*")
_COMMENT = re.compile(r"(?<!\S)#.*")
_POINTERS = 'a[href], area[href], frame[src], link[rel~="next" i][href]'
_DECLARATIONS = 'base[href], meta[name][content], head link[rel~="canonical" i][href]'
_DIRECTIVES_WITH_VALUES = ("max-", "unavailable_after")


class CrawlContext(NamedTuple):
    url: str
    agent: str  # our name in robots.txt, in lower case
    robots_headers: str  # X-Robots-Tag, one line a header
    canonical_header: str


def listed_links(body: bytes, url: str) -> Links | None:
    """None unless it is a sitemap or a feed."""
    if _TEXT_SITEMAP.fullmatch(body):
        return Links(_absolute(url, _COMMENT.sub("", body.decode("utf-8-sig", "replace")).split()), "sitemap")
    if not _MAY_BE_LISTING.search(body[: 4 * SNIFFED_BYTES].replace(b"\0", b"")):  # also in UTF-16
        return None
    from webcluster.inputs.site_lists import listed_urls  # slow to import, and seldom needed

    listed = listed_urls(body, url)
    return listed and Links(_absolute(url, listed.urls), listed.kind)


def page_links(document: DocumentNode | None, crawl: CrawlContext) -> Links:
    """`document` is None for a format without markup, where only the headers speak."""
    directives = _header_directives(crawl)
    declared: dict[str | None, str] = {}
    for element in select(document, _DECLARATIONS) if document else []:
        if element.tag != "meta":
            declared.setdefault(element.tag, element.get_attribute("href") or "")
        elif (element.get_attribute("name") or "").lower() in ("robots", crawl.agent):
            directives.update(re.split(r"[\s,;]+", (element.get_attribute("content") or "").lower()))
    base = resolve(crawl.url, declared.get("base", "")) or crawl.url
    pointers = select(document, _POINTERS) if document and directives.isdisjoint(("nofollow", "none")) else []
    targets = (
        pointer.get_attribute("href") or pointer.get_attribute("src") or ""
        for pointer in pointers
        if "nofollow" not in (pointer.get_attribute("rel") or "").lower()
    )
    return Links(
        _absolute(base, targets),
        canonical=next(iter(_absolute(base, [declared.get("link", crawl.canonical_header)])), None),
        noindex=not directives.isdisjoint(("noindex", "none")),
    )


def _header_directives(crawl: CrawlContext) -> set[str]:
    """In "otherbot: noindex, nofollow" the name holds for the rest of the line."""
    directives = set()
    for line in crawl.robots_headers.lower().splitlines():
        agent = crawl.agent
        for entry in line.split(","):
            name, _, directive = (part.strip() for part in entry.rpartition(":"))
            if name and " " not in name and not name.startswith(_DIRECTIVES_WITH_VALUES):
                agent = name
            if agent == crawl.agent:
                directives.update(directive.split())
    return directives


def _absolute(base: str, links: Iterable[str]) -> list[str]:
    distinct = dict.fromkeys(link.partition("#")[0].strip() for link in links)
    urls = (resolve(base, link) for link in list(distinct)[:MAX_LINKS] if link)
    return [url for url in urls if url and url.startswith(("http:", "https:")) and len(url) <= MAX_URL_LENGTH]
