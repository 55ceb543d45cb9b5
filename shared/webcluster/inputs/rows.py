"""A table's rows, from a CSV file or a workbook, and which of them holds the headings."""

from dataclasses import dataclass, field
from itertools import zip_longest
from statistics import median_low

from webcluster.inputs.addresses import is_full_url, is_url, urls_in_cell
from webcluster.inputs.bounds import MAX_COLUMNS, require_at_most
from webcluster.inputs.entries import Cell, Fields
from webcluster.inputs.names import field_of, simplified

SAMPLED_ROWS = 60


@dataclass(slots=True)
class Row:
    place: str  # such as "line 7"
    cells: list[str]
    # By column, a workbook's cells that aren't just text.
    typed: dict[int, Cell] = field(default_factory=dict)
    problem: str | None = None
    line: str = ""  # in a text file, as it was written

    def text(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    def address(self, column: int) -> str:
        """The first URL that the cell shows, or else the one that it links to."""
        shown, cell = urls_in_cell(self.text(column))[0], self.typed.get(column)
        if not isinstance(cell, dict) or (is_full_url(shown) and not shown.endswith(("…", "..."))):
            return shown
        return cell.get("link", shown)

    def has_url(self) -> bool:
        return any(is_url(self.address(column)) for column in range(len(self.cells)))

    def width(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    def is_comment(self) -> bool:
        return self.text(0).startswith("#") and self.width() == 1

    def named(self, fields: Fields) -> set[str]:
        """Our fields that its cells name, if they are headings."""
        if self.is_comment():
            return set()
        names = set(map(simplified, self.cells)) if fields else set()
        mapped = {ours for ours, theirs in fields.items() if simplified(theirs) in names}
        return mapped | set(filter(None, map(field_of, self.cells)))


def heading_row(sample: list[Row], fields: Fields) -> Row | None:
    """A title and export details may stand above it."""
    named = named_heading_row(sample, fields)
    first = next((index for index, row in enumerate(sample) if row.has_url()), None)
    if first is None:
        return named or next((row for row in sample if _spans(row, sample)), None)
    above = [row for row in sample[:first] if not row.problem and not row.is_comment()]
    widest = max(reversed(above), key=Row.width, default=None)
    if widest is None or 2 * widest.width() <= sample[first].width():
        return named
    return named if named and 2 * named.width() > widest.width() else widest


def named_heading_row(sample: list[Row], fields: Fields) -> Row | None:
    """The headings, if they name any of our fields."""
    candidates, rows_with_urls = [], 0
    for row, below in zip_longest(sample, sample[1:]):
        require_at_most(MAX_COLUMNS, len(row.cells), "columns")
        if any(_is_listed_url(row, below, column) for column in range(len(row.cells))):
            rows_with_urls += 1
        elif len(row.named(fields)) > min(rows_with_urls, 1):
            candidates.append(row)
    # A later row that reads "Summary,Text" is data, unless the first was a detail such as "Title,My export".
    naming_urls = [row for row in candidates if rows_with_urls and "url" in row.named(fields)]
    if naming_urls:
        return max(naming_urls, key=lambda row: (len(row.named(fields)), row.width()))
    spanning = [row for row in candidates if _spans(row, sample)] or candidates
    if len(spanning) > 1 and sample.index(spanning[1]) == sample.index(spanning[0]) + 1:
        return spanning[1] if spanning[1].named(fields) > spanning[0].named(fields) else spanning[0]
    return spanning[0] if spanning else None


def _spans(row: Row, sample: list[Row]) -> bool:
    """Whether it is about as wide as the table. One heading may be blank, as over a data frame's index."""
    usual = median_low(map(Row.width, sample))
    return not row.is_comment() and row.width() >= max(usual - 1, min(usual, 2))


def _is_listed_url(row: Row, below: Row | None, column: int) -> bool:
    """A heading such as "page.title" reads as a host name too, but has none under it."""
    address = row.address(column)
    if is_full_url(address) or not is_url(address):
        return is_full_url(address)
    return below is not None and is_url(under := below.address(column)) and not is_full_url(under)
