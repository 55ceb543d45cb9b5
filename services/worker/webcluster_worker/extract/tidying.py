"""Brings extracted text to the form that is stored."""

import re

from webcluster.cleaning import storable
from webcluster.limits import MAX_TEXT_LENGTH, MAX_TITLE_LENGTH
from webcluster_worker.fetch.outcomes import WebPage

_MAX_HEADING_LENGTH = 200
# Enough to fill the stored length even when most of it is white space or navigation.
_MAX_RAW_LENGTH = 50 * MAX_TEXT_LENGTH

# The settings above a Markdown page, in YAML or TOML.
_FRONT_MATTER = re.compile(r"(---|\+\+\+)\r?\n(?=[\w-]+ *[:=])(.{0,5000}?)\n\1[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_SETTING = re.compile(r"^(title|description) *[:=] *[>|]?-?(.*(?:\n[ \t].*)*)", re.MULTILINE | re.IGNORECASE)
_HEADING_MARK = re.compile(r"\A#+ ")


def lines_of(text: str) -> list[str]:
    """The lines that hold something, with single spaces."""
    # A soft hyphen or a byte order mark is invisible, yet would split a word.
    text = storable(text[:_MAX_RAW_LENGTH]).replace("\xad", "").replace("\ufeff", "")
    return [" ".join(words) for line in text.splitlines() if (words := line.split())]


def one_line(text: str) -> str:
    return " ".join(lines_of(text))[:MAX_TITLE_LENGTH].rstrip()


def joined(lines: list[str]) -> str:
    return "\n".join(lines)[:MAX_TEXT_LENGTH].rstrip()


def page_of_text(text: str, title: str = "", description: str = "") -> WebPage:
    """For formats without markup, where a short first line is the best guess at a title."""
    lines = lines_of(text)
    first = next((line for line in lines if any(map(str.isalnum, line))), "")  # not a rule above the title
    heading = _HEADING_MARK.sub("", first) if len(first) <= _MAX_HEADING_LENGTH else ""
    return WebPage(one_line(title) or heading, one_line(description), joined(lines))


def page_of_text_file(text: str) -> WebPage:
    """Front matter gives the title and description, and is no part of the text."""
    if not (front := _FRONT_MATTER.match(text)):
        return page_of_text(text)
    found = reversed(_SETTING.findall(front[2]))  # the first counts, since TOML's later tables reuse names
    settings = {name.lower(): value.strip().strip("\"'") for name, value in found}
    return page_of_text(text[front.end() :], settings.get("title", ""), settings.get("description", ""))
