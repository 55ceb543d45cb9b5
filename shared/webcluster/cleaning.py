"""Makes text from strangers fit to store and to read."""

import html
import re

# SQL refuses NULs and UTF-8 has no lone surrogates; the other controls only garble terminals and logs.
_UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff]")
_HIGHLIGHT = re.compile(r"</?(?:b|i|u|em|strong|mark)>", re.IGNORECASE)
# Only what is surely markup, so that "vector<int>" and "a < b" stay as they were written.
_MARKUP = re.compile(
    r"</[a-z][a-z0-9]*>|<(?:br|hr|p|li|div|span) ?/?>|<[a-z][a-z0-9]*\s+[a-z-]+\s*=|<!--|<!doctype",
    re.IGNORECASE,
)
# Escaped tags are often what a text is about, so among those only the end of a prose element counts.
_ESCAPED_MARKUP = re.compile(r"</(?:span|p|div|a|li|font)>", re.IGNORECASE)
# Unlike a browser, demand the semicolon: "?a=1&copy=2" holds no entity.
_ENTITY = re.compile(r"&#?\w{1,32};")
_BLOCKS = [
    "p",
    "div",
    "br",
    "hr",
    "li",
    "tr",
    "td",
    "th",
    "dt",
    "dd",
    "title",
    *(f"h{n}" for n in range(1, 7)),
]


def storable(text: str) -> str:
    """The text without NULs, control characters and lone surrogates."""
    return _UNSTORABLE.sub("", text)


def plain_text(text: str) -> str:
    """A supplied title, snippet or text without its markup and entities."""
    text = text.strip()
    if text.isprintable() and "<" not in text and "&" not in text:
        return " ".join(text.split()) if "  " in text else text  # most text, at a fraction of the cost
    # Search engines and feeds often escape text that was markup, or escaped, already.
    for sign in (_MARKUP, _ESCAPED_MARKUP):
        text = _HIGHLIGHT.sub("", storable(text))
        if sign.search(text):
            text = _text_of_html(text)
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    lines = storable(_HIGHLIGHT.sub("", text)).splitlines()
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def _text_of_html(markup: str) -> str:
    from bs4 import BeautifulSoup  # slow to import, and most text has no markup

    soup = BeautifulSoup(f"<body>{markup}", "lxml")
    for block in soup.find_all(_BLOCKS):
        block.insert(0, "\n")
        block.append("\n")
    return soup.get_text()
