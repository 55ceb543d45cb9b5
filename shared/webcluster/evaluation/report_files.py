"""The WebCluster report's line-by-line files: answers in `.ans`, and cluster numbers in `clusters.out`."""

import re
import unicodedata

from webcluster.engine.types import UNCLUSTERED
from webcluster.inputs.entries import InputError
from webcluster.inputs.lines import numbered_lines

_UNJUDGED = ("-", "?")
# A spreadsheet quotes cells, pads rows with separators and writes whole numbers as 2.0.
_AROUND = " \t\u00a0\u200b\ufeff\"',;"
_WHOLE = re.compile(r"([-+]?\d{1,9})(?:[.,]0+)?")


def values_of(text: str) -> list[tuple[int, str]]:
    """Each line's number and value, without blank lines and comments."""
    values = ((number, " ".join(line.strip(_AROUND).split())) for number, line in numbered_lines(text))
    return [(number, value) for number, value in values if value]


def whole_number(value: str) -> int | None:
    match = _WHOLE.fullmatch(value.replace("−", "-"))
    return int(match[1]) if match else None


def read_cluster_numbers(text: str) -> list[int]:
    """One number a document; a negative one means unclustered."""
    groups = []
    for line, value in values_of(text):
        if (number := whole_number(value)) is None:
            raise InputError(f"line {line} is not a cluster's number; give one a line, or -1 for none")
        groups.append(max(number, UNCLUSTERED))
    return groups


def read_answers(text: str, document_count: int) -> list[str | None]:
    """The number of categories, then each document's category: None for "-" or "?".

    The categories' names may come between the two, and the documents then give them by number, from 1.
    """
    values = values_of(text)
    categories = whole_number(values[0][1]) if values else None
    if categories is None:
        categories = len(values)  # the count adds nothing but a check, so it may be left out
    else:
        del values[0]
    names: dict[str, str] = {}
    if len(values) == categories + document_count and (legend := _legend(values[:categories])):
        names, values = legend, values[categories:]
    if len(values) != document_count:
        raise InputError(
            f"it has {len(values):,} answers for {document_count:,} documents; give the number of "
            'categories, then one line for each document, with "-" where there is no answer'
        )
    labels: list[str | None] = []
    for line, value in values:
        if value in _UNJUDGED:
            labels.append(None)
            continue
        labels.append(names.setdefault(_key(value), value))
        if len(names) > categories and len(set(names.values())) > categories:
            raise InputError(
                f"line {line}: {value[:50]!r} makes more than the {categories} categories that the first "
                "line states; correct the spelling or the count"
            )
    return labels


def _legend(values: list[tuple[int, str]]) -> dict[str, str] | None:
    """Each category's name, by that name and by its number; None unless these lines are distinct names."""
    names = {_key(name): name for _, name in values if whole_number(name) is None and name not in _UNJUDGED}
    if len(names) < len(values):
        return None
    return names | {str(number): name for number, name in enumerate(names.values(), 1)}


def _key(value: str) -> str:
    number = whole_number(value)
    return unicodedata.normalize("NFKC", value).casefold() if number is None else str(number)
