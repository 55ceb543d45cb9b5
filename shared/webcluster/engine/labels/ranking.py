"""Ranks each cluster's candidates, by meaning too where there is an encoder."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby

import numpy as np

from webcluster.engine.features.embedding import Embedding
from webcluster.engine.labels.candidates import Candidate, Sample
from webcluster.engine.labels.phrases import Scores
from webcluster.engine.labels.subjects import general_subjects, includes, subject_vectors
from webcluster.engine.types import Floats, Topic

_BROAD = 0.7  # a cluster of which its best phrase covers less may take a heading or a general subject
_FIT_POWER = 3
_CONTRAST = 0.75  # how much of what a cluster shares with its parent is left out of its meaning
_DESCRIBES = 0.55  # of the best name's similarity to the members that it fits well
_BY_MEANING = 0.6  # what such a member counts, if it lacks the words
_HEADING_SUPPORT = 0.06
_SUBJECT_SUPPORT = 0.6
_BROADER = 0.6  # Football is better than Sports, if it covers nearly as much
_SUBJECTS_A_DOCUMENT, _SUBJECTS_A_CLUSTER = 2, 4


@dataclass(frozen=True)
class Option:
    candidate: Candidate
    coverage: Scores  # (sample's rows,) from 0 to 1: how well it describes each
    fit: float = 1  # by meaning, as a share of the best fit among the cluster's options

    @property
    def score(self) -> float:
        return float(self.candidate.score * self.fit**_FIT_POWER)


def rank_candidates(
    samples: Mapping[int, Sample], topics: Sequence[Topic], embedding: Embedding | None
) -> dict[int, list[Option]]:
    """The options of each topic that has a sample, the best first."""
    options = {
        number: [Option(each, sample.coverage(each.terms)) for each in sample.shortlist()]
        for number, sample in samples.items()
    }
    if embedding is None or (encoder := embedding.encoder) is None:
        return options
    vectors = embedding.vectors
    encoded = [number for number, sample in samples.items() if vectors[sample.rows].any(axis=1).mean() > 0.5]
    headings = {n: _headings(samples[n], options[n]) for n in encoded if _is_broad(options[n])}
    phrases = {number: options[number] + headings.get(number, []) for number in encoded}
    texts = list(dict.fromkeys(option.candidate.text for option in chain.from_iterable(phrases.values())))
    if not texts:
        return options

    # Some encoders put all texts close together. Seen from the mean of all subjects, they all spread alike.
    origin = subject_vectors(encoder).mean(axis=0)
    subjects = _unit(subject_vectors(encoder) - origin)
    # Every result is about the query, so a phrase gains nothing from holding it.
    query = _unit(embedding.query - origin) if embedding.query is not None else np.zeros_like(origin)
    phrase_vectors = encoder.encode(texts) - origin
    vector_of = dict(zip(texts, _unit(phrase_vectors - np.outer(phrase_vectors @ query, query)), strict=True))
    for parent, siblings in groupby(encoded, lambda number: topics[number].parent):
        numbers = list(siblings)
        excerpt = samples[numbers[0]].family.excerpt
        centroid = _centroid(vectors if parent is None else vectors[topics[parent].rows])
        documents = vectors[excerpt.rows] - origin - _CONTRAST * (centroid - origin)
        nearness = subjects @ documents.T
        for number in numbers:
            sample = samples[number]
            members = documents[excerpt.groups == sample.group]
            similarities = [members @ vector_of[option.candidate.text] for option in phrases[number]]
            general = list(_general(sample, nearness)) if number in headings else []
            if similarities:
                options[number] = _by_meaning(phrases[number], np.array(similarities), general)
    return options


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
    return units


def _is_broad(options: list[Option]) -> bool:
    return not options or options[0].coverage.mean() < _BROAD or options[0].candidate.is_vague


def _headings(sample: Sample, known: list[Option]) -> list[Option]:
    """Counts say little of a title, which one document has: it stands or falls by its meaning."""
    texts = {option.candidate.text for option in known}
    return [
        Option(replace(each, support=max(each.support, _HEADING_SUPPORT)), sample.coverage(each.terms))
        for each in sample.headings()
        if each.text not in texts
    ]


def _centroid(vectors: Floats) -> Floats:
    centroid: Floats = vectors.sum(axis=0) / max(np.count_nonzero(vectors.any(axis=1)), 1)
    return centroid


def _general(sample: Sample, nearness: Floats) -> Iterator[tuple[Option, Floats]]:
    """The general subjects that are nearest to many members and to few others, with their similarities.

    `nearness` is (subjects, the family's documents).
    """
    if sample.language not in general_subjects()[0]:
        return
    excerpt = sample.family.excerpt
    is_near = (
        includes() @ (nearness >= np.sort(nearness, axis=0)[-_SUBJECTS_A_DOCUMENT]).astype(np.float32) > 0
    )
    is_member = excerpt.groups == sample.group
    coverage = is_near[:, is_member].astype(np.float64)
    others = excerpt.weights[excerpt.groups] * ~is_member
    inside = (coverage.sum(axis=1) - 0.7).clip(0) / len(sample.rows)  # one member's vote says little
    shares = (inside - is_near @ others / max(others.sum(), 1)).clip(0)
    supports = _SUBJECT_SUPPORT * shares**1.5 * np.where(includes().sum(axis=1) > 1, _BROADER, 1)
    for subject in np.argsort(-supports, kind="stable")[:_SUBJECTS_A_CLUSTER].tolist():
        name = general_subjects()[subject][sample.language]
        option = Option(Candidate(name, frozenset(), supports.item(subject), 1), coverage[subject])
        yield option, nearness[includes()[subject]][:, is_member].max(axis=0)


def _by_meaning(
    phrases: list[Option], similarities: Floats, general: list[tuple[Option, Floats]]
) -> list[Option]:
    """`similarities` is (phrases, members). Only ratios count, so that no encoder's scale matters."""
    similarities = np.vstack([similarities, *(row for _, row in general)])
    upper_quartiles = np.sort(similarities, axis=1)[:, [3 * (similarities.shape[1] - 1) // 4]].clip(1e-6)
    # Capped, so that a name gains nothing from fitting a few members very well.
    fits = np.minimum(similarities, upper_quartiles).mean(axis=1).clip(1e-6)
    fits /= fits.max()
    describes = similarities >= _DESCRIBES * upper_quartiles.max()
    ranked = [
        Option(option.candidate, np.maximum(option.coverage, _BY_MEANING * described), fit)
        for option, described, fit in zip(phrases, describes, fits.tolist(), strict=False)
    ]
    ranked += [
        replace(option, fit=fit)
        for (option, _), fit in zip(general, fits[len(phrases) :].tolist(), strict=True)
    ]
    return sorted(ranked, key=lambda option: -option.score)
