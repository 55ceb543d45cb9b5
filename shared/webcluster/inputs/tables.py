"""Finds the headings and the documents in rows of cells, from a CSV file or a workbook."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest

from webcluster.inputs.addresses import checked, is_full_url, is_url, tidy
from webcluster.inputs.bounds import MAX_COLUMNS, require_at_most, up_to_limit
from webcluster.inputs.entries import Entry, InputError, Listing
from webcluster.inputs.names import meaning_of

SAMPLED_ROWS = 60
_TEXT_FIELDS = ("title", "snippet", "text")
_MEDIA_TYPE = re.compile(r"(?:text|application|image)/[\w.+-]+(?:;.*)?")


@dataclass(slots=True)
class Row:
    place: str  # such as "line 7"
    cells: list[str]
    links: dict[int, str] = field(default_factory=dict)  # where a workbook's cells lead, by column
    problem: str | None = None
    line: str = ""  # in a text file, as it was written

    def text(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    def address(self, column: int) -> str:
        shown = tidy(self.text(column))
        is_whole = is_full_url(shown) and not shown.endswith(("…", "..."))
        return shown if is_whole else self.links.get(column, shown)

    def has_url(self) -> bool:
        return any(is_url(self.address(column)) for column in range(len(self.cells)))

    def width(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    def is_comment(self) -> bool:
        return self.text(0).startswith("#") and self.width() == 1

    def fields(self) -> set[str]:
        """Those that its cells name, if they are headings."""
        meanings = () if self.is_comment() else map(meaning_of, self.cells)
        return {meaning[0] for meaning in meanings if meaning}


def named_heading_row(sample: list[Row]) -> Row | None:
    """The row that names our fields best. Titles and export details may stand above it."""

    def merit(row: Row) -> tuple[int, bool, int]:
        fields = row.fields()
        return len(fields), "url" in fields, row.width()

    best, rows_with_urls = None, 0
    for row, below in zip_longest(sample, sample[1:]):
        require_at_most(MAX_COLUMNS, len(row.cells), "columns")
        if any(_is_listed_url(row, below, column) for column in range(len(row.cells))):
            rows_with_urls += 1
        elif merit(row)[0] > min(rows_with_urls, 1) and (best is None or merit(row) > merit(best)):
            best = row
    return best


def _is_listed_url(row: Row, below: Row | None, column: int) -> bool:
    """A heading such as "page.title" reads as a host name too, but has none under it."""
    address = row.address(column)
    if is_full_url(address) or not is_url(address):
        return is_full_url(address)
    return below is not None and is_url(under := below.address(column)) and not is_full_url(under)


def read_table(rows: Iterable[Row]) -> Listing | None:
    """None if no column holds URLs or is headed as text. Blank rows must have been left out."""
    rows = iter(rows)
    sample = list(islice(rows, SAMPLED_ROWS))
    heading = named_heading_row(sample) or _row_above_urls(sample)
    start = sample.index(heading) + 1 if heading else 0
    names = [cell.strip() for cell in heading.cells] if heading else []
    columns = _columns_by_field(names, sample[start:])
    if not columns.keys() - {"id"}:
        return None
    # Two lists pasted together have their headings in the middle.
    above = [
        row for row in sample[:start] if any(is_full_url(row.address(c)) for c in columns.get("url", ()))
    ]
    body = (row for row in chain(above, sample[start:], rows) if not _is_aside(row, names, columns))
    entries = [_entry_of(row, columns, len(names)) for row in up_to_limit(body)]
    return _without_unused_columns(entries, names, columns)


def _row_above_urls(sample: list[Row]) -> Row | None:
    """Headings in words that we don't know."""
    first = next((index for index, row in enumerate(sample) if row.has_url()), 0)
    above = [row for row in sample[:first] if not row.problem and not row.is_comment()]
    widest = max(reversed(above), key=Row.width, default=None)
    return widest if widest and 2 * widest.width() > sample[first].width() else None


def _columns_by_field(names: list[str], sample: list[Row]) -> dict[str, list[int]]:
    """Each field's columns, the likeliest first."""
    columns: dict[str, list[int]] = {}
    for (name, _), column in sorted((m, c) for c, heading in enumerate(names) if (m := meaning_of(heading))):
        # A crawler's "Content" column says what type each page is.
        types = sum(bool(_MEDIA_TYPE.fullmatch(row.text(column))) for row in sample)
        if 2 * types <= sum(bool(row.text(column)) for row in sample):
            columns.setdefault(name, []).append(column)
    named = columns.pop("url", [])
    # "Address" may be a street and "Page" a number, but "URL" means what it says.
    holding = [c for c in named if any(is_url(row.address(c)) for row in sample)]
    surely = [c for c in named if meaning_of(names[c]) == ("url", 0)]
    has_text = bool(columns.keys() & {"snippet", "text"})
    if url_columns := holding or _unnamed_url_columns(names, sample, has_text) or surely:
        columns["url"] = url_columns[:1]
    return columns


def _unnamed_url_columns(names: list[str], sample: list[Row], has_text: bool) -> list[int]:
    width = max((len(row.cells) for row in sample), default=0)
    free = [c for c in range(width) if c >= len(names) or not has_text or not meaning_of(names[c])]
    for test in (is_full_url,) if has_text else (is_full_url, is_url):
        counts = {column: sum(test(row.address(column)) for row in sample) for column in free}
        most = max(counts.values(), default=0)
        found = [column for column, count in counts.items() if count and 2 * count > most]
        if len(found) > 1 and not has_text:
            which = " and ".join(f'"{names[c]}"' if any(names[c : c + 1]) else str(c + 1) for c in found[:2])
            raise InputError(f'columns {which} both hold URLs; give the one to read the heading "url"')
        if len(found) == 1:
            return found
    return []


def _is_aside(row: Row, names: list[str], columns: dict[str, list[int]]) -> bool:
    if row.is_comment() and not any(0 in columns.get(name, ()) for name in _TEXT_FIELDS):
        return True
    return bool(names) and row.text(0) == names[0] and [cell.strip() for cell in row.cells] == names


def _entry_of(row: Row, columns: dict[str, list[int]], headings: int) -> Entry:
    def texts(name: str) -> list[str]:
        return list(dict.fromkeys(filter(None, map(row.text, columns.get(name, ())))))

    require_at_most(MAX_COLUMNS, len(row.cells), "columns")
    problem = row.problem
    if headings and any(map(str.strip, row.cells[headings:])):
        problem = f"more cells than the {headings} headings; put quotes around a cell that holds a separator"
    if problem:
        return Entry(cells=row.cells, problem=f"{row.place}: {problem}")
    entry = Entry(
        id=next(iter(texts("id")), None),
        title=next(iter(texts("title")), ""),
        snippet="\n".join(texts("snippet")),
        text="\n".join(texts("text")),
        cells=row.cells,
    )
    for column in columns.get("url", ()):
        entry.url = row.address(column)
    return checked(entry, row.place)


def _without_unused_columns(entries: list[Entry], names: list[str], columns: dict[str, list[int]]) -> Listing:
    """Margins and trailing separators make columns with no heading and no value."""
    used = {column for column, name in enumerate(names) if name}
    for entry in entries:
        used.update(column for column, cell in enumerate(entry.cells or ()) if cell)
    kept = sorted(used)
    for entry in entries:
        cells = entry.cells or []
        entry.cells = [cells[column] for column in kept[: len(cells)] if column < len(cells)]
    return Listing(entries, columns=list(_headings(kept, names, columns)))


def _headings(kept: list[int], names: list[str], columns: dict[str, list[int]]) -> Iterator[str]:
    for position, column in enumerate(kept, 1):
        if column < len(names):
            yield names[column]
        else:
            yield "url" if column in columns.get("url", ()) else f"column {position}"
