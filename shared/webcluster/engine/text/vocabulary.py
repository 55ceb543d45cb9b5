"""Gives every written word its term, and every term its role."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.text.corpus import Role
from webcluster.engine.text.stems import bare, fold, stem
from webcluster.engine.text.stop_words import word_roles
from webcluster.engine.types import Integers

_LONGEST_WORD = 40
_SPELT_LIKE_STOP_WORDS = {"US": "u.s", "IT": "i.t", "WHO": "w.h.o"}
_NUMBER = re.compile(r"(?:[a-z]\.|v)?[\d.,]+(?:st|nd|rd|th|s|am|pm)?")  # 21st, v2.4, the section E.21
_DOMAIN = re.compile(r"^(?:www|WWW)\.|.\.(?:[cC]om|COM|org|net|edu|gov|info|co|de|ru|uk|tr|fr|html?|php)\b")
_HIRAGANA = re.compile("[\u3041-\u309f]{1,4}")  # so short a run is an ending or a particle
_FIRST_IDEOGRAPH = "\u3400"


@dataclass(frozen=True)
class Vocabulary:
    term_ids: dict[str, int]
    spellings: list[str]
    roles: NDArray[np.uint8]  # (terms,)
    term_of_form: NDArray[np.int32]  # (forms,)


def build_vocabulary(
    forms: Sequence[str], uses: Integers, languages: Sequence[str | None], language_of_form: Integers
) -> Vocabulary:
    """`uses` counts each form's occurrences; `language_of_form` points into `languages`."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    term_of_form = np.zeros(len(forms), np.int32)
    role_of_form = np.zeros(len(forms), np.uint8)
    for number, language in enumerate(languages):
        chosen = np.flatnonzero((language_of_form == number) & (uses > 0))
        terms, roles = read_words([forms[form] for form in chosen.tolist()], language)
        term_of_form[chosen] = list(map(numbers.__getitem__, terms))
        role_of_form[chosen] = roles
    by_use = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    usual = by_use[np.unique(term_of_form[by_use], return_index=True)[1]]
    spellings = [
        word
        if (word := forms[form]).isalnum() and languages[language] != "ko"
        else bare(word, languages[language])
        for form, language in zip(usual.tolist(), language_of_form[usual].tolist(), strict=True)
    ]
    return Vocabulary(dict(numbers), spellings, role_of_form[usual], term_of_form)


def read_words(forms: Sequence[str], language: str | None) -> tuple[list[str], NDArray[np.uint8]]:
    """Each form's term and role."""
    listed, size = word_roles(language), len(forms)
    folded = fold(forms, language)
    terms = stem(folded, language)
    roles = np.fromiter(map(listed.get, folded, repeat(Role.SUBJECT)), np.uint8, size)
    lengths = np.fromiter(map(len, folded), np.intp, size)
    is_plain = (
        np.fromiter(map(str.isalpha, folded), np.bool_, size) & (lengths > 1) & (lengths <= _LONGEST_WORD)
    )
    for at in np.flatnonzero((roles == Role.SUBJECT) & (~is_plain | (language == "ja"))).tolist():
        roles[at] = _role_by_shape(forms[at], folded[at])
    # Stop words keep their endings, and so do words that would become one: "cans" is not "can".
    roles_of_stems = np.fromiter(map(listed.get, terms, repeat(Role.SUBJECT)), np.uint8, size)
    roles[(roles == Role.SUBJECT) & (roles_of_stems >= Role.CONNECTOR)] = Role.GENERIC  # "appears"
    for at in np.flatnonzero(np.maximum(roles, roles_of_stems) >= Role.CONNECTOR).tolist():
        terms[at] = folded[at]
        if forms[at] in _SPELT_LIKE_STOP_WORDS:
            terms[at], roles[at] = _SPELT_LIKE_STOP_WORDS[forms[at]], Role.GENERIC
    return terms, roles


def _role_by_shape(form: str, word: str) -> int:
    if len(word) > _LONGEST_WORD or _HIRAGANA.fullmatch(word) or _DOMAIN.search(form):
        return Role.NONE
    if len(word) == 1 and word >= _FIRST_IDEOGRAPH:
        return Role.SUBJECT
    if len(word) == 1 or _NUMBER.fullmatch(word):
        return Role.DETAIL
    return Role.SUBJECT
