"""Reads a list of URLs typed or pasted as plain text."""

import re
from collections.abc import Iterator

from webcluster.inputs.addresses import checked, is_url, tidy
from webcluster.inputs.bounds import up_to_limit
from webcluster.inputs.entries import Entry, Listing
from webcluster.limits import MAX_URL_LENGTH

# Unlike str.splitlines, this breaks only where an editor does, so that line numbers agree.
LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++")

_COMMENT = re.compile(r"#|//\s")
_BULLET = re.compile(r"\A(?:[-*+•–]|\[?\d{1,6}[.)\]]?)\s+(?:\[[ xX]\]\s+)?")
# An archive's URL may hold another, so only a separator before "http" starts a new one.
_NEXT_URL = "[,;|，、；]https?://"
# Chinese and Japanese put no space after a URL. After one of their own letters, a mark may be part of a path.
_WIDE_PUNCTUATION = "(?<=[!-~])[。，、；）」』】》،]|(?<=[a-z0-9])[（「『【《]"
_URL = re.compile(rf'https?://(?:(?!{_NEXT_URL}|{_WIDE_PUNCTUATION})[^\s<>"“”])++', re.IGNORECASE)
_FILE_NAME_WITH_SPACES = re.compile(r"https?://\S+/[^\s/.]+(?: [^\s|#–-]\S*+)+(?<=\w)", re.IGNORECASE)
_BRACKET = re.compile(r"[][(){}（）「」【】]")
_EXTENSIONS = (".pdf", ".html", ".htm", ".txt", ".php", ".aspx")
_AROUND_TITLE = ' \t|-–—:,;<>()"“”*。，、：（）「」【】'


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor comments, stripped."""
    for number, match in enumerate(LINE.finditer(text), 1):
        if (line := match[0].strip()) and not _COMMENT.match(line):
            yield number, line


def read_lines(text: str, heading: str | None = None) -> Listing:
    """Above the heading, if there is one, only URLs count."""
    return Listing(up_to_limit(_entries(text, heading)), "text")


def _entries(text: str, heading: str | None) -> Iterator[Entry]:
    has_begun = heading is None
    for number, line in numbered_lines(text):
        if line.strip('" ') == heading:
            has_begun = True
            continue
        entries = (checked(entry, f"line {number}") for entry in entries_in(line))
        yield from (entry for entry in entries if has_begun or not entry.problem)


def entries_in(line: str) -> Iterator[Entry]:
    """The line's URLs. One alone takes the words beside it as its title; without any, the line is given."""
    line = _BULLET.sub("", tidy(line))
    if not line:
        return
    if not (first := _URL.search(line)):
        start = line.split(maxsplit=1)[0].rstrip(",;")
        commented = line[len(start) :].lstrip(",; \t")[:1] in ("", "#")
        yield Entry(url=start if commented and is_url(start) else line)
    elif _URL.search(line, first.end()):
        yield from (Entry(url=_without_punctuation(url[0])) for url in _URL.finditer(line))
    elif (
        len(line) <= MAX_URL_LENGTH and line.endswith(_EXTENSIONS) and _FILE_NAME_WITH_SPACES.fullmatch(line)
    ):
        yield Entry(url=line)
    elif first.start() and is_url(line.split(maxsplit=1)[0]) and " " not in line[: first.start()]:
        yield Entry(url=line)  # "web.archive.org/web/2020/https://example.org"
    else:
        before, after = line[: first.start()], line[first.end() :].partition(" #")[0]
        url = _without_punctuation(first[0]) if before else first[0].rstrip(",;")
        title = f"{before.strip(_AROUND_TITLE)} {after.strip(_AROUND_TITLE)}".strip()
        yield Entry(url=url, title=title)


def _without_punctuation(url: str) -> str:
    """A URL in a sentence, without the sentence's own marks and brackets."""
    depth = 0
    for bracket in _BRACKET.finditer(url):
        depth += 1 if bracket[0] in "([{（「【" else -1
        if depth < 0:
            url = url[: bracket.start()]
            break
    return url.rstrip(",;.:*'`。，")
