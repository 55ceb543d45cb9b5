"""A label names most of its cluster, at every level of the tree."""

import numpy as np
import pytest

from webcluster.engine.features.embedding import embed
from webcluster.engine.features.lexical import lexical_features
from webcluster.engine.labels import Label, label_topics
from webcluster.engine.text.analysis import analyse
from webcluster.engine.types import Document, Topic
from webcluster.parameters import Parameters

SPORTS = [
    "Late goal sinks the visitors in the cup",
    "Pitcher throws a perfect ninth inning",
    "Top seed reaches the Wimbledon final",
    "Quarterback scores two touchdowns",
    "Birdie on the last hole wins the Open",
    "Guard has thirty rebounds in the playoffs",
]
BREAD = ["Rye bread with caraway", "Baking bread at home", "Bread that rises", "Crusty bread in a pot"]
FEEDS = [
    "Quill, a reader for RSS",
    "Inkpot is a small RSS reader",
    "A terminal reader of news feeds",
    "Minimal reader with Atom support",
    "Magpie: an RSS reader for phones",
]


def labels_of(groups, parents=None, encoder=None, fixed=None, **given):
    """A group's texts include those of the groups under it."""
    texts = list(dict.fromkeys(text for group in groups for text in group))
    documents, parameters = [Document(text=text) for text in texts], Parameters(**given)
    corpus = analyse(documents, parameters)
    topics = [
        Topic(parent, np.array([corpus.rows[texts.index(text)] for text in group]))
        for group, parent in zip(groups, parents or [None] * len(groups), strict=True)
    ]
    embedding = encoder and embed(documents, corpus, parameters, encoder)
    return [label.text for label in label_topics(corpus, topics, embedding, parameters, fixed)]


def about(name):
    return [f"{name}: a short introduction", f"Questions about {name}", f"Why we like {name}"]


def test_a_cluster_without_a_shared_word_gets_a_general_one(real_encoder):
    assert labels_of([SPORTS, BREAD], encoder=real_encoder) == ["Sports", "Bread"]


def test_a_general_word_obeys_bans(real_encoder):
    assert "sport" not in labels_of([SPORTS, BREAD], encoder=real_encoder, banned_labels=["sport"])[0].lower()


def test_a_vague_word_gives_way_to_a_full_name(real_encoder):
    assert labels_of([FEEDS, BREAD], encoder=real_encoder)[0] == "RSS reader"
    assert "RSS" in labels_of([FEEDS, BREAD])[0]


def test_a_broad_cluster_lists_its_subclusters():
    parts = [about("violins"), about("flutes"), about("drums")]
    labels = labels_of([[text for part in parts for text in part], BREAD, *parts], [None, None, 0, 0, 0])
    assert labels == ["Violins, flutes and drums", "Bread", "Violins", "Flutes", "Drums"]


def test_a_subcluster_is_told_from_its_parent_and_keeps_its_name():
    macros = ["Recording macros in Excel", "Why are my macros slow in Excel", "In Excel, signing macros"]
    charts = ["Drawing charts in Excel", "Why are my charts blank in Excel", "In Excel, printing charts"]
    labels = labels_of([macros + charts, BREAD, macros, charts], [None, None, 0, 0])
    assert labels == ["Excel", "Bread", "Excel macros", "Excel charts"]


def test_a_bare_noun_takes_a_second_name():
    texts = ["Tides: how the moon pulls", "Why tides follow the moon", "Moon, then tides", "Tables of tides"]
    assert labels_of([texts, BREAD]) == ["Tides and moon", "Bread"]


def test_a_subcluster_is_no_more_general_than_its_parent(real_encoder):
    groups, parents = [SPORTS + BREAD, SPORTS, BREAD], [None, 0, 0]
    assert labels_of(groups, parents, real_encoder, fixed={0: Label("Village fair", [])})[1] != "Sports"


def test_a_new_topic_does_not_take_a_fixed_label():
    more = ["Bread with walnuts", "Walnuts in bread", "Bread, cheese or walnuts", "Stale bread"]
    assert labels_of([BREAD, more], fixed={0: Label("Walnut", [])})[1] != "Walnuts"
    assert labels_of([BREAD, more], fixed={0: Label("Loaves", [])}) == ["Loaves", "Walnuts"]


def test_dates_are_no_labels():
    def dated(texts, month):
        return [
            f"{text}. Posted on {n + 1} {month} 2020, seen {month} {n + 9}." for n, text in enumerate(texts)
        ]

    assert labels_of([dated(BREAD, "March"), dated(about("kites"), "May")]) == ["Bread", "Kites"]


def test_names_with_signs_stay_whole():
    assert labels_of([about(name) for name in (".NET", "C#", "pg_class")]) == [".NET", "C#", "pg_class"]


def test_an_abbreviation_is_no_label():
    texts = [
        f"In {town}, Calif., {crop} grow near vineyards"
        for town, crop in (("Napa", "figs"), ("Lodi", "nuts"))
    ]
    assert "Calif" not in labels_of([[*texts, "Wet year in Davis, Calif., hurts"], BREAD])[0]


@pytest.mark.parametrize(
    ("texts", "label"),
    [
        (
            [
                "Die Sicherung läuft jede Nacht auf einem eigenen Rechner: the backup of the disk",
                "Ohne eine Sicherung gehen wichtige Unterlagen schnell verloren: with the backup you win",
                "Wir prüfen einmal im Monat, ob sich alles zurückholen lässt: this backup is fine",
            ],
            "Sicherung",
        ),
        (
            [
                "每天晚上进行备份 the backup of it",
                "重要资料需要备份 about backup",
                "定期检查硬盘状态 backup should work",
            ],
            "备份",
        ),
    ],
)
def test_quoted_english_is_no_label(texts, label):
    assert labels_of([texts]) == [label]


def test_without_an_encoder_a_subject_is_told_by_its_words():
    news = ["Coach quits", "A dull season", "League bans fans", "Players on strike", "Rain stops the match"]
    assert labels_of([news, BREAD]) == ["Sports", "Bread"]


def test_names_that_are_put_together_obey_bans():
    parts = [about("violins"), about("flutes")]
    groups, parents = [parts[0] + parts[1], BREAD, *parts], [None, None, 0, 0]
    assert labels_of(groups, parents)[0] == "Violins and flutes"
    assert " and " not in labels_of(groups, parents, banned_labels=["violin and flute"])[0]


def test_names_that_begin_alike_are_different_words():
    assert labels_of([about("Austria"), about("Australia")]) == ["Austria", "Australia"]
    features = lexical_features(analyse([Document("Austria"), Document("Australia")], Parameters()))
    assert (features.sparse @ features.sparse.T)[0, 1] == 0
