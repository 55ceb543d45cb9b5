"""Removes what a publisher puts around any text: numbering, agencies' credits and navigation."""

import re
from collections.abc import Sequence
from dataclasses import replace

from webcluster.engine.text.stop_words import listed_words
from webcluster.engine.types import Document

# "3.2. ", "E.21. ", "Chapter 37. ", "Anhang B. " and "第 9 章 ". A bare number stays: "3. Liga".
_NUMBERING = re.compile(
    r"^(?:(?:\d+|[A-Z])(?:\.\d+)+\.|(?P<word>[^\W\d]{3,10})\s(?:\d{1,3}|[A-Z]|[IVX]{2,5})\.|第\s?\d+\s?章)\s(?=\S)",
    re.MULTILINE,
)
# "LONDON (Reuters) - "
_DATELINE = re.compile(r"\s?(?:[A-Z]{3}[\w ./,]{0,40})?\([A-Z][A-Za-z .]{1,24}\)\s?(?:--?|[–—]) ")
# "… after the vote. Wien – The", where a teaser comes first
_PLACE = re.compile(r"(?<=[.!?] )[A-ZÄÖÜ][\w.]+(?:[ /][A-ZÄÖÜ][\w.]+)? [–-] (?=[A-ZÄÖÜ])")
_CREDIT = re.compile(r" \(([\w .]{2,25})\)$")
_NAVIGATION = re.compile(
    r"^Prev(?:ious)?\b.{0,120}\bNext$|\b[a-z]{2}(?:-[a-z]{2})?(?:\s{1,3}\|\s{1,3}[a-z]{2}(?:-[a-z]{2})?\b){2,}",
    re.MULTILINE,
)
_HABIT = 0.25  # of a list: fewer match by chance
_LEAD = 500  # characters of a text that are searched


def without_furniture(documents: Sequence[Document]) -> list[Document]:
    has_places = (
        sum(bool(_PLACE.search(each.text, 0, _LEAD)) for each in documents) > _HABIT * len(documents) + 2
    )
    return [_without(document, has_places) for document in documents]


def _unless_a_name(numbering: re.Match[str]) -> str:
    """ "Apollo 13. The crew" keeps its number."""
    word = numbering["word"]
    return numbering[0] if word and word.lower() not in listed_words("en", "divisions") else ""


def _without(document: Document, has_places: bool) -> Document:
    title, lead = _NUMBERING.sub(_unless_a_name, document.title), document.text[:_LEAD]
    if (credit := _CREDIT.search(title)) and lead.startswith(f"{credit[1]} - "):
        title, lead = title[: credit.start()], lead.removeprefix(f"{credit[1]} - ")
    elif dateline := _DATELINE.match(lead):
        lead = lead[dateline.end() :]
    if has_places:
        lead = _PLACE.sub("", lead, count=1)
    if "\n" in lead or "|" in lead:
        lead = _NAVIGATION.sub("", _NUMBERING.sub(_unless_a_name, lead))
    if title == document.title and len(lead) == min(len(document.text), _LEAD):
        return document
    return replace(document, title=title, text=lead + document.text[_LEAD:])
