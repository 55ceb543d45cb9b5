"""The words of each language that name no subject.

The stopwordsiso library gives the stop words. A file in word_lists/ corrects them, with these keys:
`subjects` are no stop words after all; `generic` words help to make a name but are a poor one alone;
`stop` adds stop words; `connectors` are the stop words that may stand inside a phrase.
"""

import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import stopwordsiso

from webcluster.engine.text.corpus import Role
from webcluster.engine.text.stems import fold

_LONGEST_CONNECTOR = 3  # where a language lists none: any stop word as short as "de" or "van"


@cache
def word_lists(language: str) -> Mapping[str, Any]:
    """The language's data file; empty if it has none."""
    file = files(__package__) / "word_lists" / f"{language}.toml"
    return tomllib.loads(file.read_text("utf-8")) if file.is_file() else {}


def listed_words(language: str, key: str) -> set[str]:
    """The folded words of one list, with those that hold for any language."""
    words = " ".join(word_lists(name).get(key, "") for name in (language, "any"))
    return set(fold(words.split(), language))


@lru_cache(maxsize=64)
def word_roles(language: str | None) -> Mapping[str, int]:
    """The Role of every folded word that is not a plain subject."""
    language = language or "en"
    stops = set(fold(list(stopwordsiso.stopwords(language)), language))
    if language == "en":  # its list has every country's domain, and so most abbreviations: AI, TV, UK
        stops = {word for word in stops if len(word) > 2}
    generic = listed_words(language, "generic")
    stops = (stops - generic - listed_words(language, "subjects")) | listed_words(language, "stop")
    if "connectors" in word_lists(language):
        connectors = listed_words(language, "connectors")
    else:
        connectors = {word for word in stops if len(word) <= _LONGEST_CONNECTOR}
    return (
        dict.fromkeys(generic, Role.GENERIC)
        | dict.fromkeys(stops, Role.NONE)
        | dict.fromkeys(connectors, Role.CONNECTOR)
    )
