"""Finds a caller's phrases among the words of documents, in any case and inflection."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from webcluster.engine.text.vocabulary import read_words
from webcluster.engine.text.words import Gap, split_words, words_of

ABSENT = -1
_LONGEST_PHRASE = 30  # words that are matched


def phrase_terms(
    phrases: Sequence[str], languages: Sequence[str | None], term_ids: Mapping[str, int]
) -> set[tuple[int, ...]]:
    """Each phrase's term ids, as each of the languages reads it. ABSENT stands for a word of no document."""
    split = [words[:_LONGEST_PHRASE] for words in words_of(phrases) if words] if any(phrases) else []
    distinct = list({word for words in split for word in words})
    found: set[tuple[int, ...]] = set()
    for language in languages if distinct else ():
        term_of = dict(zip(distinct, read_words(distinct, language)[0], strict=True))
        found.update(tuple(term_ids.get(term_of[word], ABSENT) for word in words) for words in split)
    return found


def find_phrases(
    tokens: NDArray[np.int32], gaps: NDArray[np.uint8], phrases: set[tuple[int, ...]]
) -> NDArray[np.bool_]:
    """Marks the tokens that belong to an occurrence of one of the phrases."""
    if not phrases:
        return np.zeros(len(tokens), np.bool_)
    found = np.isin(tokens, [phrase[0] for phrase in phrases if len(phrase) == 1])
    longer = {phrase for phrase in phrases if len(phrase) > 1 and ABSENT not in phrase}
    for start, end in _occurrences(tokens, gaps, longer) if longer else ():
        found[start:end] = True
    return found


def hold_phrases(texts: Sequence[str], phrases: Sequence[str], languages: Iterable[str | None]) -> list[bool]:
    """Whether each text holds one of the phrases, as any of the languages reads them."""
    words = split_words(texts)
    text_of_word = np.repeat(np.arange(len(texts)), words.lengths)
    holds = np.zeros(len(texts), np.bool_)
    for language in languages:
        term_ids: dict[str, int] = {}
        terms = [term_ids.setdefault(term, len(term_ids)) for term in read_words(words.forms, language)[0]]
        tokens = np.array(terms, np.int32)[words.ids]
        holds[text_of_word[find_phrases(tokens, words.gaps, phrase_terms(phrases, [language], term_ids))]] = (
            True
        )
    return list(map(bool, holds))


def _occurrences(
    tokens: NDArray[np.int32], gaps: NDArray[np.uint8], phrases: set[tuple[int, ...]]
) -> Iterator[tuple[int, int]]:
    lengths = defaultdict(set)
    for phrase in phrases:
        lengths[phrase[:2]].add(len(phrase))
    firsts, seconds = zip(*lengths, strict=True)
    could_start = np.isin(tokens[:-1], firsts) & np.isin(tokens[1:], seconds) & (gaps[1:] != Gap.BREAK)
    for start in np.flatnonzero(could_start).tolist():
        for length in lengths.get(tuple(tokens[start : start + 2].tolist()), ()):
            if tuple(tokens[start : start + length].tolist()) in phrases:
                yield start, start + length
