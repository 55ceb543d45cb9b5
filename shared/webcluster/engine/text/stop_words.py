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
    novel research ring room shed shell system test
"""
# Words that help to make a name but are a poor one alone: more of that list, and what any page says.
_GENERIC = """
    area back best big call case date early effect end first five four free front full general good goods
    great group half high home inner interest large last length line little long low man member men million
    name new number old open order part place point problem right round second section seven side six small
    state states stop ten text third three top two value work works world year years young zero

    article articles browse buy collection company complete comprehensive contact content day days
    definition description details directory download email faq feature featured features featuring guide
    history image images inc include included includes including info item items learn link links list
    listing listings llc local located ltd main news offer offering offers official online original overview
    people photo photos picture pictures popular price prices product products profile provide providing read
    resource resources review reviews sale search selection service services shop shopping source
    time times title type unofficial user users version video videos view visit week
    add app apps check click compare create created discover enjoy explore favorite friend friends join
    listen location meet post posted posts previews published rating ratings receive release released save
    send share sharing subscribe tag tagged tags today update updated updates upload uploaded web
    archive archives category categories shipping
    january february april june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
"""
# Furniture of web pages, and scraps of markup, in any language's text.
_FURNITURE = """
    amp nbsp quot http https www com html htm php asp aspx pdf jpg gif href homepage website websites
    copyright login sitemap the of and for with
"""
_GENERIC_ANYWHERE = "site web online internet info home blog ltd inc gmbh"
# What the libraries' lists lack.
_MORE_STOP_WORDS = {
    "en": "a i pm sites howto jan feb apr jun jul aug sep sept oct nov dec",
    "tr": "hakkında üzerine üzerinde yönelik arasında yanı sıra ait alan alıyor bulunuyor içeren veren vb",
    "zh": "一种 一款 一只 进行 没有 非常",
}
_MORE_GENERIC = {
    "de": "offizielle seite startseite informationen infos neue neuen neuer neues",
    "es": "oficial sitio página inicio información",
    "fr": "officiel page accueil informations",
    "ru": "официальный сайт главная страница информация новый новая новые",
    "tr": "resmi sitesi sitede sayfa sayfası bilgi bilgiler bilgileri firma yer aş şti",
    "zh": "官网 官方 网站 首页 最新",
    "ja": "公式 サイト ホーム 情報",
}
_ENGLISH_TWO_LETTER = (
    "am an as at be by co de do eg et go he ie if in is it me mr ms my no of oh ok on or so to up us vs we"
)
_CONNECTORS = {
    "en": "of the and in on for to at from across de la del du von van der vs",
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
        stops.update(_ENGLISH_TWO_LETTER.split())
    stops.update(_MORE_STOP_WORDS.get(language, "").split())
    generic.update(_MORE_GENERIC.get(language, "").split(), _GENERIC_ANYWHERE.split())
    if language in _CONNECTORS:
        connectors = set(_CONNECTORS[language].split())
    else:
        connectors = {word for word in stops if len(word) <= _LONGEST_CONNECTOR}
    return (
        dict.fromkeys(generic, Role.GENERIC)
        | dict.fromkeys([*stops, *_FURNITURE.split()], Role.NONE)
        | dict.fromkeys(connectors, Role.CONNECTOR)
    )
