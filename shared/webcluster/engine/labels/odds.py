"""Logistic models of whether a candidate is a good label, fitted as docs/labels.md tells."""

from collections.abc import Sequence
from math import exp
from operator import mul
from typing import NamedTuple


class PhraseEvidence(NamedTuple):
    constant: float
    log_size: float  # of the cluster
    log_strength: float  # as a share of the strongest phrase's
    log_fitness: float
    log_share: float  # of the cluster that has it, or some of its words
    share_of_holders: float  # that has all its words
    share_of_titles: float
    dominance: float  # for the strongest phrase, the square of that of holders
    is_in_no_title: float
    is_for_two: float  # documents, which may share a word by chance
    has_one_holder: float
    is_one_word: float
    has_query: float
    has_cue: float  # a word that describes some general subject


class SubjectEvidence(NamedTuple):
    constant: float
    log_share: float
    share_with_cues: float
    similarity: float  # to the cluster's centroid
    affinity: float
    certainty: float  # the highest affinity of the members that it describes
    affinity_elsewhere: float
    shortfall: float  # of its affinity, below the nearest subject's
    coherence: float  # of the cluster: the length of its members' mean vector
    log_breadth: float  # how many subjects it includes
    needless_breadth: float  # the last two multiplied
    breadth_in_a_site: float  # "Software" says nothing in a program's manual


class MeaningEvidence(NamedTuple):
    """What a phrase's own vector adds."""

    constant: float
    topicality: float  # its similarity to the nearest general subject
    centrality: float  # its similarity to the members, as a share of theirs to one another


class Odds(NamedTuple):
    """Both are logarithms."""

    whole: float  # that it is a good label for the cluster
    part: float  # that it is a good name for at least a part of it


class Model:
    def __init__(self, fields: Sequence[str], **weights: tuple[float, float]) -> None:
        """Each field's weight for the whole and for a part. A field without any does not count."""
        self._whole, self._part = zip(*(weights.get(field, (0, 0)) for field in fields), strict=True)

    def odds(self, evidence: tuple[float, ...]) -> Odds:
        return Odds(sum(map(mul, self._whole, evidence)), sum(map(mul, self._part, evidence)))


def probability(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))


PHRASES = Model(
    PhraseEvidence._fields,
    constant=(3.5, 3.2),
    log_size=(0.4, 0.3),
    log_strength=(0.6, 0.6),
    log_fitness=(1.0, 2.1),
    log_share=(4.6, 3.0),
    share_of_holders=(-4.6, -4.0),
    share_of_titles=(0.8, 0.9),
    dominance=(1.9, 1.6),
    is_in_no_title=(-0.5, -0.7),
    is_for_two=(-1.1, -0.1),
    has_one_holder=(-1.2, -0.7),
    is_one_word=(-0.8, -0.6),
    has_query=(0.8, 1.6),
    has_cue=(0.7, 0.5),
)
SUBJECTS = Model(
    SubjectEvidence._fields,
    constant=(-0.9, 0.0),
    log_share=(2.3, 1.8),
    share_with_cues=(1.3, 1.2),
    similarity=(5.6, 3.9),
    affinity=(-0.2, -0.3),
    certainty=(0.3, 0.7),
    affinity_elsewhere=(-0.2, -0.2),
    shortfall=(-1.0, -1.3),
    coherence=(-2.8, -4.6),
    log_breadth=(1.1, 0.8),
    needless_breadth=(-1.4, -1.0),
    breadth_in_a_site=(-0.8, -0.9),
)
MEANING = Model(
    MeaningEvidence._fields,
    constant=(-2.1, -1.6),
    topicality=(2.4, 2.0),
    centrality=(1.9, 1.4),
)
# Without an encoder
CUED_SUBJECTS = Model(
    SubjectEvidence._fields,
    constant=(2.2, 2.7),
    log_share=(1.9, 1.5),
    affinity_elsewhere=(-3.7, -4.0),
    shortfall=(-3.5, -4.4),
)
