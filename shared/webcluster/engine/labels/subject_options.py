"""Finds the general subjects that may name each group of an excerpt, with the odds that they do."""

from functools import cache
from itertools import repeat

import numpy as np
from scipy.sparse import csr_array

from webcluster.engine.labels.excerpt import Excerpt, Flags, distinct
from webcluster.engine.labels.meaning import Meanings
from webcluster.engine.labels.odds import CUED_SUBJECTS, SUBJECTS
from webcluster.engine.labels.subjects import breadths, cues, general_subjects, lineages, padded
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.types import Floats, Integers

# A document's affinity to a subject is in standard deviations of its similarities to all subjects.
_MOST_CUES = 2  # each adds one to it
_FEWEST_CUES = 3  # different ones in a cluster, without vectors: one word may have another sense
_LEAST_AFFINITY = 1.8  # a document may be about none of the subjects
_NEARLY, _SLACK = 0.75, 0.5  # of its highest affinity, less this: from there a subject starts to count
_LEAST_SHARE = 0.15  # of a cluster
_SHARED = 0.75  # a subject of this much of the other documents sets no cluster apart


class SubjectOptions:
    """Pairs of a group and a subject. Without vectors they are found by the cue words alone."""

    def __init__(self, corpus: Corpus, excerpt: Excerpt, meanings: Meanings | None) -> None:
        self._excerpt = excerpt
        rows, places = distinct(excerpt.rows)  # a document stands once for each level of the tree
        sizes = np.maximum(excerpt.sizes, 1).astype(np.float32)
        members = csr_array(
            (1 / sizes[excerpt.groups], places, np.append(excerpt.firsts, len(places))),
            (len(sizes), len(rows)),
        )  # takes the mean of each group

        numbers, self._described = cues(excerpt.common_languages)
        terms, uses = distinct(excerpt.terms[:-1])
        stems = map(corpus.terms.__getitem__, terms.tolist())
        # (words,) each one's number as a cue, or 0
        self.cues = np.fromiter(map(numbers.get, stems, repeat(0)), np.intp)[uses] * ~excerpt.in_query[:-1]
        cue_counts = self._count_cues(places, len(rows))

        # These are (rows, subjects).
        affinities = np.minimum(cue_counts, _MOST_CUES)
        if meanings:
            vectors = meanings.documents(rows)
            similarities = vectors @ meanings.subjects.T
            deviations = np.sqrt(np.vecdot(similarities, similarities) / len(meanings.subjects))
            affinities += similarities / np.maximum(deviations, 1e-6)[:, None]
            highest = affinities.max(axis=1, keepdims=True)
            nearness = affinities - np.maximum(_NEARLY * highest - _SLACK, _LEAST_AFFINITY)
        else:
            highest = np.maximum(cue_counts.max(axis=1, keepdims=True), 1)
            nearness = cue_counts - (highest - 1)
        self._coverage, self._places = _with_broader(nearness), places

        # These are (groups, subjects), with a last column for no subject.
        self._shares: Floats = members @ self._coverage
        affinity, share_with_cues = members @ affinities, members @ _with_broader(cue_counts)

        pairs = np.divmod(np.flatnonzero(self._shares > _LEAST_SHARE), self._shares.shape[1])
        self.groups, self.subjects = groups, subjects = pairs
        share, breadth = self._shares[pairs], np.log(breadths()[subjects])
        evidence = {
            "log_share": np.log(share + 0.05),
            "best_share": self._shares.max(axis=1)[groups],
            "gain_of_broader": np.maximum(self._shares[groups, _lineages()[subjects, 1]] - share, 0),
            "share_with_cues": share_with_cues[pairs],
            "affinity": affinity[pairs],
            "affinity_elsewhere": self._elsewhere(affinity),
            "shortfall": affinity.max(axis=1)[groups] - affinity[pairs],
            "log_breadth": breadth,
            "breadth_in_a_site": breadth
            * excerpt.is_one_site,  # "Software" says nothing in a program's manual
        }
        if meanings:
            centroids = members @ vectors
            coherence = np.sqrt(np.vecdot(centroids, centroids))[groups]
            self.odds = SUBJECTS.odds(
                **evidence,
                similarity=(members @ similarities)[pairs] / np.maximum(coherence, 1e-6),
                share_nearest=(members @ (affinities == highest).astype(np.float32))[pairs],
                coherence=coherence,
                needless_breadth=breadth * coherence,
                is_narrow_without_cues=(breadth == 0) & (share_with_cues[pairs] == 0),
                log_size=np.log(sizes)[groups],
                is_subcluster=excerpt.is_subcluster[groups],
            )
        else:
            self.odds = CUED_SUBJECTS.odds(**evidence)
            self.odds[:, self._count_cues(excerpt.groups, len(sizes))[pairs] < _FEWEST_CUES] = -np.inf
        is_named = np.array([language in general_subjects()[0] for language in excerpt.languages])
        self.odds[:, (self._elsewhere(self._shares) > _SHARED) | ~is_named[groups]] = -np.inf

    def describes(self, subject: int, documents: slice) -> Flags:
        described: Flags = self._coverage[self._places[documents], subject] > 0.5
        return described

    def agreement(self, groups: Integers, words: Integers) -> Floats:
        """For each phrase, the largest share of its group that has a subject of which it holds a cue."""
        places, phrases = self.cues[words].nonzero()
        agreement = np.zeros(len(groups), np.float32)
        described = self._described[self.cues[words[places, phrases]]]
        np.maximum.at(agreement, phrases, self._shares[groups[phrases, None], described].max(axis=1))
        return agreement

    def _count_cues(self, owners: Integers, count: int) -> Floats:
        """(owners, subjects) how many different cues each one's documents have."""
        words, width = self.cues.nonzero()[0], len(general_subjects()) + 1
        held = np.unique(owners[self._excerpt.documents[words]] * len(self._described) + self.cues[words])
        holders, numbers = np.divmod(held, len(self._described))
        counts = np.zeros(count * width, np.float32)
        np.add.at(counts, (holders[:, None] * width + self._described[numbers]).ravel(), np.float32(1))
        return counts.reshape(count, width)[:, :-1]

    def _elsewhere(self, means: Floats) -> Floats:
        """For each pair, the mean over the family's other documents."""
        excerpt, groups = self._excerpt, self.groups
        sums, firsts = means * excerpt.sizes[:, None], np.flatnonzero(np.diff(excerpt.families, prepend=-1))
        others = np.add.reduceat(excerpt.sizes, firsts)[excerpt.families] - excerpt.sizes
        of_family = np.add.reduceat(sums, firsts)[excerpt.families[groups], self.subjects]
        elsewhere: Floats = (of_family - sums[groups, self.subjects]) / np.maximum(others, 1)[groups]
        return elsewhere


def _with_broader(nearness: Floats) -> Floats:
    """(rows, subjects) from 0 to 1: whether the subject, or a narrower one, describes the document."""
    count, width = nearness.shape
    rows, subjects = np.divmod(np.flatnonzero(nearness > 0), width)
    lineage = _lineages()[subjects]
    coverage = np.zeros(count * (width + 1), np.float32)
    cells = (rows[:, None] * (width + 1) + lineage).ravel()
    np.add.at(coverage, cells, nearness[rows, subjects].repeat(lineage.shape[1]))
    coverage[width :: width + 1] = 0
    return np.minimum(coverage, 1, out=coverage).reshape(count, width + 1)


@cache
def _lineages() -> Integers:
    return padded(lineages())
