"""Reads an HTML page, which is parsed once."""

import re
from itertools import islice

from resiliparse.parse.html import HTMLTree

from webcluster.cleaning import plain_text
from webcluster_worker.reading.extract.article import article_lines
from webcluster_worker.reading.extract.stand_ins import stand_in_for_a_page
from webcluster_worker.reading.extract.tidying import NO_TEXT, joined, one_line
from webcluster_worker.reading.formats import parse_refresh
from webcluster_worker.reading.outcomes import Forward, Outcome, Page, Parsed

# A tree takes some 500 bytes of memory for each tag.
MAX_TAGS = 200_000
MAX_DEPTH = 256
_TOO_DEEP = ">".join("*" * MAX_DEPTH)
# Fewer tags cannot nest deeply enough to cost much, so most pages are spared the search.
_TAGS_WORTH_A_DEPTH_CHECK = 3_000
# A page with more text is no mere "you will be redirected".
_MAX_NOTICE_LENGTH = 500

_TAG_START = re.compile("<")
# Read as HTML, XML's <script/> would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)\b([^<>]*)/>")
_METAS = (
    'meta[name="description" i], meta[name="twitter:description"], meta[property="og:description"],'
    'meta[property="og:title"], meta[http-equiv="refresh" i], h1, frame[src]'
)
_MAIN_FRAME = re.compile("main|content|body", re.IGNORECASE)


def read_html(html: str, *, is_xml: bool) -> Parsed:
    tags = html.count("<")
    if tags > MAX_TAGS:
        html = html[: next(islice(_TAG_START.finditer(html), MAX_TAGS, None)).start()]
    if is_xml:
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    tree = HTMLTree.parse(html.replace("\0", ""))
    assert tree.document
    too_deep = tags > _TAGS_WORTH_A_DEPTH_CHECK and tree.document.query_selector(_TOO_DEEP) is not None
    facts = _facts(tree)
    headline = one_line(facts.get("h1", ""))
    title = one_line(tree.title or "") or one_line(facts.get("og:title", "")) or headline
    description = facts.get("description") or facts.get("og:description") or facts.get("twitter:description")
    page = Page(
        title=title,
        description=one_line(plain_text(one_line(description or ""))),
        text=joined(article_lines(tree, headline, too_deep=too_deep)),
    )
    outcome: Outcome = stand_in_for_a_page(page, headline) or (
        page if page.text or page.description else NO_TEXT
    )
    location = _onward_location(facts, is_notice=len(page.text) <= _MAX_NOTICE_LENGTH)
    return Forward(location, outcome) if location else outcome


def _facts(tree: HTMLTree) -> dict[str, str]:
    """The first heading, the frame with the content, and the first meta tag of each name."""
    assert tree.document
    facts: dict[str, str] = {}
    for element in tree.document.query_selector_all(_METAS):
        name = element.get_attribute("name") or ""
        if element.tag == "h1":
            if not facts.get("h1"):
                facts["h1"] = (element.text or "").strip()
        elif element.tag == "frame":
            # Menus and banners come first, so without a telling name the last frame is the best guess.
            facts["main frame" if _MAIN_FRAME.search(name) else "frame"] = element.get_attribute("src") or ""
        elif element.parent is None or element.parent.tag != "noscript":  # those lead to "enable scripts"
            for key in (name, element.get_attribute("property"), element.get_attribute("http-equiv")):
                if key and not facts.get(key.lower()):
                    facts[key.lower()] = element.get_attribute("content") or ""
    return facts


def _onward_location(facts: dict[str, str], *, is_notice: bool) -> str | None:
    refresh = parse_refresh(facts.get("refresh", ""))
    if refresh and (refresh.at_once or is_notice):
        return refresh.location
    return facts.get("main frame") or facts.get("frame")
