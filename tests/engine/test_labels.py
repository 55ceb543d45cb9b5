"""What a label may be, given the groups."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webcluster.engine.labels import label_topics
from webcluster.engine.text.analysis import analyse
from webcluster.engine.types import UNCLUSTERED, Document, Topic
from webcluster.parameters import Parameters

JAGUAR = [
    [
        Document("Jaguar Cars", "Find a dealer and compare sedan prices."),
        Document("Used cars for sale", "Our dealer has a Jaguar sedan with a warranty."),
        Document("Jaguar XF review", "One of the quietest luxury cars, says this car dealer."),
        Document("Classic cars", "Engines and parts for the Jaguar that you love."),
    ],
    [
        Document("Jaguar (Panthera onca)", "Its habitat is the rainforest, and its prey is deer."),
        Document("Jaguar facts", "The jaguar, Panthera onca, stalks its prey at night."),
        Document("Saving the jaguar", "Farms shrink the habitats of Panthera onca."),
    ],
    [
        Document("Atari Jaguar", "The console had few games."),
        Document("History of the Atari Jaguar", "Why the last console of its maker failed."),
        Document("Cartridges", "Games and cartridges for the Atari Jaguar."),
    ],
    [
        Document("Mac OS X 10.2", "Jaguar is the third version of the operating system."),
        Document("Installing Jaguar", "How to upgrade to Mac OS X, the operating system from Apple."),
        Document("Apple ships Mac OS X", "Jaguar is faster on old machines."),
    ],
]
FRAMES = ["{}: a short introduction", "Questions about {}", "Why we like {}"]
ELSEWHERE = [Document("Baking bread", "Flour and yeast."), Document("Rye bread", "A dense loaf.")]


def labels_of(groups, unclustered=(), **given):
    parameters = Parameters(**given)
    corpus = analyse([document for group in [*groups, unclustered] for document in group], parameters)
    numbers = [n for n, group in enumerate(groups) for _ in group] + [UNCLUSTERED] * len(unclustered)
    of_rows = np.array(numbers, np.intp)[corpus.positions]
    topics = [Topic(None, np.flatnonzero(of_rows == n)) for n in range(len(groups))]
    return label_topics(corpus, topics, None, parameters)


def texts_of(groups, unclustered=(), **given):
    return [label.text for label in labels_of(groups, unclustered, **given)]


def all_words(labels):
    return " ".join(text for label in labels for text in [label.text, *label.keywords]).lower().split()


def test_the_senses_of_a_query():
    labels = labels_of(JAGUAR, query="jaguar")
    assert [label.text for label in labels] == ["Cars", "Panthera onca", "Atari Jaguar", "Mac OS X"]
    assert {"dealer", "sedan"} <= set(labels[0].keywords)
    assert "operating system" in labels[3].keywords


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("C++", None),
        ("AC/DC", None),
        ("AT&T", None),
        ("iPhone", None),
        ("Spider-Man", None),
        ("New York", None),
        ("John F. Kennedy", None),
        ("Simon & Garfunkel", None),
        ("Lord of the Rings", None),
        ("Rubik's Cube", "cube"),
        ("Fahrenheit 451", "fahrenheit"),
        ("F/A-18 Hornet", "hornet"),
        ("Battle of the Coral Sea", "coral sea"),
        ("Life on Mars Soundtrack", "life on mars"),
    ],
)
def test_names_stay_whole_and_keep_their_spelling(name, query):
    group = [Document(frame.format(name)) for frame in FRAMES]
    assert texts_of([group, ELSEWHERE], query=query)[0] == name


@pytest.mark.parametrize(
    ("titles", "label"),
    [
        (["Tesla's profits", "Tesla's factory", "Tesla's plans"], "Tesla"),
        (["GARDEN FURNITURE", "CHEAP GARDEN FURNITURE", "GARDEN FURNITURE, TEAK"], "Garden Furniture"),
        (["Parrots are located in Peru", "Parrots, located at zoos", "Located near parrots"], "Parrots"),
        (["Official site: kayaks", "Official site of kayaks", "The official site"], "Kayaks"),
    ],
)
def test_labels_are_plain_nouns(titles, label):
    assert texts_of([[Document(title) for title in titles], ELSEWHERE])[0] == label


def test_a_sites_name_is_no_label_or_keyword():
    texts = ["Watch surfing on VidBox", "VidBox has the waves for surfing", "A VidBox clip from Hawaii"]
    group = [Document("", text, f"https://vidbox.example/{n}") for n, text in enumerate(texts)]
    labels = labels_of([group, ELSEWHERE])
    assert labels[0].text == "Surfing"
    assert "vidbox" not in all_words(labels)


def test_subgroups_of_one_topic_are_told_apart():
    def group(aspect):
        return [Document(f"Electric cars, part {n}", frame.format(aspect)) for n, frame in enumerate(FRAMES)]

    assert texts_of([group("batteries"), group("insurance")]) == ["Batteries", "Insurance"]
    assert texts_of([group("batteries") + group("insurance")]) == ["Electric cars"]


def test_what_unclustered_documents_share_sets_no_group_apart():
    group = [Document("Sydney", frame.format("ferries")) for frame in FRAMES]
    rest = [Document("Sydney", topic) for topic in ("opera", "beaches", "weather", "rugby", "rents")]
    assert texts_of([group], rest) == ["Ferries"]


def test_no_two_labels_differ_only_in_inflection():
    groups = [[Document(frame.format(word)) for frame in FRAMES] for word in ("guitar", "Guitars")]
    assert sum("guitar" in text.lower() for text in texts_of(groups)) == 1


def test_keywords_repeat_neither_the_label_nor_one_another():
    texts = ["Kangaroos, Australia, joeys", "Australian, kangaroo, joey", "Kangaroo: Australia, Australian"]
    (label,) = labels_of([[Document(text=text) for text in texts]])
    assert label.text == "Kangaroo"
    assert sorted(keyword[:4] for keyword in label.keywords) == ["Aust", "joey"]


@pytest.mark.parametrize("field", ["banned_labels", "stop_words"])
def test_unwanted_words_appear_nowhere(field):
    labels = labels_of(JAGUAR, query="jaguar", **{field: ["CAR", "panthera  onca", "consoles", "Mac OS X"]})
    assert not {"car", "cars", "panthera", "onca", "console", "mac", "os"} & set(all_words(labels))
    assert labels[2].text == "Atari Jaguar"


def test_groups_without_words_still_get_distinct_labels():
    groups = [[Document()], [Document("the of and")], [Document("Jaguar")]]
    labels = labels_of(groups, query="jaguar", banned_labels=["other topics"])
    assert [label.text for label in labels] == ["Other topics 2", "Other topics 3", "Other topics 4"]
    assert texts_of([[Document()]]) == ["Other topics"]
    assert labels_of([], ELSEWHERE) == []


def test_a_group_of_one_is_named_from_its_title():
    groups = [[Document("Sourdough bread", "Mix it and wait.")], [Document("Chess openings", "Move a pawn.")]]
    assert texts_of(groups) == ["Sourdough bread", "Chess openings"]


def test_large_groups_are_labelled_from_a_sample_of_all_their_documents():
    def group(common, rare):
        return [Document(f"{rare if n < 150 else common}", f"entry{n}{common}") for n in range(600)]

    assert texts_of([group("Violins", "Altos"), group("Tulips", "Asters")]) == ["Violins", "Tulips"]


WORDS = ["cat", "cats", "Cats", "dog", "the", "of", "in", "jaguar", "'s", "U.S", *"7X-/&.,猫и     "]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=14).map("".join)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.builds(Document, TEXTS, TEXTS), min_size=1, max_size=8), st.integers(1, 8))
def test_any_groups_get_distinct_labels_and_keywords(documents, k):
    parameters = Parameters(query="jaguar")
    corpus = analyse(documents, parameters)
    groups = np.arange(len(corpus.documents)) % k
    topics = [Topic(None, np.flatnonzero(groups == n)) for n in range(groups.max() + 1)]
    labels = label_topics(corpus, topics, None, parameters)
    texts = {label.text.casefold() for label in labels}
    assert len(texts) == len(labels) == groups.max() + 1
    assert not texts & {"", "jaguar", "the", "of", "7"}
    assert all(0 < len(label.keywords) == len(set(label.keywords)) for label in labels)
