"""Chooses a label and keywords for each topic of a tree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from webcluster.engine.features.embedding import Embedding
from webcluster.engine.labels.candidates import Family, Sample, Terms
from webcluster.engine.labels.choice import Bans, Name, Subtopic, Taken, choose_name
from webcluster.engine.labels.excerpt import Reader
from webcluster.engine.labels.options import Option
from webcluster.engine.labels.ranking import rank_candidates
from webcluster.engine.labels.subject_options import CueWords
from webcluster.engine.labels.wording import heading
from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.text.matching import ABSENT, hold_phrases, phrase_terms
from webcluster.engine.types import Topic
from webcluster.parameters import Parameters

_FEWEST_SAMPLED, _MOST_SAMPLED, _JOB_SAMPLE = 12, 100, 10_000  # documents of a topic, and of all


@dataclass(frozen=True)
class Label:
    text: str
    keywords: list[str]


def label_topics(
    corpus: Corpus,
    topics: Sequence[Topic],
    embedding: Embedding | None,
    parameters: Parameters,
    fixed: Mapping[int, Label] | None = None,
) -> list[Label]:
    """A label for each topic, unlike its siblings' and ancestors'. Those indexed in `fixed` keep theirs."""
    labels = dict(fixed or {})
    families: defaultdict[int | None, list[int]] = defaultdict(list)
    for number, topic in enumerate(topics):
        families[topic.parent].append(number)
    reader = Reader(corpus, parameters)
    cue_words = CueWords(corpus, reader.common_languages)
    samples = _samples(corpus, reader, topics, families, labels, parameters, cue_words.terms)
    options = _without_banned(rank_candidates(corpus, samples, cue_words, embedding), samples, parameters)

    names = {number: Name(label.text, _terms(label.text, corpus)) for number, label in labels.items()}
    bans = Bans(
        {" ".join(text.casefold().split()) for text in [*parameters.banned_labels, parameters.query or ""]},
        {terms for terms in (_own(phrase, corpus) - {ABSENT} for phrase in reader.banned) if len(terms) > 1},
    )
    for parent, siblings in families.items():
        ancestors = [names[number] for number in _lineage(parent, topics)]
        taken = Taken(ancestors, bans)
        for number in names.keys() & siblings:
            taken.add(names[number])
        # The topic with the strongest claim to a phrase chooses first.
        claims = {n: options[n][0].merit if options[n] else -np.inf for n in siblings if n in samples}
        for number in sorted(claims, key=claims.__getitem__, reverse=True):
            sample, children = samples[number], families.get(number, [])
            for child in names.keys() & children:
                taken.add(names[child])
            alike = (
                child
                for child in children
                if options.get(child) and samples[child].language == sample.language
            )
            subtopics = [Subtopic(topics[child].rows, options[child]) for child in alike]
            name = choose_name(sample, options[number], subtopics, taken)
            names[number] = name
            taken.add(name)
            text = heading(name.text, sample.language)
            labels[number] = Label(text, sample.keywords(name.terms) or [text])
    return [labels[number] for number in range(len(topics))]


def _samples(
    corpus: Corpus,
    reader: Reader,
    topics: Sequence[Topic],
    families: Mapping[int | None, list[int]],
    fixed: Mapping[int, Label],
    parameters: Parameters,
    cue_terms: set[int],
) -> dict[int, Sample]:
    samples: dict[int, Sample] = {}
    for parent, siblings in families.items():
        if all(number in fixed for number in siblings):
            continue
        members = [topics[number].rows for number in siblings]
        everyone = np.arange(len(corpus.documents)) if parent is None else topics[parent].rows
        rest = np.setdiff1d(everyone, np.concatenate(members), assume_unique=True)
        share = _JOB_SAMPLE // len(siblings if parent is None else topics)
        excerpt = reader.excerpt([*members, rest], min(max(share, _FEWEST_SAMPLED), _MOST_SAMPLED))
        family = Family(corpus, excerpt, parameters.query, cue_terms)
        samples |= {n: Sample(family, group) for group, n in enumerate(siblings) if n not in fixed}
    return samples


def _without_banned(
    options: dict[int, list[Option]], samples: Mapping[int, Sample], parameters: Parameters
) -> dict[int, list[Option]]:
    """The excerpts hold no banned phrase, but a general subject or a dictionary form may."""
    if not (bans := [*parameters.banned_labels, *parameters.stop_words]):
        return options
    texts = list({option.candidate.text for option in chain.from_iterable(options.values())})
    holds = hold_phrases(texts, bans, {sample.language for sample in samples.values()})
    banned = {text for text, held in zip(texts, holds, strict=True) if held}
    return {n: [each for each in options[n] if each.candidate.text not in banned] for n in options}


def _lineage(number: int | None, topics: Sequence[Topic]) -> Iterator[int]:
    while number is not None:
        yield number
        number = topics[number].parent


def _terms(text: str, corpus: Corpus) -> Terms:
    return _own(chain.from_iterable(phrase_terms([text], [corpus.language], corpus.term_ids)), corpus)


def _own(terms: Iterable[int], corpus: Corpus) -> Terms:
    return frozenset(
        t for t in terms if t == ABSENT or not (corpus.is_query[t] or corpus.roles[t] == Role.CONNECTOR)
    )
