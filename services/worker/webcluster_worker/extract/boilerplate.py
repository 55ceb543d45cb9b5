"""Finds the parts of a page that are not its content: navigation, cookie notices, comments, sidebars.

The main-text pass knows the usual class names. These rules go by a block's links and shape as well.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from resiliparse.parse.html import DocumentNode, ElementNode

from webcluster_worker.extract.phrases import listed, words

# Selectors for what `Boilerplate` has marked.
NEVER_CONTENT = '[data-boilerplate="never"]'
COMMENTS = '[data-boilerplate="comments"]'
ASIDES = '[data-boilerplate="aside"]'

SENTENCE_ENDS = tuple('.!?。！？"”')

_MAX_LABEL_LENGTH = 30
_MAX_BAR_LENGTH = 1_000
# A bar's words outside its links: "Languages:", or in a table the titles of the neighbouring pages.
_MAX_UNLINKED_LENGTH = 60
_MAX_UNLINKED_TABLE_LENGTH = 300
_MAX_NOTICE_LENGTH = 3_000
_MAX_CLIMB = 5
_LEAST_MENU_LINKS = 3

_NAVIGATING = (
    'a:is([accesskey], [hreflang], [lang], [rel~="prev"], [rel~="previous"], [rel~="next"], [rel~="up"])'
)
_CONTROLS = "a[href], button"
_ARTICLE = 'main, [itemprop="articleBody"]'
_ASIDE_BLOCKS = 'aside, footer, [role="complementary"], [role="contentinfo"]'
_DIALOGS = 'dialog, [role$="dialog"], [aria-modal="true"]'
# "tone-comment" and "commentary" name an opinion piece, and a <span class="comment"> is part of a listing.
_COMMENT_BLOCKS = (
    ':is(div, section, aside, details, ul, ol, form):is([class^="comment" i], [class*="comments" i],'
    ' [id^="comment" i], [id*="comments" i], [class^="kommentare" i], [class^="comentario" i],'
    ' #disqus_thread):not([class*="commentary" i], [id*="commentary" i])'
)
_NAMED_BLOCKS = ":is(div, section, aside, details, ul, ol, dl, p, form, table, td, footer):is([class], [id])"
_NAVIGATION_NAME = re.compile(
    r"breadcrumb|pagination|\bpager\b|\b(?:doc|top|site|main|post) ?nav(?:igation)?\b|\bnav(?:header|footer)"
    r"|\b(?:lang(?:uage)?s?|locale) ?(?:switch|select|pick|choos|menu|list|nav|bar)"
)
_NOTICE_NAME = re.compile(r"consent|gdpr|privacy|cookie ?(?:ba[nr]|noti|law|pop|mess|warn|hin|info|box|wall)")
_ASIDE_NAME = re.compile(r"side ?bar|footer|\b(?:related|widgets?|newsletter|promo|advert\w*)\b")
_ONLY_SEPARATORS = re.compile(r"(?:[^:：]{1,30}[:：])?[^\w,、，]*")


class Boilerplate:
    """Marks blocks for the selectors above. Nothing that holds the headline or the article is marked."""

    def __init__(self, document: DocumentNode, heading: ElementNode | None) -> None:
        self._document = document
        self._heading = heading

    def mark_obvious(self) -> None:
        """What one quick query finds."""
        found = select(self._document, f"{_NAVIGATING}, a + a + a, {_COMMENT_BLOCKS}")
        links = [element for element in found if element.tag == "a"]
        self._mark("comments", (block for block in found if block.tag != "a"))
        self._mark("never", _bars([link for link in links if link.matches(_NAVIGATING)]))
        rows = {link.parent_element for link in links}
        self._mark("never", (row for row in rows if row and _is_menu(row)))

    def mark_all(self) -> None:
        """Reads every block's name and every link's label, which takes longer than parsing the page."""
        self._mark("aside", select(self._document, _ASIDE_BLOCKS))
        self._mark("never", filter(_is_cookie_notice, select(self._document, _DIALOGS)))
        for block in select(self._document, _NAMED_BLOCKS):
            if role := _role_by_name(block):
                self._mark(role, [block])
        navigating = select(self._document, _NAVIGATING)
        is_notice = cache(_is_cookie_notice)  # many buttons may share one large ancestor
        for control in select(self._document, _CONTROLS):
            label = words(text) if len(text := _text(control)) <= _MAX_LABEL_LENGTH else ""
            if label in _link_labels():
                navigating.append(control)
            elif label in listed("accept"):
                self._mark("never", islice(filter(is_notice, _ancestors(control)), 1))
        self._mark("never", _bars(navigating))

    def _mark(self, role: str, blocks: Iterable[ElementNode]) -> None:
        for block in dict.fromkeys(blocks):
            holds_heading = self._heading is not None and block.contains(self._heading)
            if block.tag not in ("body", "html") and not holds_heading and not block.query_selector(_ARTICLE):
                block.set_attribute("data-boilerplate", role)


def select(parent: DocumentNode | ElementNode, selectors: str) -> list[ElementNode]:
    # Iterating over the collection itself takes quadratic time.
    return parent.query_selector_all(selectors).values()


def shows_boilerplate(lines: list[str]) -> bool:
    """Whether the extracted lines hint at a pager, a language switcher or a cookie notice."""
    found: set[str] = set()
    for line in lines:
        if len(line) <= _MAX_UNLINKED_TABLE_LENGTH and (parts := words(line).split()):
            if is_link_label(line):
                found.add(" ".join(parts))
            elif ":" in line and is_link_label(line.partition(":")[2]):  # a switcher with one language
                return True
            elif not line.endswith(SENTENCE_ENDS) and not _link_labels().isdisjoint((parts[0], parts[-1])):
                found.update(_link_labels().intersection(parts))
    return len(found) > 1 or mentions_cookies("\n".join(lines))


def is_link_label(text: str) -> bool:
    """Whether it is all of "Next", "Back to top", "Deutsch" or their like."""
    return len(text) <= _MAX_LABEL_LENGTH and words(text) in _link_labels()


@cache
def _link_labels() -> frozenset[str]:
    return listed("pager") | listed("language")


def mentions_cookies(text: str) -> bool:
    text = text.lower()
    return any(word in text for word in listed("cookies"))


def _role_by_name(block: ElementNode) -> str | None:
    name = f"{block.class_name} {block.id}".lower().replace("-", " ").replace("_", " ")
    if _NAVIGATION_NAME.search(name) and len(_text(block)) <= _MAX_BAR_LENGTH:
        return "never"
    if _NOTICE_NAME.search(name) and _is_cookie_notice(block):
        return "never"
    return "aside" if _ASIDE_NAME.search(name) and not block.matches(COMMENTS) else None


def _bars(navigating: list[ElementNode]) -> Iterator[ElementNode]:
    signs = set(navigating)
    seen: set[ElementNode] = set()
    return (bar for link in navigating if (bar := _bar_around(link, signs, seen)) is not None)


def _bar_around(link: ElementNode, signs: set[ElementNode], seen: set[ElementNode]) -> ElementNode | None:
    """The pager or language switcher that the link is part of. None for a link within a sentence."""
    bar = None
    for block in _ancestors(link):
        if block in seen:
            break
        seen.add(block)
        if len(_text(block)) > _MAX_BAR_LENGTH or block.query_selector("h1, h2"):
            break
        links = select(block, _CONTROLS)
        if sum(other in signs for other in links) > 1:
            table = block.closest("table") if block.tag in ("tr", "tbody") else None
            if table and table not in seen:
                seen.add(table)
                if len(_unlinked_text(table)) <= _MAX_UNLINKED_TABLE_LENGTH:
                    return table
            unlinked = _unlinked_text(block)
            return block if len(unlinked) <= _MAX_UNLINKED_LENGTH and not unlinked.endswith(".") else bar
        if len(links) > 1 or not _ONLY_SEPARATORS.fullmatch(_unlinked_text(block)):
            break
        if block.tag in ("p", "div", "li"):
            bar = block
    return bar


def _is_menu(row: ElementNode) -> bool:
    """Short links side by side, with nothing but bars or arrows between them."""
    links = select(row, "a[href]")
    return (
        _LEAST_MENU_LINKS <= len(links) <= _MAX_BAR_LENGTH
        and all(len(_text(link)) <= _MAX_LABEL_LENGTH for link in links)
        and _ONLY_SEPARATORS.fullmatch(_unlinked_text(row)) is not None
    )


def _is_cookie_notice(block: ElementNode) -> bool:
    text = _text(block)
    return len(text) <= _MAX_NOTICE_LENGTH and mentions_cookies(text)


def _ancestors(element: ElementNode) -> Iterator[ElementNode]:
    for _ in range(_MAX_CLIMB):
        if not (parent := element.parent_element):
            return
        yield (element := parent)


def _unlinked_text(block: ElementNode) -> str:
    text = block.text or ""
    if len(text) <= 10 * _MAX_BAR_LENGTH:  # a longer one is no bar, and would take quadratic time
        for link in select(block, _CONTROLS):
            text = text.replace(link.text or "", "", 1)
    return " ".join(text.split())


def _text(element: ElementNode) -> str:
    return " ".join((element.text or "").split())
