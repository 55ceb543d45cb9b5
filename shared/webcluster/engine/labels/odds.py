"""Logistic models of whether a candidate is a good label, fitted as docs/labels.md tells."""

from math import exp

import numpy as np
from numpy.typing import ArrayLike, NDArray

Odds = NDArray[np.float64]  # logarithms


class Model:
    def __init__(self, constant: tuple[float, ...], **weights: tuple[float, ...]) -> None:
        """Weights for being a good label for the whole cluster, and maybe for naming a part of it well."""
        self._names = list(weights)
        self._constant, self._weights = np.array(constant)[:, None], np.array(list(weights.values())).T

    def odds(self, **evidence: ArrayLike) -> Odds:
        """(whole and part, candidates) from an array of each kind of evidence."""
        columns = np.array([evidence[name] for name in self._names], float)
        odds: Odds = self._constant + self._weights @ columns.reshape(len(columns), -1)
        return odds


def probability(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))


# The evidence is worked out in ranking.py, subject_options.py and lists.py.
PHRASES = Model(
    constant=(0.3, 2.3),
    log_documents=(0.5, 0.2),
    share=(-2.7, -3.6),
    log_share_of_rarest_word=(2.2, 2.1),
    log_share_of_commonest_word=(1.2, 0.3),
    is_in_one_document=(-0.4, -0.1),
    is_for_two=(-1.0, -0.3),
    share_of_titles=(1.7, 1.9),
    log_repeats=(0.4, 0.7),
    lateness=(-1.4, -2.0),
    oddness_of_holders=(-1.4, -0.5),
    agreement=(1.2, 1.4),
    shortfall=(-0.6, -0.9),
    dominance=(1.0, 1.1),
    rarity=(1.8, 0.8),
    own_share=(-1.2, -1.2),
    wholeness=(1.0, 0.8),
    goes_on=(0.7, 1.0),
    always_goes_on=(-0.6, -0.9),
    is_preceded=(0.6, 0.5),
    is_always_preceded=(-0.5, -0.6),
    cuts_a_name=(-0.8, -0.8),
    is_heading_in_a_site=(0.6, 0.5),
    ends_weakly=(-0.3, 0.0),
    has_query=(0.8, 1.4),
    is_one_word=(-0.6, -0.5),
    is_lower=(0.2, 0.0),
    is_one_common_word=(-0.8, -0.4),
)
SUBJECTS = Model(
    constant=(1.3, 4.4),
    log_share=(2.0, 2.1),
    best_share=(-1.3, -2.0),
    gain_of_broader=(1.5, 2.2),
    share_with_cues=(1.1, 0.8),
    affinity=(0.2, 0.4),
    affinity_elsewhere=(-0.3, -0.4),
    shortfall=(-0.6, -0.6),
    log_breadth=(0.8, 0.6),
    breadth_in_a_site=(-0.5, -0.9),
    similarity=(4.2, 5.1),
    share_nearest=(0.7, 1.0),
    coherence=(-4.2, -7.1),
    needless_breadth=(-0.9, -0.7),
    is_narrow_without_cues=(-0.6, -0.7),
    log_size=(-0.1, -0.2),
    is_subcluster=(0.4, 0.5),
)
# Without an encoder
CUED_SUBJECTS = Model(
    constant=(2.6, 3.7),
    log_share=(2.0, 1.5),
    best_share=(-1.8, -1.9),
    gain_of_broader=(3.3, 3.4),
    share_with_cues=(0.7, -0.2),
    affinity=(0.1, 0.7),
    affinity_elsewhere=(-2.7, -2.4),
    shortfall=(-3.0, -2.8),
    log_breadth=(-0.1, -0.2),
    breadth_in_a_site=(-0.2, -0.4),
)
LISTS = Model(
    constant=(-0.8,),
    log_chance_of_names=(3.2,),
    least_gain=(1.5,),
    overlap=(-6.8,),
    is_of_subjects=(2.1,),
    log_size=(0.2,),
)
