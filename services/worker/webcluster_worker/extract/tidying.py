"""Brings extracted text to the form that is stored."""

from webcluster.cleaning import storable
from webcluster.limits import MAX_TEXT_LENGTH, MAX_TITLE_LENGTH
from webcluster_worker.fetch.outcomes import WebPage

_MAX_HEADING_LENGTH = 200
# Enough to fill the stored length even when most of it is white space or navigation.
_MAX_RAW_LENGTH = 50 * MAX_TEXT_LENGTH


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
    heading = lines[0] if lines and len(lines[0]) <= _MAX_HEADING_LENGTH else ""
    return WebPage(one_line(title) or heading, one_line(description), joined(lines))
