"""Gives each cluster its options, phrases and general subjects, with the odds that each is a good label."""

from collections.abc import Mapping
from itertools import groupby
from math import exp, log

import numpy as np

from webcluster.engine.features.embedding import Embedding
from webcluster.engine.labels.candidates import Sample
from webcluster.engine.labels.meaning import Meanings
from webcluster.engine.labels.odds import MEANING, PHRASES, Odds, PhraseEvidence
from webcluster.engine.labels.options import Option, best_first
from webcluster.engine.labels.subject_options import CueWords, SubjectFinder
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import Floats

# A phrase's strength, by which it is compared with its rivals:
_SHARE_POWER, _ONE_WORD = 1.8, 0.37
_IN_TITLES, _IN_A_SITES_TITLES = 2, 6  # a site's texts repeat headings and sample code
_MOST = 0.6  # of a cluster
_EVERYWHERE = 0.5  # of a site's pages

_SURE = 0.3  # the log-odds from which a cluster's phrases are not encoded
_ENCODED, _RIVAL = 2, 1.0  # how many at most, and how far below the best


def rank_candidates(
    corpus: Corpus, samples: Mapping[int, Sample], cue_words: CueWords, embedding: Embedding | None
) -> dict[int, list[Option]]:
    """The options of each topic that has a sample, the best first. Siblings' samples stand together."""
    if not samples:
        return {}
    is_one_site = next(iter(samples.values())).family.excerpt.is_one_site
    everywhere = _terms_all_over_a_site(corpus) if is_one_site else set()
    meanings = Meanings(embedding, embedding.encoder) if embedding and embedding.encoder else None
    subjects = meanings.subjects if meanings else None
    options: dict[int, list[Option]] = {}
    members: dict[int, Floats] = {}  # of the clusters that are in doubt
    for family, group in groupby(samples, lambda number: samples[number].family):
        phrases = {number: _phrases(samples[number], everywhere) for number in group}
        options |= {number: best_first(found) for number, found in phrases.items()}
        # Cue words alone are weaker evidence than vectors, so they count only where no phrase will do.
        if not (
            numbers := [n for n in phrases if meanings or all(each.share < _MOST for each in phrases[n])]
        ):
            continue
        vectors = meanings.documents(family.excerpt.rows) if meanings else None
        finder = SubjectFinder(corpus, family.excerpt, cue_words, vectors, subjects)
        for number in numbers:
            sample = samples[number]
            options[number] = best_first(phrases[number] + finder.options(sample))
            if vectors is not None and _rivals(options[number]) and vectors[sample.documents].any():
                members[number] = vectors[sample.documents]
    if meanings and members:
        options |= _by_meaning({number: options[number] for number in members}, members, meanings)
    return options


def _by_meaning(
    options: Mapping[int, list[Option]], members: Mapping[int, Floats], meanings: Meanings
) -> dict[int, list[Option]]:
    rivals = {number: _rivals(found) for number, found in options.items()}
    texts = list(dict.fromkeys(each.candidate.text for found in rivals.values() for each in found))
    vector_of = dict(zip(texts, meanings.phrases(texts), strict=True))
    for number, found in rivals.items():
        phrases = np.array([vector_of[each.candidate.text] for each in found])
        for each, evidence in zip(found, meanings.evidence(phrases, members[number]), strict=True):
            gain = MEANING.odds(evidence)
            each.odds = Odds(each.odds.whole + gain.whole, each.odds.part + gain.part)
    return {number: best_first(found) for number, found in options.items()}


def _rivals(options: list[Option]) -> list[Option]:
    """Encoding is slow, so only phrases that might win, and might not deserve to, are checked."""
    if not options or options[0].odds.whole > _SURE:
        return []
    close = (each for each in options[:_ENCODED] if each.odds.whole > options[0].odds.whole - _RIVAL)
    return [each for each in close if each.candidate.subject is None]


def _phrases(sample: Sample, everywhere: set[int]) -> list[Option]:
    # "Debian" says nothing in Debian's manual.
    candidates = [
        each
        for each in sample.shortlist()
        if not (each.is_one_word and not each.is_plain_noun and each.terms <= everywhere)
    ]
    if not candidates:
        return []
    size = len(sample.rows)
    coverage, in_titles = sample.coverage([each.terms for each in candidates])
    shares, titles = (coverage.sum(axis=1) / size).tolist(), (in_titles.sum(axis=1) / size).tolist()
    holders = (coverage == 1).sum(axis=1).tolist()
    per_title = _IN_A_SITES_TITLES if sample.family.excerpt.is_one_site else _IN_TITLES
    strengths = [
        each.support
        * each.fitness
        * share**_SHARE_POWER
        * exp(per_title * title * each.rarity)
        * (_ONE_WORD if each.is_one_word else 1)
        for each, share, title in zip(candidates, shares, titles, strict=True)
    ]
    strongest = max(*strengths, 1e-9)
    options = []
    for n, each in enumerate(candidates):
        evidence = PhraseEvidence(
            constant=1,
            log_size=log(size),
            log_strength=log(strengths[n] / strongest + 0.01),
            log_fitness=log(each.fitness + 0.02),
            log_share=log(shares[n] + 0.05),
            share_of_holders=holders[n] / size,
            share_of_titles=titles[n],
            dominance=(holders[n] / size) ** 2 * (strengths[n] == strongest),
            is_in_no_title=sample.has_titles and not titles[n],
            is_for_two=size == 2,
            has_one_holder=holders[n] <= 1,
            is_one_word=each.is_one_word,
            has_query=each.has_query,
            has_cue=each.has_cue,
        )
        is_word = each.is_one_word and each.is_plain_noun and holders[n] < size
        is_telling = not is_word and (titles[n] > 0 or not sample.has_titles)
        options.append(Option(each, coverage[n], shares[n], PHRASES.odds(evidence), is_telling))
    return options


def _terms_all_over_a_site(corpus: Corpus) -> set[int]:
    pages = np.bincount(corpus.counts.indices)
    return set(np.flatnonzero(pages > _EVERYWHERE * len(corpus.documents)).tolist())
