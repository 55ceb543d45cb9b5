"""Turns text into the terms of the full-text index: words folded, stemmed and hashed.

Both databases then split and match alike, the index holds no readable word, and since the owner salts the
hash, a search walks only that owner's postings.
"""

import hashlib
import re
import unicodedata

import Stemmer

from webcluster.store.database import digest

# Soft hyphens, accents, Hebrew's points, and Arabic's vowel signs, hamza and tatweel are seldom typed.
_ACCENTS = re.compile("[\xad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f]")
# These scripts put no spaces between words, or in Korean before their endings. Each character is a term,
# and a query's word is a phrase.
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "HANGUL")
# Letters that people type in place of others, and that Unicode does not take apart.
_PLAIN = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"}
_PLAIN |= {"\u0671": "\u0627", "\u0649": "\u064a", "\u06cc": "\u064a", "\u0629": "\u0647", "\u06a9": "\u0643"}
_TERM_LETTERS = 8
# Letters only, because PostgreSQL's parser would cut some mixtures of letters and digits in two.
_AS_LETTERS = bytes(ord("a") + byte % 26 for byte in range(256))


class _Spacing(dict[int, str]):
    """A table for str.translate after which spaces, and nothing else, part the words."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character)[0] not in "LMN":
            character = " "
        elif unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
            character = f" {character} "
        self[code] = character
        return character


_SPACING = _Spacing(str.maketrans(_PLAIN))


class Analyzer(dict[str, str]):
    """One owner's term for each word met so far. For one thread."""

    def __init__(self, owner: str) -> None:
        self._salt = digest(owner)
        self._stem = Stemmer.Stemmer("english", 0).stemWord

    def __missing__(self, word: str) -> str:
        hashed = hashlib.blake2s(self._salt + self._stem(word).encode(), digest_size=_TERM_LETTERS)
        term = self[word] = hashed.digest().translate(_AS_LETTERS).decode()
        return term

    def terms(self, text: str) -> str:
        unaccented = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        words = unicodedata.normalize("NFC", unaccented).translate(_SPACING).split()
        return " ".join(map(self.__getitem__, words))
