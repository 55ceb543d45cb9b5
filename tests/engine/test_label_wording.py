"""Labels are noun phrases in their dictionary form, without the furniture of their pages."""

import pytest

from webcluster.engine.labels.grammar import as_noun_phrase
from webcluster.engine.text.furniture import without_furniture
from webcluster.engine.types import Document


@pytest.mark.parametrize(
    ("language", "before", "found", "written"),
    [
        ("ru", "для", "пользователей", "пользователи"),
        ("ru", "в", "операционной системе", "операционная система"),
        ("ru", "о", "настройке сети", "настройка сети"),
        ("ru", "", "Проекта Debian", "Проект Debian"),
        ("ru", "", "IP адресов", "IP адреса"),
        ("de", "den", "Kindern", "Kinder"),
        ("de", "aus", "rechtlichen Gründen", "rechtliche Gründe"),
        ("de", "des", "Servers", "Server"),
        ("de", "des", "Boot-Loaders", "Boot-Loader"),
        ("de", "den", "Menschen", "Menschen"),
        ("de", "die", "Daten", "Daten"),
        ("tr", "", "Kitapları", "Kitap"),
        ("tr", "", "barındırma", "barındırma"),
        ("uk", "", "користувачів", "користувач"),
    ],
)
def test_the_dictionary_form(language, before, found, written):
    assert as_noun_phrase(found, found.split(), before, language) == (written, 1)


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", "independently covers"),
        ("en", "supports printers"),
        ("en", "council considers ban"),
        ("en", "ideal for tomatoes"),
        ("en", "Israeli"),
        ("de", "Gestanden"),
        ("de", "erhielt der Spieler"),
        ("ru", "Словно специально"),
        ("ru", "установить пакет"),
        ("tr", "hizmet veriyor"),
        ("tr", "firmanın iletişim"),
        ("fr", "module fournissant le support"),
        ("ja", "インターフェース 上"),
        ("zh", "陈"),
    ],
)
def test_what_is_no_noun_phrase(language, words):
    text = words.replace(" ", "") if language == "ja" else words
    assert as_noun_phrase(text, words.split(), "", language)[1] < 0.5


@pytest.mark.parametrize(
    ("given", "clean"),
    [
        (Document("Chapter 12. Tides", "12.1. Springs\nText."), Document("Tides", "Springs\nText.")),
        (Document("E.21. Tides"), Document("Tides")),
        (Document("فصل 4. التثبيت"), Document("التثبيت")),
        (Document("第 9 章 潮汐"), Document("潮汐")),
        (Document("Tides rise (AP)", "AP - The sea is up."), Document("Tides rise", "The sea is up.")),
        (Document("", "OSLO, Norway (Wire) - The sea is up."), Document("", "The sea is up.")),
        (Document("", "Prev Up Tides Home Next\nThe sea."), Document("", "\nThe sea.")),
        (Document("", "The sea.\nen | fr | zh-cn"), Document("", "The sea.\n")),
    ],
)
def test_furniture_goes(given, clean):
    assert without_furniture([given]) == [clean]


@pytest.mark.parametrize(
    "text", ["3. Liga", "Apollo 13. The crew", "Tides (film)", "2.5 inch disks", "ABBA (Band) - Songs"]
)
def test_what_only_looks_like_furniture_stays(text):
    assert without_furniture([Document(text)]) == [Document(text)]
