"""Chooses a label and keywords for each topic of a tree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from webcluster.engine.features.embedding import Embedding
from webcluster.engine.labels.candidates import Candidates, Name, Sample, Terms
from webcluster.engine.labels.choice import Bans, Subtopic, Taken, choose_name, claim
from webcluster.engine.labels.excerpt import Excerpt, Reader
from webcluster.engine.labels.meaning import Meanings
from webcluster.engine.labels.wording import heading
from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.text.matching import ABSENT, hold_phrases, phrase_terms
from webcluster.engine.types import Topic
from webcluster.parameters import Parameters

_FEWEST_SAMPLED, _MOST_SAMPLED, _JOB_SAMPLE = 12, 100, 10_000  # documents of a topic, and of all
_BATCH = 600  # documents of an excerpt, unless one family has more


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
    meanings = Meanings(embedding, embedding.encoder) if embedding and embedding.encoder else None
    unnamed = {
        parent: siblings for parent, siblings in families.items() if not labels.keys() >= set(siblings)
    }
    samples: dict[int, Sample] = {}
    for numbers, excerpt in _excerpts(reader, topics, unnamed, len(corpus.documents)):
        candidates = Candidates(corpus, excerpt, parameters.query, meanings)
        samples |= {
            n: Sample(candidates, group)
            for group, n in enumerate(numbers)
            if n is not None and n not in labels
        }

    names = {number: Name(label.text, _terms(label.text, corpus)) for number, label in labels.items()}
    bans = _bans(corpus, reader, {sample.language for sample in samples.values()}, parameters)
    for parent, siblings in unnamed.items():
        taken = Taken([names[number] for number in _lineage(parent, topics)], bans)
        for number in names.keys() & siblings:
            taken.add(names[number])
        for number in sorted((n for n in siblings if n in samples), key=lambda n: -claim(samples[n])):
            sample, children = samples[number], families.get(number, [])
            for child in names.keys() & children:
                taken.add(names[child])
            alike = (n for n in children if n in samples and samples[n].language == sample.language)
            subtopics = [Subtopic(topics[n].rows, samples[n]) for n in alike]
            name = choose_name(sample, len(topics[number].rows), subtopics, taken)
            names[number] = name
            taken.add(name)
            text = heading(name.text, sample.language)
            labels[number] = Label(text, sample.keywords(name.terms) or [text])
    return [labels[number] for number in range(len(topics))]


def _excerpts(
    reader: Reader, topics: Sequence[Topic], families: Mapping[int | None, list[int]], row_count: int
) -> Iterator[tuple[list[int | None], Excerpt]]:
    """With each group's topic. One excerpt holds many families, since a small one costs nearly as much."""
    numbers: list[int | None] = []
    batch, limits, size = [], [], 0
    for place, (parent, siblings) in enumerate(families.items(), 1):
        members = [topics[number].rows for number in siblings]
        everyone = np.arange(row_count) if parent is None else topics[parent].rows
        members.append(everyone[np.isin(everyone, np.concatenate(members), invert=True, kind="table")])
        share = _JOB_SAMPLE // len(siblings if parent is None else topics)
        numbers += [*siblings, None]
        batch.append(members)
        limits.append(min(max(share, _FEWEST_SAMPLED), _MOST_SAMPLED))
        size += sum(min(len(rows), limits[-1]) for rows in members)
        if size >= _BATCH or place == len(families):
            yield numbers, reader.excerpt(batch, limits)
            numbers, batch, limits, size = [], [], [], 0


def _bans(corpus: Corpus, reader: Reader, languages: set[str], parameters: Parameters) -> Bans:
    texts = {
        " ".join(text.casefold().split()) for text in [*parameters.banned_labels, parameters.query or ""]
    }
    phrases = [*parameters.banned_labels, *parameters.stop_words]

    @cache
    def in_text(text: str) -> bool:
        return bool(phrases) and hold_phrases([text], phrases, languages)[0]

    return Bans(
        texts,
        in_text,
        {terms for terms in (_own(phrase, corpus) - {ABSENT} for phrase in reader.banned) if len(terms) > 1},
    )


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
