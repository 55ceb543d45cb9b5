"""Reduces the spellings and inflections of a word to one stem."""

import re
import unicodedata
from collections.abc import Sequence

import Stemmer

_TURKIC = ("tr", "az")
_WITHOUT_INFLECTION = ("zh", "ja", "ko", "th", "vi", "lo", "km", "my")
_PREFIX_LENGTH = 6  # stands in for a missing stemmer
_RUSSIAN_PREFIX_LENGTH = 7  # its stemmer cuts the cases of a long noun unevenly
_TURKIC_PREFIX_LENGTH = 5  # chains of suffixes defeat the stemmer; the start of the word does better

_POSSESSIVE = re.compile(r"['’][sS]$")
_TURKIC_SUFFIX = re.compile(r"(?<=\w\w)['’]\w*")
_ELISION = re.compile(r"^(?:[cdjlmnst]|qu|un|d[ae]ll|[ns][eu]ll|all|jusqu|lorsqu|puisqu)['’]", re.IGNORECASE)
_KOREAN_PARTICLE = re.compile(r"(?<=\w\w)(?:에서는?|으로|에게|까지|부터|입니다|[은는이가을를의에와과로])$")
_CLITICS = {"tr": _TURKIC_SUFFIX, "az": _TURKIC_SUFFIX, "ko": _KOREAN_PARTICLE}
_CLITICS |= dict.fromkeys(("fr", "it", "ca"), _ELISION)
_LATIN_ACCENT = re.compile("(?<=[a-z])[\u0300-\u036f]+")


def bare(word: str, language: str | None) -> str:
    """The word without what grammar hangs on it: Apple's, Ankara'da, l'eau."""
    return _CLITICS.get(language or "", _POSSESSIVE).sub("", word) or word


def capitalised(word: str, language: str | None) -> str:
    first = "İ" if word[0] == "i" and language in _TURKIC else word[0].title()
    return first + word[1:]


def fold(words: Sequence[str], language: str | None) -> list[str]:
    """The words bare and in lower case, as lists of stop words spell them."""
    if not words:
        return []
    joined = unicodedata.normalize("NFKC", "\n".join(words)).replace("’", "'")
    if language in _TURKIC:
        joined = joined.replace("I", "ı")
    lowered = joined.replace("İ", "i").lower().replace("ё", "е").split("\n")
    if language == "ko":
        return [bare(word, language) for word in lowered]
    return [word if word.isalnum() else _without_signs(word, language) for word in lowered]


def stem(folded: Sequence[str], language: str | None) -> list[str]:
    """Stems of folded words. Latin letters lose their accents, which people often leave out."""
    if language in _TURKIC:
        return [_unaccented(word)[: _TURKIC_PREFIX_LENGTH if word.isalpha() else None] for word in folded]
    if language == "vi":  # its accents are all that tells words apart
        return list(folded)
    try:
        # A stemmer is not thread-safe, and its cache would keep users' words: make one for each call.
        stemmer = Stemmer.Stemmer("en" if language in _WITHOUT_INFLECTION else language or "en", 0)
        stems: list[str] = stemmer.stemWords(folded)
    except KeyError:
        stems = [word[:_PREFIX_LENGTH] if word.isalpha() else word for word in folded]
    if language == "ru":
        return [word[: _RUSSIAN_PREFIX_LENGTH if word.isalpha() else None] for word in stems]
    return [word if word.isascii() else _unaccented(word) for word in stems]


def _without_signs(word: str, language: str | None) -> str:
    word = bare(word, language)
    is_initialism = word[1:2] == "." and word[::2].isalpha() and not word[1::2].strip(".")
    return word[::2] if is_initialism and word != "u.s" else word  # "U.K." is "UK", but "U.S." is not "us"


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    plain = _LATIN_ACCENT.sub("", unicodedata.normalize("NFD", word.replace("ı", "i")))
    return unicodedata.normalize("NFC", plain)
