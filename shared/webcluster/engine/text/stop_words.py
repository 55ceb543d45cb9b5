"""The words of each language that name no subject."""

from collections.abc import Mapping
from functools import lru_cache

import stop_words
import stopwordsiso

from webcluster.engine.text.corpus import Role
from webcluster.engine.text.stems import fold

# The libraries' English list was made for search engines, and swallows these subjects.
_SUBJECTS = """
    act ad bill cause computer copy cry face fire hell index invention microsoft mill mine mug net netscape
    novel research ring room shed shell system test web
"""
# Words that help to make a name but are a poor one alone: more of that list, and what any page says.
_GENERIC = """
    area back best big call case date early effect end first five four free front full general good goods
    great group half high home inner interest large last length line little long low man member men million
    name new number old open order part place point problem right round second section seven side six small
    state states stop ten text third three top two value work works world year years young zero

    article articles browse buy collection com company complete comprehensive contact content day days
    definition description details directory download email faq feature featured features featuring guide
    history image images inc include included includes including info item items learn link links list
    listing listings llc local located ltd main news offer offering offers official online original overview
    people photo photos picture pictures popular price prices product products profile provide providing read
    resource resources review reviews sale search selection service services shop shopping source
    time times title type unofficial user users version video videos view visit week
    january february april june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
"""
# Furniture of web pages, and scraps of markup, in any language's text.
_FURNITURE = """
    amp nbsp quot http https www html htm php asp aspx pdf jpg gif href homepage website websites
    copyright login sitemap the of and for with
"""
_ENGLISH_FURNITURE = "sites jan feb apr jun jul aug sep sept oct nov dec"
_ENGLISH_TWO_LETTER = (
    "am an as at be by co de do eg et go he ie if in is it me mr ms my no of oh ok on or so to up us vs we"
)
_CONNECTORS = {
    "en": "of the and in on for to at de la del du von van der vs",
    "de": "der des von und für im am",
    "ru": "и в на для по о с",
    "tr": "ve",
    "ja": "の",
    "zh": "",
    "th": "",
}
_LONGEST_CONNECTOR = 3  # in other languages, any stop word as short as "de" or "van"
# One of the two libraries lists little more than pronouns for these.
_ONE_LIST = ("en", "zh", "ja", "ko")


@lru_cache(maxsize=64)
def word_roles(language: str | None) -> Mapping[str, int]:
    """The Role of every folded word that is not a plain subject."""
    language = language or "en"
    broad = set(fold(list(stopwordsiso.stopwords(language)), language))
    other = set(fold(stop_words.safe_get_stop_words(language), language))
    # Each list has topic words in it, but seldom the same ones.
    stops = broad & other if broad and other and language not in _ONE_LIST else broad or other
    generic = (broad | other) - stops
    if language == "en":
        generic = set(_GENERIC.split())
        stops = {word for word in stops if len(word) > 2} - generic - set(_SUBJECTS.split())
        stops.update(_ENGLISH_TWO_LETTER.split(), _ENGLISH_FURNITURE.split(), ["a", "i"])
    if language in _CONNECTORS:
        connectors = set(_CONNECTORS[language].split())
    else:
        connectors = {word for word in stops if len(word) <= _LONGEST_CONNECTOR}
    return (
        dict.fromkeys(generic, Role.GENERIC)
        | dict.fromkeys([*stops, *_FURNITURE.split()], Role.NONE)
        | dict.fromkeys(connectors, Role.CONNECTOR)
    )
