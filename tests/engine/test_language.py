"""Detecting languages, and labelling in them."""

import numpy as np
import pytest

from webcluster.engine.labels import label_topics
from webcluster.engine.text.analysis import analyse
from webcluster.engine.text.language import detect_language, detect_languages
from webcluster.engine.types import Document, Topic
from webcluster.parameters import Parameters

# For each language: the query, then three texts about the car and three about the animal.
LISTS = {
    "en": (
        "jaguar",
        "Sports cars: the dealer shows this year's Jaguar with a stronger engine",
        "We drove the Jaguar for a week, and it is one of the finest sports cars",
        "Used sports cars from Jaguar are for sale at your local dealer",
        "Big cats: the jaguar hunts at night in the forests of Brazil",
        "Of all the big cats, the jaguar has the strongest bite",
        "The jaguar and other big cats are losing their forests to farms",
    ),
    "de": (
        "Jaguar",
        "Der neue Sportwagen von Jaguar hat einen stärkeren Motor",
        "Wir sind den Sportwagen eine Woche lang gefahren und waren begeistert",
        "Gebrauchte Sportwagen von Jaguar gibt es beim Händler in der Nähe",
        "Der Jaguar ist die größte Raubkatze in Südamerika",
        "Die Raubkatze jagt nachts im Regenwald und schwimmt gern",
        "Raubkatzen wie der Jaguar verlieren ihren Lebensraum im Regenwald",
    ),
    "ru": (
        "ягуар",
        "Автомобили Ягуар: цены и комплектации у официального дилера",
        "Мы неделю ездили на автомобиле и проверили его двигатель",
        "Продажа автомобилей с пробегом, гарантия дилера на двигатель",
        "Дикая кошка ягуар охотится ночью в лесах Бразилии",
        "У этой дикой кошки самый сильный укус среди хищников",
        "Ягуар — дикая кошка, которая хорошо плавает и живёт в лесу",
    ),
    "zh": (
        "捷豹",
        "捷豹发布了新的电动汽车，发动机更加安静",
        "我们试驾了这款电动汽车，价格并不便宜",
        "经销商正在销售捷豹的电动汽车和跑车",
        "美洲豹是生活在热带雨林的大型动物",
        "夜里，美洲豹在河边捕食鳄鱼",
        "森林越来越少，保护美洲豹非常重要",
    ),
    "ja": (
        "ジャガー",
        "ジャガーが新しい電気自動車を発表しました",
        "この電気自動車に一週間乗ってみました",
        "販売店では中古の電気自動車も売っています",
        "ジャガーは南米の熱帯雨林に生息しています",
        "夜の熱帯雨林でワニを狩る姿が撮影されました",
        "熱帯雨林が減り、野生の動物は困っています",
    ),
    "th": (
        "จากัวร์",
        "รถยนต์ไฟฟ้าของจากัวร์มีราคาแพงมาก",
        "เราได้ทดลองขับรถยนต์ไฟฟ้าเป็นเวลาหนึ่งสัปดาห์",
        "ตัวแทนจำหน่ายมีรถยนต์ไฟฟ้าให้เลือกหลายสี",
        "เสือจากัวร์เป็นสัตว์ป่าที่ว่ายน้ำเก่ง",
        "สัตว์ป่าจะออกล่าเหยื่อในตอนกลางคืน",
        "การอนุรักษ์สัตว์ป่าในบราซิลมีความสำคัญ",
    ),
    "tr": (
        "jaguar",
        "Jaguar'ın ikinci el otomobilleri, yetkili satıcılarda bulunuyor",
        "Garantili ikinci el otomobil, uygun fiyatla satılıyor",
        "Bayimizden ikinci el otomobil: motor bakımı ücretsiz",
        "Yağmur ormanları, jaguarın geceleri avlandığı yerdir",
        "Bu büyük kedi için yağmur ormanları çok önemlidir",
        "Brezilya'da yağmur ormanları her yıl biraz daha küçülüyor",
    ),
}
LABELS = {
    "en": ["Sports cars", "Big cats"],
    "de": ["Sportwagen von Jaguar", "Raubkatze"],
    "ru": ["Автомобили Ягуар", "Дикая кошка"],
    "zh": ["电动汽车", "美洲豹"],
    "ja": ["電気自動車", "熱帯雨林"],
    "th": ["รถยนต์ไฟฟ้า", "สัตว์ป่า"],
    "tr": ["İkinci el otomobil", "Yağmur ormanları"],
}
ENGLISH = list(LISTS["en"][1:])


def labels_of(texts, query):
    """The corpus, and the labels of the texts taken three by three."""
    parameters = Parameters(query=query)
    corpus = analyse([Document(text=text) for text in texts], parameters)
    topics = [Topic(None, np.flatnonzero(corpus.positions // 3 == n)) for n in range(len(texts) // 3)]
    return corpus, [label.text for label in label_topics(corpus, topics, None, parameters)]


@pytest.mark.parametrize("language", LISTS)
def test_each_language_is_detected_and_labelled_in_its_own_words(language):
    query, *texts = LISTS[language]
    corpus, labels = labels_of(texts, query)
    assert [detect_language(text) for text in texts] == [language] * 6
    assert (corpus.language, labels) == (language, LABELS[language])


def test_a_list_that_mixes_languages():
    corpus, labels = labels_of([text for _, *texts in LISTS.values() for text in texts], "jaguar")
    assert [corpus.languages[row] for row in corpus.rows] == [code for code in LISTS for _ in range(6)]
    expected = LABELS | {"ru": ["Автомобили", "Дикая кошка"]}  # here "Ягуар" is not the query
    assert labels == [label for pair in expected.values() for label in pair]


@pytest.mark.parametrize(
    "text", ["", "  ", "12345 67", "?!", "Aida", "\ud800", "https://example.org/la/casa"]
)
def test_no_language_is_made_up(text):
    assert detect_language(text) is None


def test_names_and_fragments_lean_on_their_list():
    doubtful = ["Jaguar XK", "La Plata", "Panthera onca", "", "Monte Carlo SS 1987"]
    assert set(detect_languages([*ENGLISH, *doubtful])) == {"en"}
    assert set(detect_languages([*LISTS["ru"][1:], "Ягуар", "Jaguar XF", "цена авто"])) == {"ru"}
    assert set(detect_languages([*LISTS["ja"][1:], "電気自動車"])) == {"ja"}


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The Lord of the Rings ist ein Roman, den man gelesen haben muss", "de"),
        ("El jaguar es el felino más grande de América", "es"),
        ("DER JAGUAR IST DIE GRÖSSTE KATZE IN SÜDAMERIKA", "de"),
        ("Купить Apple iPhone Pro Max for the best", "ru"),
        ("美洲豹", "zh"),
        ("재규어 자동차", "ko"),
    ],
)
def test_a_foreign_text_in_an_english_list_is_recognised(text, language):
    assert detect_languages([*ENGLISH, text]) == ["en"] * 6 + [language]


def test_a_given_language_overrides_detection():
    corpus = analyse([Document(text=text) for text in ENGLISH], Parameters(language="de"))
    assert {corpus.language, *corpus.languages} == {"de"}


def test_each_document_has_its_own_languages_stop_words():
    texts = [*ENGLISH, "The war is over, and they are at home", *LISTS["de"][1:3]]
    corpus = analyse([Document(text=text) for text in texts], Parameters())
    assert corpus.is_stop[[corpus.term_ids[word] for word in ("der", "einen", "the")]].all()
    assert not corpus.is_stop[corpus.term_ids["war"]]


@pytest.mark.parametrize(
    "text", ["Los Angeles,", "Saboteurs Blow", "SharePoint WSS", "Para Flexible and modular"]
)
def test_a_few_english_words_are_not_taken_for_another_language(text):
    assert detect_languages([*ENGLISH, text]) == ["en"] * 7
    assert {detect_language(text), *detect_languages([text])} <= {"en", None}


def test_short_texts_in_plain_letters_show_their_language_together():
    texts = [
        "Fahrrad Kette wechseln",
        "Bremsen richtig einstellen",
        "Werkzeug kaufen",
        "Reifen flicken lassen",
    ]
    assert detect_languages(texts) == ["de"] * 4
