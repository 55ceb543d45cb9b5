"""Ranks each cluster's candidates, by meaning too where there is an encoder."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, groupby

import numpy as np

from webcluster.engine.features.embedding import Embedding
from webcluster.engine.labels.candidates import Candidate, Sample
from webcluster.engine.labels.phrases import Scores
from webcluster.engine.labels.subjects import Cues, nearest_subjects, subject_candidates, subject_vectors
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import Floats, Topic

_BROAD = 0.7  # a cluster of which its best phrase covers less may take a heading or a general subject
_NEEDS_NO_HEADING = 0.3  # a phrase's score
_CLEAR_LEAD = 0.4  # the runner-up's score, as a share of the best
_FIT_POWER = 3
_SUBJECT_FIT_POWER, _LEAST_SUBJECT_FIT = (
    1.5,
    0.3,
)  # an abstract name fits less, and was chosen by meaning already
_MAJORITY_POWER = 1.5  # against a name for less than half of its cluster
_WIDESPREAD = 0.2  # of a cluster
_CONTRAST = 0.75  # how much of what a cluster shares with its parent is left out of its meaning
_QUERY = 0.7  # likewise for a phrase and the query, which every result is about
_NEAR, _CENTRAL = 0.6, 0.8  # a name's similarity to the members, as a share of their centroid's


class Option:
    """A candidate for one cluster."""

    def __init__(self, candidate: Candidate, coverage: Scores, fit: float = 1) -> None:
        self.candidate = candidate
        self.coverage = coverage  # (sample's rows,) from 0 to 1: how well it describes each
        self.fit = fit  # by meaning, as a share of the best fit among the cluster's options
        self.share = float(coverage.sum()) / len(coverage)
        power = _SUBJECT_FIT_POWER if candidate.is_subject else _FIT_POWER
        self.score: float = candidate.score * fit**power * min(2 * self.share, 1) ** _MAJORITY_POWER


def rank_candidates(
    corpus: Corpus, samples: Mapping[int, Sample], topics: Sequence[Topic], embedding: Embedding | None
) -> dict[int, list[Option]]:
    """The options of each topic that has a sample, the best first. Siblings' samples stand together."""
    options = {
        number: _best_first(Option(each, sample.coverage(each.terms)) for each in sample.shortlist())
        for number, sample in samples.items()
    }
    if embedding is None or (encoder := embedding.encoder) is None:
        return _with_cued_subjects(corpus, samples, options) if corpus.language == "en" else options
    vectors = embedding.vectors
    contested = [
        number
        for number, sample in samples.items()
        if _is_contested(options[number]) and vectors[sample.rows].any(axis=1).mean() > 0.5
    ]
    if not contested:
        return options

    # Some encoders put all texts close together. Seen from the mean of all subjects, they all spread alike.
    origin = subject_vectors(encoder).mean(axis=0)
    subjects = _unit(subject_vectors(encoder) - origin)
    members: dict[int, Floats] = {}
    for parent, group in groupby(contested, lambda number: topics[number].parent):
        siblings = list(group)
        excerpt = samples[siblings[0]].family.excerpt
        centroid = _centroid(vectors if parent is None else vectors[topics[parent].rows])
        documents = vectors[excerpt.rows] - origin
        nearest = nearest_subjects(subjects @ documents.T)
        documents -= _CONTRAST * (centroid - origin)
        for number in siblings:
            sample = samples[number]
            members[number] = documents[excerpt.groups == sample.group]
            if _is_broad(options[number]):
                options[number] = _with_headings(options[number], sample)
                options[number] += [Option(*found) for found in subject_candidates(sample, nearest)]

    rivals = {number: options[number] for number in contested if len(options[number]) > 1}
    if texts := list(dict.fromkeys(each.candidate.text for each in chain.from_iterable(rivals.values()))):
        names = encoder.encode(texts) - origin
        if embedding.query is not None:
            query = _unit(embedding.query - origin)
            names -= _QUERY * np.outer(names @ query, query)
        vector_of = dict(zip(texts, _unit(names), strict=True))
        for number, found in rivals.items():
            options[number] = _by_meaning(
                found, np.array([vector_of[each.candidate.text] for each in found]), members[number]
            )
    return options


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
            subjects = subject_candidates(samples[number], cues.nearest_subjects(samples[number].group))
            options[number] = _best_first(chain(options[number], (Option(*found) for found in subjects)))
    return options


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
    return units


def _centroid(vectors: Floats) -> Floats:
    centroid: Floats = vectors.sum(axis=0) / max(np.count_nonzero(vectors.any(axis=1)), 1)
    return centroid


def _is_broad(options: list[Option]) -> bool:
    return not options or options[0].share < _BROAD or options[0].candidate.is_vague


def _is_contested(options: list[Option]) -> bool:
    """Encoding is most of what labelling costs, so a clear winner by counts is not checked."""
    return _is_broad(options) or any(each.score > _CLEAR_LEAD * options[0].score for each in options[1:])


def _with_headings(options: list[Option], sample: Sample) -> list[Option]:
    if options and options[0].score > _NEEDS_NO_HEADING:
        return options
    headings = [Option(each, sample.coverage(each.terms)) for each in sample.headings()]
    return list({option.candidate.text: option for option in options + headings}.values())


def _by_meaning(options: list[Option], names: Floats, members: Floats) -> list[Option]:
    """Only ratios of similarities count, so that no encoder's scale matters."""
    similarities = names @ members.T
    upper_quartiles = np.sort(similarities, axis=1)[:, [3 * (len(members) - 1) // 4]]
    # Capped, so that a name gains nothing from fitting a few members very well.
    fits = np.minimum(similarities, upper_quartiles).mean(axis=1).clip(1e-6)
    # A phrase that is nearly as central as the centroid speaks for as many again as have its words.
    coherence = max((members * _unit(members.sum(axis=0) - members)).sum(axis=1).mean(), 1e-6)
    central = np.interp(similarities.mean(axis=1) / coherence, [_NEAR, _CENTRAL], [0, 1])
    # The measure is the best fit among names that many members have: one that few have may fit by chance.
    widespread = [fit for option, fit in zip(options, fits, strict=True) if option.share >= _WIDESPREAD]
    fits = (fits / max(widespread or fits)).clip(max=1)
    ranked = []
    for option, fit, credit in zip(options, fits.tolist(), central.tolist(), strict=True):
        further = 0 if option.candidate.is_subject else min(credit * option.share / (1.001 - option.share), 1)
        ranked.append(Option(option.candidate, option.coverage + further * (1 - option.coverage), fit))
    return _best_first(
        each for each in ranked if each.fit >= _LEAST_SUBJECT_FIT or not each.candidate.is_subject
    )


def _best_first(options: Iterable[Option]) -> list[Option]:
    return sorted(options, key=lambda option: -option.score)
