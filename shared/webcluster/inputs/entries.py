"""The one form that every source of documents is brought into."""

from dataclasses import dataclass, field


class InputError(ValueError):
    """The input can't be used. The message names the cause and the remedy."""


class TooManyDocuments(InputError):
    """The input is past a stated limit."""


@dataclass(slots=True)
class Entry:
    """One document as it was supplied. Its text is cleaned when it is stored, not here."""

    id: str | int | None = None
    url: str | None = None
    title: str = ""
    snippet: str = ""
    text: str = ""
    vector: list[float] | None = None  # the caller's own embedding
    cells: list[str] | None = None  # its row in an uploaded table, for the export
    problem: str | None = None  # why it can't be read, such as "line 7: not a URL"


@dataclass
class Listing:
    entries: list[Entry]
    columns: list[str] = field(default_factory=list)  # the headings over each entry's cells
    query: str | None = None  # where the input itself names one
    is_search: bool = False  # a search engine's reply, which may rightly be empty
