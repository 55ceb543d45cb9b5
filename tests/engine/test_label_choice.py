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
COURTS = [
    "Judge throws out the landlord's lawsuit",
    "Jury reaches a verdict after nine days",
    "Prosecutors ask for a longer sentence",
    "Appeal heard as the fraud trial resumes",
]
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
    assert labels_of([FEEDS, BREAD], encoder=real_encoder)[0] == "Feed readers"
    assert "RSS" in labels_of([FEEDS, BREAD])[0]


def test_a_broad_cluster_lists_its_subclusters():
    parts = [about("violins"), about("flutes"), about("drums")]
    labels = labels_of([[text for part in parts for text in part], BREAD, *parts], [None, None, 0, 0, 0])
    assert labels == ["Drums, violins and flutes", "Bread", "Violins", "Flutes", "Drums"]


def test_a_subcluster_is_told_from_its_parent_and_keeps_its_name():
    macros = ["Recording macros in Excel", "Why are my macros slow in Excel", "In Excel, signing macros"]
    charts = ["Drawing charts in Excel", "Why are my charts blank in Excel", "In Excel, printing charts"]
    labels = labels_of([macros + charts, BREAD, macros, charts], [None, None, 0, 0])
    assert labels == ["Excel", "Bread", "Excel macros", "Charts in Excel"]


def test_a_name_for_the_whole_cluster_takes_no_second_name():
    texts = ["Tides: how the moon pulls", "Why tides follow the moon", "Moon, then tides", "Tables of tides"]
    assert labels_of([texts, BREAD]) == ["Tides", "Bread"]


def test_a_subcluster_is_no_more_general_than_its_parent(real_encoder):
    groups, parents = [SPORTS + BREAD, SPORTS, BREAD], [None, 0, 0]
    assert labels_of(groups, parents, real_encoder, fixed={0: Label("Final", [])})[1] != "Sports"


def test_a_narrow_subject_is_preferred_where_it_fits(real_encoder):
    assert labels_of([COURTS, BREAD], encoder=real_encoder)[0] == "Court cases"


def test_a_name_that_the_documents_share_beats_their_general_subject(real_encoder):
    texts = [
        "Quillbase: slow SQL joins",
        "Indexing tables in Quillbase",
        "Quillbase schema dumps and queries",
    ]
    assert labels_of([texts, BREAD], encoder=real_encoder)[0] == "Quillbase"


def test_a_cluster_of_two_subjects_lists_them(real_encoder):
    label = labels_of([SPORTS[:4] + COURTS, BREAD, about("kites")], encoder=real_encoder)[0]
    assert set(label.lower().split(" and ")) == {"sports", "court cases"}


def test_one_word_is_no_evidence_of_a_subject():
    texts = [
        "Spring march",
        "A march in May",
        "Long march home",
        "Quiet evening",
        "Paper lanterns",
        "Fog",
        "Ink",
    ]
    assert labels_of([texts, BREAD])[0] != "Protests"


@pytest.mark.parametrize("word", ["dies", "applies", "Ruling", "configuration", "Sunday"])
def test_a_shared_verb_or_vague_word_is_no_label(word):
    texts = [f"{name} {word}" for name in ("Beekeeper", "Glassblower", "Lighthouse keeper")]
    assert labels_of([texts, BREAD])[0].lower() != word.lower()


def labels_of_site(*groups):
    """Each page is a title and a text."""
    pages = [page for group in groups for page in group]
    documents = [Document(*page, f"https://manual.example/{n}") for n, page in enumerate(pages)]
    corpus = analyse(documents, Parameters())
    topics = [Topic(None, corpus.rows[[pages.index(page) for page in group]]) for group in groups]
    return [label.text for label in label_topics(corpus, topics, None, Parameters())]


def test_a_manuals_own_name_is_no_label():
    history = [
        ("Why Zorix", "We chose Zorix."),
        ("Zorix today", "Zorix, with mascots."),
        ("Mascots", "Zorix!"),
    ]
    printers = [(f"Printers, part {n}", f"Printers need Zorix {n}.") for n in range(3)]
    assert "Zorix" not in labels_of_site(history, printers)


def test_a_partly_translated_site_is_labelled_in_the_language_of_its_titles():
    untranslated = [
        (
            "Drucker einrichten und prüfen",
            "The spooler is what you should start first when there is a queue.",
        ),
        ("Drucker für das ganze Haus", "With this spooler they can share one device between all the rooms."),
        (
            "Wenn der Drucker nicht mehr will",
            "You will have to stop the spooler if it does not answer at all.",
        ),
    ]
    translated = [
        (f"Sicherung {n}", f"Die Sicherung läuft jede Nacht um {n} Uhr und wird danach {verb}.")
        for n, verb in enumerate(["geprüft", "kopiert", "gelöscht", "verschickt", "gezählt", "gepackt"])
    ]
    assert labels_of_site(untranslated, translated) == ["Drucker", "Sicherung"]


def test_a_new_topic_does_not_take_a_fixed_label():
    more = ["Bread with walnuts", "Walnuts in bread", "Bread, cheese or walnuts", "Stale bread"]
    assert labels_of([BREAD, more], fixed={0: Label("Walnut in breads", [])})[1] != "Walnuts in bread"
    assert labels_of([BREAD, more], fixed={0: Label("Loaves", [])}) == ["Loaves", "Walnuts in bread"]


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
