"""Makes text from strangers fit to store and to read.

Supplied text may be HTML, or prose about HTML or mathematics, and nothing says which. An HTML parser takes
"i<n and so on" for a tag and drops the rest, so tags are judged one by one here, in linear time.
"""

import html
import re

# A terminal's colours, cursor moves and hyperlinks.
TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\([AB0])")
# SQL refuses NULs and UTF-8 has no lone surrogates; the other controls only garble terminals and logs.
_UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff]")
# Unlike a browser, demand the semicolon: "?a=1&copy=2" holds no entity.
_ENTITY = re.compile(r"&#?\w{1,32};")

# No part of a tag may hold "<", so no character is scanned twice.
_TAG = re.compile(
    r"<(?P<closing>/?)(?P<name>[a-z][a-z0-9:-]*+|[A-Z][A-Z0-9]*+|!(?i:doctype)[^<>]*+)"
    r"""(?P<attributes>(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
    r"|\s++(?:data-[\w-]++|allowfullscreen|alt|async|autoplay|checked|controls|crossorigin|defer|disabled"
    r"|download|hidden|itemscope|loop|muted|nowrap|open|playsinline|required|selected)\b)*+)\s*+/?>"
)
_HIGHLIGHTS = {"b", "em", "font", "i", "mark", "span", "strong", "u"}
_BREAKS = {"br", "div", "hr", "li", "p"}  # often written without an end tag
_BLOCK_NAMES = """
    article aside blockquote body caption center dd details dl dt figcaption figure footer h1 h2 h3 h4 h5 h6
    head header html main nav ol option pre section summary table tbody td tfoot th thead title tr ul
"""
_INLINE_NAMES = """
    a abbr audio big button cite code del form iframe img input ins kbd label link meta noscript picture q s
    samp select small source strike sub sup svg time tt var video wbr
"""
_BLOCKS = _BREAKS | set(_BLOCK_NAMES.split())
_STRUCTURE = _BLOCKS | set(_INLINE_NAMES.split())
_NOT_IN_PROSE = r"(?!> \w++ \w++ \w)"  # "<script> tags load code" starts no script
_UNSEEN = [
    (re.compile(rf"{start}.*?{end}", re.DOTALL | re.IGNORECASE), re.compile(end, re.IGNORECASE))
    for start, end in (
        (r"<!(?=--)", "-->"),
        (rf"<script\b{_NOT_IN_PROSE}", "</script>"),
        (rf"<style\b{_NOT_IN_PROSE}", "</style>"),
    )
]


def storable(text: str) -> str:
    """The text without terminal codes, control characters and lone surrogates."""
    return _UNSTORABLE.sub("", TERMINAL_CODE.sub("", text) if "\x1b" in text else text)


def plain_text(text: str) -> str:
    """A supplied title, snippet or text without its markup and entities."""
    text = text.strip()
    if text.isprintable() and "<" not in text and "&" not in text:
        return " ".join(text.split()) if "  " in text else text  # most text, at a fraction of the cost
    text = storable(text)
    used = _elements_used(text)
    is_html = not used.isdisjoint(_STRUCTURE)
    text = _unescaped(_without_tags(_without_unseen(text) if is_html else text, used))
    # Search engines and feeds often escape markup. Within HTML, escaped tags are what the text is about.
    if not is_html:
        text = _without_tags(text, _elements_used(text))
    lines = storable(_unescaped(text)).splitlines()
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _elements_used(text: str) -> set[str]:
    """The names of the tags that mark the text up, as opposed to those that it talks about."""
    return {tag["name"].lower() for tag in _TAG.finditer(text) if _is_in_use(tag)}


def _is_in_use(tag: re.Match[str]) -> bool:
    before, after = tag.string[max(0, tag.start() - 1) : tag.start()], tag.string[tag.end() : tag.end() + 1]
    starts_line, ends_line = before in "\r\n", after in "\r\n"
    if tag["closing"] and ends_line:
        return starts_line or before != " " or tag.string.startswith("<")
    if starts_line and (ends_line or '"' in tag["attributes"]):
        return True
    if (starts_line or before in " \t\"'`(“‘") and (ends_line or after in " \t\"'`)”’,.;:?!"):
        return tag[0].endswith("/>") and tag["name"] == "br"  # otherwise a word of the sentence
    if len(tag["name"]) == 1 and tag["attributes"] and not re.search("[\"']", tag["attributes"]):
        return False  # "a<b c=d>e" compares; a real <b> or <a> shows by its end tag
    if tag["closing"] or tag["attributes"] or tag["name"].lower() in _BREAKS:
        return True
    return after.isalnum() and not before.isalnum()  # not a type's parameter, as in "Box<B>"


def _without_unseen(markup: str) -> str:
    """Drops comments, scripts and styles. One that is never closed is only mentioned."""
    for element, ending in _UNSEEN:
        last = max((found.end() for found in ending.finditer(markup)), default=0)
        markup = element.sub("", markup[:last]) + markup[last:]
    return markup


def _without_tags(text: str, used: set[str]) -> str:
    is_html = not used.isdisjoint(_STRUCTURE)
    if not is_html:
        used = used & _HIGHLIGHTS

    def replacement(tag: re.Match[str]) -> str:
        name = tag["name"].lower()
        if name in used or (is_html and (name in _BLOCKS or name[0] == "!" or tag["attributes"])):
            return "\n" if name in _BLOCKS else ""
        return tag[0]

    return _TAG.sub(replacement, text) if used else text
