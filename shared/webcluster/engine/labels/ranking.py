"""Gives each group of an excerpt its options, phrases and general subjects, the best first."""

from typing import NamedTuple

import numpy as np

from webcluster.engine.labels.excerpt import Excerpt, Flags, runs, shifted
from webcluster.engine.labels.odds import PHRASES, Odds
from webcluster.engine.labels.phrases import Phrases, Scores
from webcluster.engine.labels.subject_options import SubjectOptions
from webcluster.engine.text.corpus import Role
from webcluster.engine.text.words import Gap

# The log-odds that a phrase gains if it sets all of a cluster apart: it says more than a subject.
_PROPER_NAME, _COMMON_NOUN = 1.6, 0.6
_HOPELESS = -3.5  # log-odds of naming even a part


class Option(NamedTuple):
    merit: float  # the log-odds that it is a good label for the cluster
    part: float  # and that it is a good name for at least a part of it
    is_subject: bool
    number: int  # of the subject, or of the excerpt's phrase


def rank_options(excerpt: Excerpt, phrases: Phrases, subjects: SubjectOptions) -> list[list[Option]]:
    odds = _phrase_odds(excerpt, phrases, subjects)
    is_name = (~excerpt.is_lower[phrases.words] & phrases.is_own).any(axis=0)
    share = phrases.fewest / excerpt.sizes[phrases.groups]
    odds[0] += np.where(is_name, _PROPER_NAME, _COMMON_NOUN) * share * phrases.rarity
    merit, part = np.hstack([odds, subjects.odds]).round(4)
    groups = np.concatenate([phrases.groups, subjects.groups])
    numbers = np.concatenate([np.arange(len(phrases.groups)), subjects.subjects])
    is_subject = np.arange(len(groups)) >= len(phrases.groups)
    kept = (part > _HOPELESS).nonzero()[0]
    order = kept[np.lexsort((-merit[kept], groups[kept]))]
    options = list(map(Option, *(each[order].tolist() for each in (merit, part, is_subject, numbers))))
    ends: list[int] = np.bincount(groups[kept], minlength=len(excerpt.sizes)).cumsum().tolist()
    return [options[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _phrase_odds(excerpt: Excerpt, phrases: Phrases, subjects: SubjectOptions) -> Odds:
    groups, words, is_own = phrases.groups, phrases.words, phrases.is_own
    sizes, uses = excerpt.sizes[groups], phrases.spans[1] - phrases.spans[0]
    owners, places = runs(uses)
    starts = phrases.starts[phrases.spans[0][owners] + places]
    ends, documents = starts + phrases.lengths[owners], excerpt.documents[starts]

    def mean(of_occurrences: Scores | Flags) -> Scores:
        means: Scores = np.bincount(owners, of_occurrences) / uses
        return means

    # Of each word: whether it goes on from the one before, with no sign or stop word between them
    is_word = excerpt.roles <= Role.GENERIC
    runs_on = (excerpt.gaps != Gap.BREAK) & is_word
    goes_on, is_preceded = (
        mean(runs_on[ends]),
        mean((runs_on & shifted(is_word & ~excerpt.in_query, 1))[starts]),
    )
    is_capital = ~excerpt.is_lower
    support = np.log(phrases.support + 0.01)
    shortfall = support[groups.searchsorted(groups)] - support
    is_one_word, is_lower = phrases.lengths == 1, ~(is_capital[words] & is_own).any(axis=0)
    return PHRASES.odds(
        # How much of the cluster has it
        log_documents=np.log(phrases.documents),
        share=phrases.documents / sizes,
        log_share_of_rarest_word=np.log(phrases.fewest / sizes + 0.05),
        log_share_of_commonest_word=np.log(phrases.most / sizes + 0.05),
        is_in_one_document=phrases.most == 1,
        is_for_two=sizes == 2,  # documents, which may share a word by chance
        # How much it matters to them
        share_of_titles=phrases.titles / sizes,
        log_repeats=np.log(uses / phrases.documents),
        lateness=mean(excerpt.is_late[starts]),
        oddness_of_holders=mean((excerpt.ranks[documents] + 0.5) / sizes[owners]),
        agreement=subjects.agreement(groups, words),
        # How it compares with its rivals, and with other clusters
        shortfall=shortfall,
        dominance=(shortfall == 0) * (phrases.fewest / sizes) ** 2,
        rarity=phrases.rarity,
        own_share=phrases.own_share,
        # Whether it is a whole name
        wholeness=phrases.wholeness,
        goes_on=goes_on,
        always_goes_on=goes_on == 1,
        is_preceded=is_preceded,
        is_always_preceded=is_preceded == 1,
        cuts_a_name=mean((runs_on & is_capital & shifted(is_capital, 1))[ends]),
        is_heading_in_a_site=mean(
            excerpt.in_title[starts] & (excerpt.gaps[starts] == Gap.BREAK) & (excerpt.gaps[ends] == Gap.BREAK)
        )
        * excerpt.is_one_site
        > 0,
        ends_weakly=(excerpt.is_weak[words[-1]] | (excerpt.roles[words[-1]] != Role.SUBJECT)) & is_own[-1],
        has_query=phrases.has_query,
        is_one_word=is_one_word,
        is_lower=is_lower,
        is_one_common_word=is_one_word & is_lower,
    )
