"""General subjects, such as Sports, for clusters whose documents have no word for what they share."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain

import numpy as np

from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.labels.candidates import Candidate, Sample
from webcluster.engine.labels.excerpt import Excerpt, Flags
from webcluster.engine.labels.phrases import CHANCE, Scores
from webcluster.engine.text.corpus import Corpus
from webcluster.engine.text.vocabulary import read_words
from webcluster.engine.types import Floats

_SUPPORT = 0.8  # of a subject that is near all members and no other document
_BROADER = 0.75  # Football is better than Sports, if it covers nearly as much
_LEAST_SHARE = 0.2
_NEARLY = 0.75  # of the nearest subject's similarity
_CLEARLY = 2  # standard deviations: a document may be about none of the subjects
_FEWEST_CUES = 4
_SUBJECTS_A_DOCUMENT, _SUBJECTS_A_CLUSTER = 2, 4

_vectors: dict[str, Floats] = {}  # by the encoder's identity


@cache
def general_subjects() -> Sequence[Mapping[str, str]]:
    """Each subject's name by language code, its "broader" one, and English words for it as "cues"."""
    lines = (files(__package__) / "general_subjects.tsv").read_text("utf-8").splitlines()
    return list(csv.DictReader(lines, delimiter="\t"))


def subject_vectors(encoder: Encoder) -> Floats:
    """(subjects, dimensions). From the English words: an encoder of other languages knows those too."""
    if encoder.identity not in _vectors:
        passages = [f"{subject['en']}: {subject['cues']}" for subject in general_subjects()]
        _vectors[encoder.identity] = encoder.encode(passages)
    return _vectors[encoder.identity]


def nearest_subjects(similarities: Floats) -> Flags:
    """From and to (subjects, documents): each document's nearest subjects, with their broader ones."""
    is_nearest = similarities >= np.sort(similarities, axis=0)[-_SUBJECTS_A_DOCUMENT]
    is_nearest &= similarities >= np.maximum(
        _NEARLY * similarities.max(axis=0), _CLEARLY * similarities.std(axis=0)
    )
    nearest: Flags = _includes() @ is_nearest.astype(np.float32) > 0
    return nearest


class Cues:
    """Finds the subjects of English documents without an encoder, by the words that describe each."""

    def __init__(self, corpus: Corpus, excerpt: Excerpt) -> None:
        stems, describes = _cues()
        known = [cue for cue, stem in enumerate(stems) if stem in corpus.term_ids]
        cue_of_term = np.full(len(corpus.terms), -1)
        cue_of_term[[corpus.term_ids[stems[cue]] for cue in known]] = np.arange(len(known))
        held = np.zeros((len(known) + 1, len(excerpt.rows)), np.float32)  # the last row takes all other words
        held[cue_of_term[excerpt.terms[:-1]], excerpt.documents] = 1
        self._groups, self._held, self._describes = excerpt.groups, held[:-1], describes[:, known]
        hits = self._describes @ self._held
        self._nearest: Flags = hits >= np.maximum(_NEARLY * hits.max(axis=0), 1)

    def nearest_subjects(self, group: int) -> Flags:
        """(subjects, documents). One word may have another sense, so the group must have several."""
        variety = self._describes @ self._held[:, self._groups == group].max(axis=1)
        nearest: Flags = self._nearest & (variety >= _FEWEST_CUES)[:, None]
        return nearest


@cache
def _cues() -> tuple[list[str], Floats]:
    """The stems of the cues, and (subjects, stems) 1 where one describes a subject or a narrower one."""
    words = [
        [word for word in [each["en"], *each["cues"].split(", ")] if word.isalpha()]
        for each in general_subjects()
    ]
    numbers: dict[str, int] = {}
    columns = [numbers.setdefault(stem, len(numbers)) for stem in read_words(list(chain(*words)), "en")[0]]
    describes = np.zeros((len(words), len(numbers)), np.float32)
    describes[np.repeat(np.arange(len(words)), list(map(len, words))), columns] = 1
    return list(numbers), (_includes() @ describes).clip(max=1)


def subject_candidates(sample: Sample, nearest: Flags) -> Iterator[tuple[Candidate, Scores]]:
    """The subjects of many members and few of their family's other documents, with the members they cover."""
    if sample.language not in general_subjects()[0]:
        return
    excerpt = sample.family.excerpt
    is_member = excerpt.groups == sample.group
    coverage = nearest[:, is_member].astype(np.float64)
    others = excerpt.weights[excerpt.groups] * ~is_member
    shares = (coverage.sum(axis=1) - CHANCE) / len(sample.rows) - nearest @ others / max(others.sum(), 1)
    supports = _SUPPORT * (shares * (shares >= _LEAST_SHARE)) ** 2
    supports[_includes().sum(axis=1) > 1] *= _BROADER
    for subject in np.argsort(-supports, kind="stable")[:_SUBJECTS_A_CLUSTER].tolist():
        if support := supports.item(subject):
            name = general_subjects()[subject][sample.language]
            yield Candidate(name, frozenset(), support, 1, is_subject=True), coverage[subject]


@cache
def _includes() -> Floats:
    """(subjects, subjects) 1 where the first is the second, or its broader subject."""
    names, broader = (np.array([subject[key] for subject in general_subjects()]) for key in ("en", "broader"))
    includes: Floats = ((names[:, None] == names) | (names[:, None] == broader)).astype(np.float32)
    return includes
