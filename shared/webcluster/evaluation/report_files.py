"""The WebCluster report's line-by-line files: answers in `.ans`, and cluster numbers in `clusters.out`."""

import re

from webcluster.engine.types import UNCLUSTERED
from webcluster.evaluation.labels import loose_label, tidy_label
from webcluster.inputs.entries import InputError
from webcluster.inputs.formats.text import numbered_lines

_UNJUDGED = {"-", "?"}
# A spreadsheet quotes cells, pads rows with separators and writes whole numbers as 2.0.
_AROUND = " \t\u00a0\u200b\ufeff\"',;"
_WHOLE = re.compile(r"([-+]?\d{1,9})(?:[.,]0+)?")


def values_of(text: str) -> list[tuple[int, str]]:
    """Each line's number and value, without blank lines and comments."""
    values = ((number, line.strip(_AROUND)) for number, line in numbered_lines(text))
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
    values = [(line, _spelling(value)) for line, value in values_of(text)]
    stated = whole_number(values[0][1]) if values else None
    if stated is not None:
        del values[0]
        if len(values) == stated + document_count and (names := _legend(values[:stated])):
            values = [(line, names.get(value, value)) for line, value in values[stated:]]
    if len(values) != document_count:
        raise InputError(
            f"it has {len(values):,} answers for {document_count:,} documents; give the number of "
            'categories, then one line for each document, with "-" where there is no answer'
        )
    if stated is not None and len({value for _, value in values} - _UNJUDGED) <= stated:
        return [None if value in _UNJUDGED else value for _, value in values]
    # The count does not vouch for "beer" and "Beer" being two categories, so they are one.
    firsts: dict[str, str] = {}
    for line, value in values:
        if value not in _UNJUDGED:
            firsts.setdefault(loose_label(value), value)
        if stated is not None and len(firsts) > stated:
            raise InputError(
                f"line {line}: {value[:50]!r} makes more than the {stated} categories that the first "
                "line states; correct the spelling or the count"
            )
    return [firsts.get(loose_label(value)) for _, value in values]


def _legend(values: list[tuple[int, str]]) -> dict[str, str] | None:
    """Each category's name by its number; None unless these lines are distinct names."""
    names = [name for _, name in values if whole_number(name) is None and name not in _UNJUDGED]
    return {str(n): name for n, name in enumerate(names, 1)} if len(set(names)) == len(values) else None


def _spelling(value: str) -> str:
    number = whole_number(value := tidy_label(value))
    return value if number is None else str(number)
