"""Decides which of a table's columns hold each of our fields, by their headings and their values."""

import re
from collections.abc import Sequence
from statistics import median_high

from webcluster.inputs.addresses import is_full_url, is_url
from webcluster.inputs.entries import AmbiguousInput, Fields, InputError
from webcluster.inputs.names import field_of, is_aside, meaning_of, simplified
from webcluster.inputs.rows import Row

Columns = dict[str, list[int]]  # by our field, the likeliest first

_SAMPLED_ROWS = 300
# A crawler's "Content" column says what type each page is, and a backlink tool's is true or false.
_NO_WORDS = re.compile(
    r"true|false|yes|no|[\W\d_]+|(?:text|application|image)/[\w.+-]+(?:;.*)?", re.IGNORECASE
)
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|svg|webp|avif|ico)(?:$|\?)", re.IGNORECASE)
_HOST_HEADING = re.compile(r"domain|host|link|site|url|^column \d+$", re.IGNORECASE)
_SURE_HOST = re.compile(r"^www\.|/|\.(?:com|org|net|edu|gov|info|[a-z]{2})$", re.IGNORECASE)
_URL_ENDING = re.compile(r"(?:url|link)$")
_WORDS_IN_A_SENTENCE = 4
_HEADINGS_QUOTED = 12


def choose_columns(headings: list[str], rows: list[Row], fields: Fields) -> Columns:
    """Raises AmbiguousInput if the links could be in two columns, or none has links or text."""
    sample = rows[:: len(rows) // _SAMPLED_ROWS + 1]  # from all over, since tables are often sorted
    mapped = {ours: [_column_headed(theirs, headings, ours)] for ours, theirs in fields.items()}
    free = [column for column in range(len(headings)) if [column] not in mapped.values()]
    columns: Columns = {}
    for (field, _), column in sorted((m, c) for c in free if (m := meaning_of(headings[c]))):
        if field in ("id", "title") or (field != "url" and _holds_words(sample, column)):
            columns.setdefault(field, []).append(column)
    columns |= mapped
    if "url" not in mapped:
        has_text = bool(columns.keys() & {"snippet", "text"})
        url = url_column(headings, sample, free, is_optional=has_text)
        if url is not None:
            # Arabic has one word for both. A title may also have its link behind it.
            is_title = "title" not in mapped and columns.get("title") == [url]
            if is_title and all(row.text(url) == row.address(url) for row in sample):
                del columns["title"]
            if not has_text and 2 * len({row.address(url) for row in sample}) <= len(sample):
                _refuse_paths(headings, sample)  # a column of hosts, beside one of paths
            columns["url"] = [url]
    if "url" in columns:
        return _named_like_the_url(headings, columns["url"][0]) | columns
    if not (columns.keys() & {"snippet", "text"} or "title" in mapped):
        title = columns.get("title", [None])[0]
        if title is None or not are_titles(headings[title], [row.text(title) for row in sample]):
            _refuse_paths(headings, sample)
            raise no_links(headings)
    return columns


def url_column(headings: list[str], rows: list[Row], among: Sequence[int], is_optional: bool) -> int | None:
    """The column of the rows' own pages. Beside real text, bare host names need a heading to count."""
    named = [column for column in among if field_of(headings[column]) == "url"]
    links = {column: [url for row in rows if is_url(url := row.address(column))] for column in among}
    full = {column: sum(map(is_full_url, urls)) for column, urls in links.items()}
    if not is_optional and not any(full.values()):
        full = {c: len(urls) for c, urls in links.items() if _are_hosts(headings[c], urls, _filled(rows, c))}
    most = max([*full.values(), *(len(links[column]) for column in named)], default=0)
    candidates = [c for c in among if (links[c] and c in named) or 2 * full.get(c, 0) > most]
    candidates = [c for c in candidates if not _are_asides(headings[c], links[c])] or candidates
    if len(candidates) < 2:
        # "Address" may be a street and "Page" a number, but "URL" means what it says.
        return next(iter(candidates or (c for c in named if simplified(headings[c]) == "url")), None)

    distinct = {column: len(set(links[column])) for column in candidates}
    varied = [column for column in candidates if 2 * distinct[column] > max(distinct.values())]
    # A "website" is as often the site that a row's page is on.
    headed = [column for column in varied if column in named and simplified(headings[column]) != "website"]
    if headed:
        return min(headed, key=lambda column: meaning_of(headings[column]) or ("", 0))
    if len(varied) == 1 and distinct[varied[0]] >= 0.8 * len(links[varied[0]]):
        return varied[0]
    choices = [headings[column] for column in candidates]
    raise AmbiguousInput(
        f'There are links under {_quoted(choices)}. Choose the one to read, or give it the heading "url".',
        "url",
        choices,
    )


def are_titles(heading: str, values: list[str]) -> bool:
    """A "name" is as often a person's or a firm's, and a list of those has no topics."""
    lengths = [len(value.split()) for value in values] or [0]
    return simplified(heading) != "name" or median_high(lengths) >= _WORDS_IN_A_SENTENCE


def no_links(headings: list[str]) -> AmbiguousInput:
    return AmbiguousInput(
        f"No links were found, and no text under a usual heading; it has {_quoted(headings)}. Add a column of"
        ' links, or choose the one to cluster by, or give that the heading "text".',
        "text",
        headings,
    )


def _refuse_paths(headings: list[str], rows: list[Row]) -> None:
    """Analytics tools list pages as "/blog/first-post"."""
    for column, heading in enumerate(headings):
        if 2 * sum(row.text(column).startswith("/") for row in rows) > len(rows):
            raise InputError(
                f"No links were found: {_quoted([heading])} holds only paths."
                " Put the site's address in front of them."
            )


def _column_headed(name: str, headings: list[str], field: str) -> int:
    for same in (str, simplified):
        if same(name) in (known := list(map(same, headings))):
            return known.index(same(name))
    raise AmbiguousInput(f'No column is headed "{name[:80]}"; it has {_quoted(headings)}.', field, headings)


def _named_like_the_url(headings: list[str], url: int) -> Columns:
    """Beside "Source URL", the title is "Source title"."""
    stem = _URL_ENDING.sub("", simplified(headings[url]))
    endings = ((column, name.removeprefix(stem)) for column, name in enumerate(map(simplified, headings)))
    return {
        field: [column]
        for column, ending in endings
        if ending != simplified(headings[column]) and (field := field_of(ending)) in ("title", "snippet")
    }


def _holds_words(rows: list[Row], column: int) -> bool:
    return 2 * sum(bool(_NO_WORDS.fullmatch(row.text(column))) for row in rows) <= _filled(rows, column)


def _are_hosts(heading: str, urls: list[str], cells: int) -> bool:
    """A login such as "ann.lee" has the form of a host name too."""
    return 2 * len(urls) >= cells and bool(_HOST_HEADING.search(heading) or any(map(_SURE_HOST.search, urls)))


def _are_asides(heading: str, urls: list[str]) -> bool:
    return is_aside(heading) or 2 * sum(bool(_PICTURE.search(url)) for url in urls) > len(urls)


def _filled(rows: list[Row], column: int) -> int:
    return sum(bool(row.text(column)) for row in rows)


def _quoted(headings: list[str]) -> str:
    *most, last = [f'"{heading[:40]}"' for heading in headings[:_HEADINGS_QUOTED]] or ["no headings"]
    return f"{', '.join(most)} and {last}" if most else last
