"""Which words say little. A library lists each language's stop words, and word_lists/ corrects them.

| Key of a language's file | Holds |
| `subjects` | words that are no stop words after all |
| `generic` | words that help to make a name, but say nothing alone |
| `stop` | more stop words |
| `connectors` | the stop words that may stand inside a phrase |
| `vague` | nouns that count for clustering, but are too general to be a label alone |
| `nouns` | stop words that may still be part of a label, as in "spare parts" |
| `fillers` | words that count for clustering, but are never part of a label |
| `modifiers`, `verbs` | words that can't end a label, and that can't be in one |
| `not_a_noun` | a pattern for last words that are likely no noun, or one in an oblique case |
| `case_ending` | a pattern for what a noun may lose to become its dictionary form |
| `clause` | a pattern for phrases that likely hold a verb |
| `divisions` | words that number the parts of a book |
| `markers` | English words that show a quotation in another language's text |
| `before_nouns`, `before_verbs`, `after_verbs` | neighbours that show a word's part of speech |
| `head_first` | true where adjectives follow their noun |
| `cues` | words for each general subject, by its English name |
| `and`, `comma` | what stands between the names of a list |
| `in_general` | the name of a subcluster on its parent's subject as a whole, with {} for the parent's |
"""

import re
import tomllib
from collections.abc import Mapping
from datetime import date
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import stopwordsiso
from icu4py.messageformat import MessageFormat

from webcluster.engine.text.corpus import Role
from webcluster.engine.text.stems import fold

_OTHER_SCRIPT = re.compile("[\u0370-\u1dff\u3040-\ud7ff]")
_LONGEST_CONNECTOR = 3  # where a language lists none: any stop word as short as "de" or "van"


@cache
def word_lists(language: str) -> Mapping[str, Any]:
    """The language's data file; empty if it has none."""
    file = files(__package__) / "word_lists" / f"{language}.toml"
    return tomllib.loads(file.read_text("utf-8")) if file.is_file() else {}


@cache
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
    if language != "en":  # any text may quote some English
        english = word_roles("en")
        quoted = (word for word in english if english[word] >= Role.CONNECTOR)
        stops |= english_markers(language) if is_written_in_latin(language) else set(quoted)
    if "connectors" in word_lists(language):
        connectors = listed_words(language, "connectors")
    else:
        connectors = {word for word in stops - english_markers(language) if len(word) <= _LONGEST_CONNECTOR}
    return (
        dict.fromkeys(generic, Role.GENERIC)
        | dict.fromkeys(stops, Role.NONE)
        | dict.fromkeys(connectors, Role.CONNECTOR)
    )


@cache
def calendar_words(language: str) -> set[str]:
    """The names of months and weekdays, in lower case."""
    days = [date(2001, month, 1) for month in range(1, 13)] + [date(2001, 1, day) for day in range(2, 8)]
    formats = [MessageFormat("{day,date,MMMM LLLL MMM EEEE}", code) for code in (language, "en")]
    return {
        word.strip(".")
        for day in days
        for each in formats
        for word in each.format({"day": day}).lower().split()
    }


@cache
def is_written_in_latin(language: str) -> bool:
    return not any(map(_OTHER_SCRIPT.search, calendar_words(language)))


@cache
def english_markers(language: str) -> set[str]:
    """Words that show a passage in a text of this language to be English."""
    own = set() if language == "en" else stopwordsiso.stopwords(language)
    return listed_words("en", "markers") - set(own)
