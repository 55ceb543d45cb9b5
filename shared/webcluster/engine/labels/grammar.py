"""Whether a phrase is a noun phrase, and its dictionary form. Lemmatisers are loaded on first need."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from webcluster.engine.text.stop_words import calendar_words, listed_words, word_lists
from webcluster.engine.text.words import UNSPACED

if TYPE_CHECKING:
    from simplemma import Lemmatizer

UNLIKELY = 0.2  # the fitness of what is probably no noun phrase
_UNFIT = 0.05

# Languages whose nouns change with their case or take the article as a suffix, by the lemmatiser's codes.
_CODES = "bg cs da el et fi hu hy is ka lt lv mk pl ro sk sl sq sv tr uk"
_DECLINING = {code: code for code in _CODES.split()} | {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}
_IDEOGRAPH = re.compile(f"[{UNSPACED}]")
_CYRILLIC = re.compile("(?:[a-z0-9]+-)?[а-яё]+(?:-[а-яё]+)*", re.IGNORECASE)
_GERMAN_S = re.compile("(?:er|[tlm])s$")


def as_noun_phrase(
    text: str, words: list[str], before: str, language: str, *, with_dictionary: bool = True
) -> tuple[str, float]:
    """The text as a heading would have it, and from 0 to 1 how likely it is a noun phrase.

    `words` are the text's, and `before` is a word that stood in front of it.
    """
    is_unlikely = _pattern(language, "not_a_noun").search(text.rpartition(" ")[2]) or (
        len(words) > 1 and _pattern(language, "clause").search(text)
    )
    fitness = 1.0
    if language == "en":
        fitness = _english(text)
    elif language == "de" and with_dictionary:
        text, fitness = _german(text, before)
    elif language == "ru" and with_dictionary:
        text, fitness = _russian(text)
    elif language in ("zh", "ja"):
        # A lone character is mostly a prefix, a suffix, or a piece of a word that the segmenter doesn't know.
        lone = [len(word) == 1 and bool(_IDEOGRAPH.match(word)) for word in (words[0], words[-1])]
        fitness = _UNFIT if len(text) == 1 else UNLIKELY if lone[1] else 0.6 if lone[0] else 1
    elif language in _DECLINING and with_dictionary:
        text, fitness = _declined(text, language)
    return text, fitness * (UNLIKELY if is_unlikely else 1)


def is_vague(text: str, language: str) -> bool:
    """Whether the text is one word that is too general for a label."""
    return text.lower().lstrip("0123456789.,- ") in vague_words(language)


@cache
def vague_words(language: str) -> set[str]:
    """With their regular plurals, as far as English and the Romance languages have them."""
    words = listed_words(language, "vague")
    plurals = {word + ending for word in words for ending in ("s", "es")}
    return words | plurals | {word.removesuffix("y") + "ies" for word in words} | calendar_words(language)


@cache
def _pattern(language: str, key: str) -> re.Pattern[str]:
    return re.compile(word_lists(language).get(key, "(?!)"))


@cache
def _english_verbs() -> set[str]:
    """The listed verbs with their regular endings."""
    verbs = listed_words("en", "verbs")
    endings = {verb + ending for verb in verbs for ending in ("", "s", "es")}
    endings |= {verb[:-1] + "ies" for verb in verbs if verb.endswith("y")}
    return endings | {verb.removesuffix("e") + ending for verb in verbs for ending in ("ed", "ing")}


def _english(text: str) -> float:
    words, last = text.lower().split(), text.rpartition(" ")[2]
    modifiers = listed_words("en", "modifiers")
    opens_with_gerund = len(words) > 1 and words[0].endswith("ing")  # "Installing packages"
    is_predicate = len(words) > 2 and words[0] in modifiers and words[1] in ("for", "to", "in", "of")
    has_verb = not _english_verbs().isdisjoint(words[opens_with_gerund:])
    fitness = UNLIKELY if has_verb or is_predicate or words[-1] in modifiers else 1.0
    if last.endswith("ing") and last.islower():
        fitness *= 0.8
    if (
        len(words) > 3 and last.islower()
    ):  # many words in small letters are likelier a piece of a sentence than a term
        fitness *= 0.7 ** max(0, sum(map(str.islower, text.split())) - 3)
    return fitness


def _german(text: str, before: str) -> tuple[str, float]:
    """Nouns have a capital, also in the dictionary. A plural stays, since a cluster is many things."""
    words = text.split(" ")
    head = next((n for n, word in enumerate(words) if not _lemma(word, "de").islower()), None)
    if head is None:
        return text, _UNFIT
    start, hyphen, noun = words[head].rpartition("-")
    lemma = _lemma(noun, "de")
    if noun in (lemma + "s", lemma + "es") and not head:
        noun = lemma
    elif noun == lemma and _GERMAN_S.search(noun) and (hyphen or before.lower() in ("des", "eines")):
        # Loan words and compounds are in no dictionary.
        noun = noun[:-1]
    elif head == len(words) - 1 and _is_dative_plural(noun, lemma):
        noun = noun[:-1]
        words[:head] = [word.removesuffix("n") for word in words[:head]]
    words[head] = start + hyphen + noun
    is_unlike_adjectives = not all(word.endswith(("e", "er", "es")) for word in words[:head]) or any(
        word in listed_words("de", "connectors") for word in words[:head]
    )
    is_clause = words[-1][0].isupper() and _lemma(words[-1], "de").islower()
    return " ".join(words), UNLIKELY if is_unlike_adjectives or is_clause else 1


def _is_dative_plural(noun: str, lemma: str) -> bool:
    """Kindern and Gründen are. "Paketen" can't be told from "Menschen", which is a nominative."""
    is_marked = noun.endswith(("ern", "eln", "ingen")) or not noun.startswith(lemma)
    return (
        noun.endswith("n") and is_marked and noun[:-1] != lemma != noun and _lemma(noun[:-1], "de") == lemma
    )


def _russian(text: str) -> tuple[str, float]:
    """Puts the head noun in the nominative, with the adjectives before it."""
    words = text.split(" ")
    parses: list[Any] = [
        _russian_analyser().parse(word) if _CYRILLIC.fullmatch(word) else [] for word in words
    ]
    kinds = [str(found[0].tag.POS) if found else "NAME" for found in parses]
    if len(words) > 1 and kinds[0] == "NAME" and kinds[1] == "NOUN":  # a name as an attribute: "IP адресов"
        rest, fitness = _russian(" ".join(words[1:]))
        return f"{words[0]} {rest}", fitness
    head = next((n for n, kind in enumerate(kinds) if kind not in ("ADJF", "PRTF")), len(words) - 1)
    inner = {"NOUN", "NAME", "ADJF", "PRTF", "PREP", "CONJ"}
    if not {kinds[head], kinds[-1]} <= {"NOUN", "NAME"} or not inner.issuperset(kinds):
        return text, _UNFIT
    after = parses[head + 1] if kinds[head + 1 : head + 2] in (["NOUN"], ["ADJF"], ["PRTF"]) else []
    if after and words[head + 1].islower() and not any(parse.tag.case == "gent" for parse in after):
        return text, UNLIKELY  # two parts of a sentence that happen to meet
    if not parses[head]:
        return text, UNLIKELY if head and parses[0][0].tag.case != "nomn" else 1
    nouns = [parse for parse in parses[head] if parse.tag.POS == "NOUN"]
    if head:
        forms = {(parse.tag.case, parse.tag.number) for parse in parses[head - 1]}
        nouns = [noun for noun in nouns if (noun.tag.case, noun.tag.number) in forms]
    if not nouns:
        return text, UNLIKELY
    noun = next((noun for noun in nouns if noun.tag.case == "nomn"), nouns[0])
    gender = noun.tag.gender if noun.tag.number == "sing" else None
    for place, parse in enumerate([*(found[0] for found in parses[:head]), noun]):
        wanted = {"nomn", noun.tag.number, gender if place < head else None} - {None}
        if (inflected := parse.inflect(wanted)) and inflected.word.replace("ё", "е") != words[place].lower():
            words[place] = _cased_like(words[place], inflected.word)
    return " ".join(words), 1


def _declined(text: str, language: str) -> tuple[str, float]:
    """One word takes its lemma. Several can't be made to agree, so one of them should be a lemma already."""
    words = text.split(" ")
    code = _DECLINING[language]
    lemmas = [_lemma(word, code) if word.isalpha() and not word.isupper() else word for word in words]
    if len(words) == 1:
        # The dictionary also takes a noun that is made from a verb back to the verb.
        ending = word_lists(language).get("case_ending", ".*")
        return _cased_like(text, lemmas[0]) if re.fullmatch(ending, text[len(lemmas[0]) :]) else text, 1
    has_head = any(
        word.lower() == lemma.lower() for word, lemma in zip(words, lemmas, strict=True) if len(word) > 2
    )
    return text, 1 if has_head else 0.5


def _cased_like(model: str, word: str) -> str:
    """The word with the capitals of the model's opening letters."""
    shared = next(
        (n for n, (a, b) in enumerate(zip(model, word, strict=False)) if a.lower()[0] != b.lower()), None
    )
    length = min(len(model), len(word)) if shared is None else shared
    return model[:length] + word[length:]


def _lemma(word: str, code: str) -> str:
    return _lemmatiser().lemmatize(word, code) if word else word


@cache
def _lemmatiser() -> "Lemmatizer":
    from simplemma import Lemmatizer
    from simplemma.strategies import DefaultStrategy

    # No cache, which would keep users' words. An unknown word stays as it is.
    return Lemmatizer(0, lemmatization_strategy=DefaultStrategy(low_memory=True))


@cache
def _russian_analyser() -> Any:
    from pymorphy3 import MorphAnalyzer

    return MorphAnalyzer()
