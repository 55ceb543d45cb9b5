"""Finds the general subjects that may name each of some sibling clusters."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import chain
from math import log

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.labels.candidates import Candidate, Sample
from webcluster.engine.labels.excerpt import Excerpt
from webcluster.engine.labels.odds import CUED_SUBJECTS, SUBJECTS, SubjectEvidence
from webcluster.engine.labels.options import Option
from webcluster.engine.labels.subjects import breadths, cues, general_subjects, includes, name_stems
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import Floats

# A document's affinity to a subject is in standard deviations of its similarities to all subjects.
_PER_CUE, _MOST_CUES = 0.7, 2
_FEWEST_CUES = 3  # different ones in a cluster, without vectors: one word may have another sense
_LEAST_AFFINITY = 1.6  # a document may be about none of the subjects
_NEARLY, _SLACK = 0.7, 0.5  # of its highest affinity, less this: from there a subject starts to count

_SUBJECTS = 4  # of each cluster: those that most members and few others have, and that are nearest
_ELSEWHERE, _AFFINITY = 0.4, 0.15
_SHARED = 0.75  # a subject of this much of the other documents sets no cluster apart
_TIE_BREAK = 0.1
_FOR_THE_REST, _REST = 2, 0.2  # further subjects, each for this much more of the cluster


class CueWords:
    """The words of one corpus that describe a general subject."""

    def __init__(self, corpus: Corpus, languages: Iterable[str]) -> None:
        described: defaultdict[int, list[int]] = defaultdict(list)
        for table in map(cues, languages):
            for stem in table.keys() & corpus.term_ids.keys():
                described[corpus.term_ids[stem]] += table[stem]
        terms = sorted(term for term in described if not corpus.is_query[term])
        self.terms = set(terms)
        self._numbers = np.full(len(corpus.terms) + 1, len(terms))
        self._numbers[terms] = np.arange(len(terms))
        subjects = [described[term] for term in terms]
        self.describes = np.zeros((len(terms), len(general_subjects())), np.float32)
        self.describes[np.repeat(np.arange(len(terms)), list(map(len, subjects))), list(chain(*subjects))] = 1

    def held(self, excerpt: Excerpt) -> Floats:
        """(documents, words) 1 where a document has one."""
        held = np.zeros((len(excerpt.rows), len(self.describes) + 1), np.float32)  # the last: other words
        held[excerpt.documents, self._numbers[excerpt.terms[:-1]]] = 1
        return held[:, :-1]


class SubjectFinder:
    """For one excerpt. Without vectors it goes by the cue words alone."""

    def __init__(
        self,
        corpus: Corpus,
        excerpt: Excerpt,
        cue_words: CueWords,
        vectors: Floats | None,
        subjects: Floats | None,
    ) -> None:
        self._corpus, self._is_one_site = corpus, excerpt.is_one_site
        sizes = excerpt.sizes[excerpt.sizes > 0, None].astype(np.float32)  # only the last group may be empty
        others = (len(excerpt.rows) - sizes).clip(1)
        count = len(excerpt.rows)
        members = csr_array(
            (np.ones(count, np.float32), np.arange(count), np.append(0, sizes.cumsum()).astype(int))
        )

        held = cue_words.held(excerpt)
        cue_counts = held @ cue_words.describes
        affinities = np.minimum(cue_counts, _MOST_CUES)
        if vectors is None or subjects is None:
            self._model = CUED_SUBJECTS
            nearness = (cue_counts >= cue_counts.max(axis=1, keepdims=True).clip(1)).astype(np.float32)
            variety = np.minimum(members @ held, 1) @ cue_words.describes
            nearness *= (variety >= _FEWEST_CUES)[excerpt.groups]
            self._coherence = np.zeros(len(sizes), np.float32)
            self._similarity = np.zeros((len(sizes), len(general_subjects())), np.float32)
        else:
            self._model = SUBJECTS
            similarities = vectors @ subjects.T
            affinities *= _PER_CUE
            affinities += similarities / similarities.std(axis=1, keepdims=True).clip(1e-6)
            least = np.maximum(_NEARLY * affinities.max(axis=1, keepdims=True) - _SLACK, _LEAST_AFFINITY)
            nearness = (affinities - least).clip(0, 1)
            centroids = members @ vectors / sizes
            self._coherence = np.sqrt(np.vecdot(centroids, centroids))
            self._similarity = centroids @ subjects.T / np.maximum(self._coherence, 1e-6)[:, None]
        # (documents, subjects) from 0 to 1: whether the subject, or a narrower one, describes the document
        self._coverage: Floats = np.minimum((_narrower() @ nearness.T).T, 1, order="C")
        self._has_cue = cue_counts > 0

        # All are (groups, subjects).
        covered, summed = members @ self._coverage, members @ affinities
        self._share, self._share_elsewhere = covered / sizes, (covered.sum(axis=0) - covered) / others
        self._affinity, self._affinity_elsewhere = summed / sizes, (summed.sum(axis=0) - summed) / others
        self._certainty = (
            members @ (self._coverage * affinities.max(axis=1, keepdims=True)) / covered.clip(1e-6)
        )
        self._promise = self._share + _AFFINITY * self._affinity - _ELSEWHERE * self._share_elsewhere
        self._highest: list[float] = self._affinity.max(axis=1).tolist()

    def options(self, sample: Sample) -> list[Option]:
        if sample.language not in general_subjects()[0]:
            return []
        group, size = sample.group, len(sample.rows)
        coverage, coherence = self._coverage[sample.documents], self._coherence.item(group)
        options = []
        for subject in self._shortlist(coverage, self._promise[group]):
            share, affinity = self._share.item(group, subject), self._affinity.item(group, subject)
            if not share or self._share_elsewhere.item(group, subject) > _SHARED:
                continue
            breadth = log(breadths()[subject])
            evidence = SubjectEvidence(
                constant=1,
                log_share=log(share + 0.05),
                share_with_cues=np.count_nonzero(self._has_cue[sample.documents, subject]) / size,
                similarity=self._similarity.item(group, subject),
                affinity=affinity,
                certainty=self._certainty.item(group, subject),
                affinity_elsewhere=self._affinity_elsewhere.item(group, subject),
                shortfall=self._highest[group] - affinity,
                coherence=coherence,
                log_breadth=breadth,
                needless_breadth=breadth * coherence,
                breadth_in_a_site=breadth * self._is_one_site,
            )
            candidate = self._candidate(subject, sample.language)
            options.append(Option(candidate, coverage[:, subject], share, self._model.odds(evidence)))
        return options

    @staticmethod
    def _shortlist(coverage: Floats, promise: Floats) -> list[int]:
        """The most promising, then those of the members that the first leaves out: a list may need them."""
        chosen: list[int] = (-promise).argsort(kind="stable")[:_SUBJECTS].tolist()
        last = chosen[0]
        for _ in range(_FOR_THE_REST):
            coverage = np.maximum(coverage - coverage[:, last, None], 0)
            gains = coverage.sum(axis=0) + _TIE_BREAK * promise
            if gains[last := int(gains.argmax())] < _REST * len(coverage):
                break
            chosen.append(last)
        return list(dict.fromkeys(chosen))

    def _candidate(self, subject: int, language: str) -> Candidate:
        """It has terms if the documents have its words, so that "Games" and the phrase "game" are alike."""
        terms = [self._corpus.term_ids.get(stem, -1) for stem in name_stems(language)[subject]]
        name = general_subjects()[subject][language]
        return Candidate(name, frozenset(() if -1 in terms else terms), support=0, fitness=1, subject=subject)


@cache
def _narrower() -> csr_array:
    return csr_array(includes())
