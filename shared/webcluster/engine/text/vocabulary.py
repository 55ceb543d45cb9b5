"""Gives every written word its term, and every term its role."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.text.corpus import Role
from webcluster.engine.text.stems import bare, fold, stem
from webcluster.engine.text.stop_words import word_roles
from webcluster.engine.types import Integers

_LONGEST_WORD = 40
_SPELT_LIKE_STOP_WORDS = {"US": "u.s", "IT": "i.t", "WHO": "w.h.o"}
_NUMBER = re.compile(r"[\d.,]+(?:st|nd|rd|th|s)?")
_DOMAIN = re.compile(r"^(?:www|WWW)\.|\.(?:[cC]om|COM|org|net|edu|gov|info|co|de|ru|uk|tr|fr|html?|php)\b")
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
    spellings = [forms[form] for form in usual.tolist()]
    for term, language in enumerate(language_of_form[usual].tolist()):
        if not spellings[term].isascii() or "'" in spellings[term]:
            spellings[term] = bare(spellings[term], languages[language])
    return Vocabulary(dict(numbers), spellings, role_of_form[usual], term_of_form)


def read_words(forms: Sequence[str], language: str | None) -> tuple[list[str], list[int]]:
    """Each form's term and role."""
    listed = word_roles(language)
    folded = fold(forms, language)
    distinct = list(dict.fromkeys(folded))
    stem_of = dict(zip(distinct, stem(distinct, language), strict=True))
    terms, roles = [], []
    for form, word in zip(forms, folded, strict=True):
        term, role = stem_of[word], listed.get(word)
        if role is None:
            is_plain = word.isalpha() and 1 < len(word) <= _LONGEST_WORD and language != "ja"
            role = Role.SUBJECT if is_plain else _role_by_shape(form, word)
        if role >= Role.CONNECTOR:
            term = word
            if form in _SPELT_LIKE_STOP_WORDS:
                term, role = _SPELT_LIKE_STOP_WORDS[form], Role.GENERIC
        elif listed.get(term, role) >= Role.CONNECTOR:
            term = word  # "cans" must not become "can"
        terms.append(term)
        roles.append(role)
    return terms, roles


def _role_by_shape(form: str, word: str) -> int:
    if len(word) > _LONGEST_WORD or _HIRAGANA.fullmatch(word) or _DOMAIN.search(form):
        return Role.NONE
    if len(word) == 1 and word >= _FIRST_IDEOGRAPH:
        return Role.SUBJECT
    if len(word) == 1 or _NUMBER.fullmatch(word):
        return Role.DETAIL
    return Role.SUBJECT
