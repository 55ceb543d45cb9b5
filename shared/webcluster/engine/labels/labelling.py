"""Chooses a label and keywords for each topic of a tree."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from webcluster.engine.features.embedding import Embedding
from webcluster.engine.labels.candidates import GRAMMATICAL, LONGEST_LABEL, Family, Sample, Terms
from webcluster.engine.labels.excerpt import Reader
from webcluster.engine.labels.ranking import Option, rank_candidates
from webcluster.engine.labels.wording import heading, listed
from webcluster.engine.text.corpus import Corpus, Role
from webcluster.engine.text.matching import ABSENT, hold_phrases, phrase_terms
from webcluster.engine.types import Topic
from webcluster.parameters import Parameters

_FEWEST_SAMPLED, _MOST_SAMPLED, _JOB_SAMPLE = 12, 100, 10_000  # documents of a topic, and of all
_NAMELESS = "Other topics"
_MOST = 0.45  # of a cluster: a name that describes less is joined by others
_GAIN = 0.15  # of a cluster: what each further name must add
_RUNNER_UP = 0.25  # of the first name's score
_LONGEST_LIST = 3
_SHARED = 0.7


@dataclass(frozen=True)
class Label:
    text: str
    keywords: list[str]


@dataclass(frozen=True)
class _Name:
    text: str
    parts: list[Terms]  # several for a list
    option: Option | None = None  # the only one, unless it is a list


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
    samples = _samples(corpus, topics, families, labels, parameters)
    options = _without_banned(rank_candidates(samples, topics, embedding), samples, parameters)

    names = {number: _Name(label.text, [_terms(label.text, corpus)]) for number, label in labels.items()}
    banned = {
        " ".join(text.casefold().split()) for text in [*parameters.banned_labels, parameters.query or ""]
    }
    for parent, siblings in families.items():
        ancestors = [names[number] for number in _lineage(parent, topics)]
        # The topic with the strongest claim to a phrase chooses first.
        for number in sorted(
            samples.keys() & siblings, key=lambda n: (-sum(o.score for o in options[n][:1]), n)
        ):
            rivals = [
                *ancestors,
                *(names[other] for other in chain(siblings, families.get(number, ())) if other in names),
            ]
            sample = samples[number]
            parts = [
                (topics[child], options[child][0]) for child in families.get(number, ()) if options.get(child)
            ]
            names[number] = name = _choose(sample, options[number], parts, _Taken(rivals, ancestors, banned))
            text = heading(_qualified(name, sample, ancestors), sample.language)
            labels[number] = Label(text, sample.keywords(frozenset().union(*name.parts)) or [text])
    return [labels[number] for number in range(len(topics))]


def _samples(
    corpus: Corpus,
    topics: Sequence[Topic],
    families: Mapping[int | None, list[int]],
    fixed: Mapping[int, Label],
    parameters: Parameters,
) -> dict[int, Sample]:
    reader, samples = Reader(corpus, parameters), {}
    for parent, siblings in families.items():
        if all(number in fixed for number in siblings):
            continue
        members = [topics[number].rows for number in siblings]
        everyone = np.arange(len(corpus.documents)) if parent is None else topics[parent].rows
        rest = np.setdiff1d(everyone, np.concatenate(members), assume_unique=True)
        share = _JOB_SAMPLE // len(siblings if parent is None else topics)
        excerpt = reader.excerpt([*members, rest], min(max(share, _FEWEST_SAMPLED), _MOST_SAMPLED))
        family = Family(corpus, excerpt, parameters.query)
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
    terms = chain.from_iterable(phrase_terms([text], [corpus.language], corpus.term_ids))
    return frozenset(
        t for t in terms if t == ABSENT or not (corpus.is_query[t] or corpus.roles[t] == Role.CONNECTOR)
    )


class _Taken:
    def __init__(self, rivals: list[_Name], ancestors: list[_Name], banned: set[str]) -> None:
        self._banned = banned
        self._texts = {name.text.casefold() for name in rivals}
        self._terms = {frozenset().union(*name.parts) for name in rivals} - {frozenset()}
        self._above = [name.parts[0] for name in ancestors if len(name.parts) == 1]

    def holds(self, text: str, terms: Terms) -> bool:
        """Also for a piece of an ancestor's name, which tells nothing new."""
        if text.casefold() in self._texts or text.casefold() in self._banned or terms in self._terms:
            return True
        return bool(terms) and any(terms <= above for above in self._above)


def _choose(sample: Sample, options: list[Option], parts: list[tuple[Topic, Option]], taken: _Taken) -> _Name:
    free = [option for option in options if not taken.holds(option.candidate.text, option.candidate.terms)]
    if not free:
        spare = ((each.text, each.terms) for each in sample.candidates() if each.fitness > GRAMMATICAL)
        nameless = ((f"{_NAMELESS} {n}" if n > 1 else _NAMELESS, frozenset[int]()) for n in count(1))
        text, terms = next(name for name in chain(spare, nameless) if not taken.holds(*name))
        return _Name(text, [terms])
    best = free[0]
    if best.coverage.mean() < _MOST or best.candidate.is_vague:
        for chosen in (_subtopics(sample, parts), _complements(sample, free)):
            text = listed([option.candidate.text for option in chosen], sample.language) if chosen else ""
            terms = [option.candidate.terms for option in chosen]
            if len(chosen) > 1 and not taken.holds(text, frozenset().union(*terms)):
                return _Name(text, terms)
    return _Name(best.candidate.text, [best.candidate.terms], best)


def _qualified(name: _Name, sample: Sample, ancestors: list[_Name]) -> str:
    """A plain English noun takes the proper name that its documents share: "Excel macros", not "Macros"."""
    if sample.language != "en" or not name.option or not name.option.candidate.is_plain_noun:
        return name.text
    for above in ancestors:
        terms = above.parts[0]
        if (
            above.option
            and len(terms) in (1, 2)
            and above.text.count(" ") < 2
            and not above.text.split()[-1].islower()
            and sample.coverage(terms).mean() >= _SHARED
        ):
            return f"{above.text} {name.text.lower()}"
    return name.text


def _subtopics(sample: Sample, parts: list[tuple[Topic, Option]]) -> list[Option]:
    """The names of the largest subtopics, if they make up most of the topic."""
    chosen: list[Option] = []
    covered = 0.0
    for topic, option in sorted(parts, key=lambda part: -len(part[0].rows))[:_LONGEST_LIST]:
        if covered < 0.75 and option.coverage.mean() >= 0.5 and _may_join(option, chosen, sample):
            chosen.append(option)
            covered += np.isin(sample.rows, topic.rows).mean()
    return chosen if covered >= _SHARED else []


def _complements(sample: Sample, options: list[Option]) -> list[Option]:
    """The best name, and those that describe most of what it leaves out."""
    chosen, covered = options[:1], options[0].coverage
    while len(chosen) < _LONGEST_LIST and (covered.mean() < _MOST or (len(chosen) == 1)):
        gains = [
            (gain * option.candidate.score * option.fit, place)
            for place, option in enumerate(options)
            if option.candidate.score * option.fit >= _RUNNER_UP * chosen[0].candidate.score * chosen[0].fit
            and (gain := (option.coverage - covered).clip(0).mean()) >= _GAIN
            and not option.candidate.is_vague
            and _may_join(option, chosen, sample)
        ]
        if not gains:
            break
        chosen.append(options[max(gains)[1]])
        covered = np.maximum(covered, chosen[-1].coverage)
    return chosen if covered.mean() >= _MOST else []


def _may_join(option: Option, chosen: list[Option], sample: Sample) -> bool:
    names = [each.candidate for each in [*chosen, option]]
    return (
        option.candidate.fitness > GRAMMATICAL
        and len(listed([name.text for name in names], sample.language)) <= LONGEST_LABEL
        and all(sample.roots(name.terms).isdisjoint(sample.roots(names[-1].terms)) for name in names[:-1])
        and all(name.text.casefold() != names[-1].text.casefold() for name in names[:-1])
    )
