"""Ranks each cluster's candidates, by meaning too where there is an encoder."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, repeat
from math import exp

import numpy as np

from webcluster.engine.features.embedding import Embedding
from webcluster.engine.labels.candidates import Candidate, Sample
from webcluster.engine.labels.excerpt import Flags
from webcluster.engine.labels.phrases import Scores
from webcluster.engine.labels.subjects import Cues, nearest_subjects, subject_candidates, subject_vectors
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import Floats, Topic

# The weights of a log-linear model of which candidate is a good label, fitted as docs/labels.md tells.
_ODDS, _SHARE_POWER = 20, 1.8
_IN_TITLES, _IN_A_SITES_TITLES = 2, 6
_ONE_WORD = 0.37
_SUBJECT, _A_SITES_SUBJECT = 1.4, 0.1
_MEANING, _USUAL_FIT = 2, 1.7

_BROAD = 0.7  # a cluster of which its best phrase covers less may take a heading or a general subject
_ENCODED, _RIVAL = 4, 0.2  # how many options of a cluster at most, and from what share of the best score
_POOR_SUBJECT_FIT = 0.6
_CONTRAST = 0.75  # how much of what a cluster shares with its parent is left out of its meaning
_QUERY = 0.7  # likewise for a phrase and the query, which every result is about


@dataclass(frozen=True)
class Option:
    """A candidate for one cluster."""

    candidate: Candidate
    coverage: Scores  # (sample's rows,) from 0 to 1: how well it describes each
    share: float  # the mean of that
    score: float  # about the odds that it is a good label


def rank_candidates(
    corpus: Corpus, samples: Mapping[int, Sample], topics: Sequence[Topic], embedding: Embedding | None
) -> dict[int, list[Option]]:
    """The options of each topic that has a sample, the best first. Siblings' samples stand together."""
    options = {number: _phrases(sample, sample.shortlist()) for number, sample in samples.items()}
    if embedding is None or (encoder := embedding.encoder) is None:
        return _with_cued_subjects(corpus, samples, options) if corpus.language == "en" else options
    vectors = embedding.vectors
    contested = [
        number
        for number, sample in samples.items()
        if (_is_broad(options[number]) or _rivals(options[number]))
        and vectors[sample.rows].any(axis=1).mean() > 0.5
    ]
    if not contested:
        return options

    # Some encoders put all texts close together. Without the direction that all subjects share, they spread.
    common = _unit(subject_vectors(encoder).mean(axis=0))
    subjects = _without(common, subject_vectors(encoder))
    members: dict[int, tuple[Floats, Floats]] = {}
    for _, group in groupby(contested, lambda number: topics[number].parent):
        siblings = list(group)
        excerpt = samples[siblings[0]].family.excerpt
        documents = _without(common, vectors[excerpt.rows])
        centroid = np.average(documents, axis=0, weights=excerpt.weights[excerpt.groups])
        nearest = nearest_subjects(subjects @ documents.T)
        for number in siblings:
            sample = samples[number]
            members[number] = documents[excerpt.groups == sample.group], centroid
            if _is_broad(options[number]):
                found = [*options[number], *_phrases(sample, sample.headings())]
                found += _subjects(sample, nearest)
                options[number] = _best_first({each.candidate.text: each for each in found}.values())

    rivals = {number: found for number in contested if (found := _rivals(options[number]))}
    if texts := list(dict.fromkeys(each.candidate.text for each in chain.from_iterable(rivals.values()))):
        vector_of = dict(zip(texts, _without(common, encoder.encode(texts)), strict=True))
        query = None if embedding.query is None else _without(common, embedding.query[None])[0]
        for number, found in rivals.items():
            names = np.array([vector_of[each.candidate.text] for each in found])
            options[number] = _by_meaning(options[number], _fits(names, query, *members[number]).tolist())
    return options


def _by_meaning(options: list[Option], fits: list[float]) -> list[Option]:
    """`fits` are those of the first options. The others are taken to fit like the worst of these."""
    return _best_first(
        replace(each, score=each.score * exp(_MEANING * (fit - _USUAL_FIT)))
        for each, fit in zip(options, chain(fits, repeat(min(fits))), strict=False)
        if fit > _POOR_SUBJECT_FIT or not each.candidate.is_subject
    )


def _option(candidate: Candidate, coverage: Scores, weight: float) -> Option:
    share = float(coverage.sum()) / len(coverage)
    return Option(candidate, coverage, share, candidate.score * share**_SHARE_POWER * weight * _ODDS)


def _phrases(sample: Sample, candidates: Iterable[Candidate]) -> list[Option]:
    # A site's texts repeat headings and sample code, so its titles count most.
    titles = _IN_A_SITES_TITLES if sample.family.excerpt.is_one_site else _IN_TITLES
    options = []
    for each in candidates:
        in_titles = 0 if each.is_vague else sample.share_of_titles(each.terms) * each.rarity
        weight = exp(titles * in_titles) * (_ONE_WORD if each.is_one_word else 1)
        options.append(_option(each, sample.coverage(each.terms), weight))
    return _best_first(options)


def _subjects(sample: Sample, nearest: Flags) -> list[Option]:
    # A subject is often the whole site's, as Databases is in a database's manual.
    weight = _A_SITES_SUBJECT if sample.family.excerpt.is_one_site else _SUBJECT
    return [_option(*found, weight) for found in subject_candidates(sample, nearest)]


def _with_cued_subjects(
    corpus: Corpus, samples: Mapping[int, Sample], options: dict[int, list[Option]]
) -> dict[int, list[Option]]:
    """Words are weaker evidence of a subject than vectors, so it is sought only where no phrase will do."""
    unnamed = [
        n for n in samples if all(best.share < 0.5 or best.candidate.is_vague for best in options[n][:1])
    ]
    for family, numbers in groupby(unnamed, lambda number: samples[number].family):
        cues = Cues(corpus, family.excerpt)
        for number in numbers:
            subjects = _subjects(samples[number], cues.nearest_subjects(samples[number].group))
            options[number] = _best_first(options[number] + subjects)
    return options


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
    return units


def _without(direction: Floats, vectors: Floats, part: float = 1) -> Floats:
    return _unit((vectors - part * np.outer(vectors @ direction, direction)).astype(np.float32))


def _is_broad(options: list[Option]) -> bool:
    return not options or options[0].share < _BROAD or options[0].candidate.is_vague


def _rivals(options: list[Option]) -> list[Option]:
    """Encoding is most of what labelling costs, so only what meaning could make the best is checked."""
    if options and options[0].candidate.is_subject:  # no word of the documents vouches for it
        return options[:_ENCODED]
    rivals = [each for each in options[:_ENCODED] if each.score > _RIVAL * options[0].score]
    return rivals if len(rivals) > 1 else []


def _fits(names: Floats, query: Floats | None, members: Floats, parent: Floats) -> Floats:
    """(names,) how well each tells what sets the members apart, plus how central it is to them: 0 to about 2.

    Only ratios of similarities count, so that no encoder's scale matters.
    """
    own = names if query is None else _without(query, names, _QUERY)
    apart = _capped_means(own @ (members - _CONTRAST * parent).T).clip(1e-3)
    coherence = (members * _unit(members.sum(axis=0) - members)).sum(axis=1).mean()
    fits: Floats = apart / apart.max() + (_capped_means(names @ members.T) / max(coherence, 0.05)).clip(
        0, 1.2
    )
    return fits


def _capped_means(similarities: Floats) -> Floats:
    """Capped at the upper quartile, so that a name gains nothing from fitting a few members very well."""
    quartiles = np.sort(similarities, axis=1)[:, [3 * (similarities.shape[1] - 1) // 4]]
    means: Floats = np.minimum(similarities, quartiles).mean(axis=1)
    return means


def _best_first(options: Iterable[Option]) -> list[Option]:
    return sorted(options, key=lambda option: -option.score)
