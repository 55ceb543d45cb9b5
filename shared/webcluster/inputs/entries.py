"""The one form that every source of documents is brought into."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

Fields: TypeAlias = Mapping[str, str]  # our field names, to a table's headings or to paths in a record


class InputError(ValueError):
    """The input can't be used. The message names the cause and the remedy."""


class TooManyDocuments(InputError):
    """The input is past a stated limit."""


class AmbiguousInput(InputError):
    """The input could mean several things. Mapping `field` to one of `choices` settles it."""

    def __init__(self, message: str, field: str, choices: Sequence[str]) -> None:
        super().__init__(message)
        self.field = field
        self.choices = list(choices)


class SheetCell(TypedDict):
    """A spreadsheet's cell that is more than its text."""

    text: str  # as a CSV file would hold it: "00042", "12.5%", "2026-03-01"
    value: NotRequired[float | bool]  # a date or time is Excel's count of days since 1900
    format: NotRequired[str]  # Excel's number format, such as "0.0%"
    link: NotRequired[str]


Cell: TypeAlias = str | int | float | bool | SheetCell


def cell_text(cell: Cell) -> str:
    if isinstance(cell, dict):
        return cell["text"]
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


@dataclass
class Entry:
    """One document as it was supplied. Its text is cleaned when it is stored, not here."""

    id: str | int | None = None
    url: str | None = None
    title: str = ""
    snippet: str = ""
    text: str = ""
    vector: list[float] | None = None  # the caller's own embedding
    cells: list[Cell] | None = None  # its row in an uploaded table, for the export
    problem: str | None = None  # why it can't be read, such as "line 7: not a URL"


@dataclass
class Listing:
    """The documents of a file or a search engine's reply, and how they were read."""

    entries: list[Entry]
    format: str = ""  # such as "csv", "rss" or "solr"
    fields: dict[str, str] = field(default_factory=dict)  # the column or key behind each of our fields
    # "always" where the words beside a URL are notes, which stand in only if its page can't be read.
    fetch: Literal["missing", "always", "never"] = "missing"
    columns: list[str] = field(default_factory=list)  # the headings over each entry's cells
    query: str | None = None  # where the input itself names one
    notes: list[str] = field(default_factory=list)  # for the job's notes, such as that a reply is partial
    is_search: bool = False  # a search engine's reply, which may rightly be empty
    sitemaps: list[str] = field(default_factory=list)  # what a sitemap index lists, in place of entries

    def report(self) -> dict[str, Any] | None:
        """What a job keeps of how it was read."""
        return {"format": self.format, "fields": self.fields, "notes": self.notes} if self.format else None
