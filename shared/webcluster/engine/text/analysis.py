"""Turns documents into a corpus, stage by stage."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from webcluster.engine.text.abridging import abridged, reading_limit
from webcluster.engine.text.boilerplate import without_boilerplate
from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.text.duplicates import fold_near_copies, fold_repeats
from webcluster.engine.text.furniture import without_furniture
from webcluster.engine.text.language import commonest, detect_languages
from webcluster.engine.text.matching import ABSENT, find_phrases, phrase_terms
from webcluster.engine.text.sites import without_site_names
from webcluster.engine.text.teasers import without_teasers
from webcluster.engine.text.vocabulary import build_vocabulary
from webcluster.engine.text.words import Gap, Words, split_words, words_of
from webcluster.engine.types import Document, Integers
from webcluster.parameters import Parameters
from webcluster.urls import host_of

_LANGUAGE_SAMPLE = 600  # characters
_BATCH_ROWS = 4096


def analyse(documents: Sequence[Document], parameters: Parameters) -> Corpus:
    sources, rows = fold_repeats(documents)
    cleaned = [documents[position] for position in sources.tolist()]
    hosts = [host_of(document.url) if document.url else "" for document in cleaned]
    cleaned = without_boilerplate(without_teasers(without_furniture(cleaned)), hosts, parameters.query)
    cleaned = without_site_names(cleaned, hosts, parameters.query)
    words, kept, row_of_cleaned = _distinct_words(cleaned)
    cleaned, sources, rows = [cleaned[row] for row in kept.tolist()], sources[kept], row_of_cleaned[rows]

    languages = _languages(cleaned, parameters)
    spoken = [language for language, _ in Counter(languages).most_common()]
    uses, language_of_form = _form_languages(words, [spoken.index(code) for code in languages], len(spoken))
    vocabulary = build_vocabulary(words.forms, uses, spoken, language_of_form)
    term_ids, roles = vocabulary.term_ids, vocabulary.roles

    query = phrase_terms([parameters.query or ""], spoken, term_ids)
    is_query = np.zeros(len(term_ids), np.bool_)
    is_query[[term for terms in query for term in terms if term != ABSENT]] = True
    unwanted = {
        terms for terms in phrase_terms(parameters.stop_words, spoken, term_ids) if ABSENT not in terms
    }
    roles[[terms[0] for terms in unwanted if len(terms) == 1]] = Role.NONE
    if phrases := {terms for terms in unwanted if len(terms) > 1}:
        # A stop phrase is dropped where it stands, since its words still count elsewhere.
        words = _without(words, find_phrases(vocabulary.term_of_form[words.ids], words.gaps, phrases))

    tokens, offsets = vocabulary.term_of_form[words.ids], _offsets(words)
    is_short = np.fromiter(map(len, term_ids), np.intp) < 3
    return Corpus(
        documents=cleaned,
        positions=np.unique(rows, return_index=True)[1],
        sources=sources,
        hosts=[hosts[row] for row in kept.tolist()],
        rows=rows,
        language=commonest(languages),
        languages=languages,
        terms=list(term_ids),
        term_ids=term_ids,
        spellings=vocabulary.spellings,
        is_stop=(roles >= Role.CONNECTOR) | ((roles == Role.DETAIL) & is_short),
        is_query=is_query,
        query_phrases=query,
        roles=roles,
        tokens=tokens,
        offsets=offsets,
        title_lengths=words.lengths[::2],
        counts=_counts(tokens, offsets, len(term_ids)),
        forms=words.forms,
        token_forms=words.ids,
        gaps=words.gaps,
    )


def _distinct_words(documents: Sequence[Document]) -> tuple[Words, Integers, Integers]:
    """The words of titles and texts in turn, without near copies; the rows kept; and each document's."""
    limit = reading_limit([len(document.text) for document in documents])
    words = split_words(
        part for document in documents for part in (document.title, abridged(document.text, limit))
    )
    if any(document.vector is not None for document in documents):  # these may differ where the words don't
        return words, np.arange(len(documents)), np.arange(len(documents))
    lowered = list(map(str.lower, words.forms))
    form_of = dict(zip(lowered, count()))
    caseless = np.fromiter(map(form_of.__getitem__, lowered), np.int32, len(lowered))
    read, offsets = words.ids, _offsets(words)

    def whole_words(row: int) -> list[str]:
        if len(documents[row].text) > limit:
            return words_of([f"{documents[row].title}\n{documents[row].text}".lower()])[0]
        return [lowered[form] for form in read[offsets[row] : offsets[row + 1]].tolist()]

    kept, rows = fold_near_copies(caseless[read], offsets, whole_words)
    if len(kept) < len(documents):
        is_kept = np.zeros(len(documents), np.bool_)
        is_kept[kept] = True
        stays = np.repeat(is_kept, np.diff(offsets))
        words = Words(words.forms, words.ids[stays], words.gaps[stays], words.lengths[np.repeat(is_kept, 2)])
    return words, kept, rows


def _offsets(words: Words) -> Integers:
    return np.concatenate([[0], np.cumsum(words.lengths)[1::2]]).astype(np.intp)


def _languages(documents: Sequence[Document], parameters: Parameters) -> list[str | None]:
    if parameters.language:
        return [parameters.language] * len(documents)
    return detect_languages(
        [f"{document.title[:100]} {abridged(document.text, _LANGUAGE_SAMPLE)}" for document in documents]
    )


def _form_languages(
    words: Words, language_of_row: list[int], language_count: int
) -> tuple[Integers, Integers]:
    """How often each form is used, and the language that uses it most: a word has one stem in a job."""
    of_token = np.repeat(np.array(language_of_row, np.uint8), np.diff(_offsets(words)))
    total, most, winner = np.zeros((3, len(words.forms)), np.intp)
    for language in range(language_count):
        uses = np.zeros_like(total)
        np.add.at(uses, words.ids[of_token == language], 1)
        winner[uses > most] = language
        most = np.maximum(most, uses)
        total += uses
    return total, winner


def _without(words: Words, unwanted: NDArray[np.bool_]) -> Words:
    gaps = words.gaps.copy()
    gaps[1:][unwanted[:-1]] = Gap.BREAK
    texts = np.searchsorted(np.cumsum(words.lengths), np.flatnonzero(unwanted), side="right")
    lengths = words.lengths - np.bincount(texts, minlength=len(words.lengths))
    return Words(words.forms, words.ids[~unwanted], gaps[~unwanted], lengths)


def _counts(tokens: NDArray[np.int32], offsets: Integers, term_count: int) -> csr_array:
    batches = []
    for first in range(0, max(len(offsets) - 1, 1), _BATCH_ROWS):
        bounds = offsets[first : first + _BATCH_ROWS + 1]
        terms = tokens[bounds[0] : bounds[-1]].copy()
        starts = (bounds - bounds[0]).astype(np.int32)
        batch = csr_array((np.ones(len(terms), np.float32), terms, starts), (len(bounds) - 1, term_count))
        batch.sum_duplicates()
        batches.append(batch)
    return batches[0] if len(batches) == 1 else vstack(batches, format="csr")
