"""Words, stems, stop words and the shape of a corpus."""

import dataclasses
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webcluster.engine.text import abridging
from webcluster.engine.text.analysis import analyse
from webcluster.engine.text.words import words_of
from webcluster.engine.types import Document
from webcluster.parameters import Parameters


def corpus_of(*texts, **parameters):
    return analyse([Document(text=text) for text in texts], Parameters(**parameters))


def subjects(corpus):
    return {corpus.spellings[term] for term in np.flatnonzero(~corpus.is_stop & ~corpus.is_query)}


def content_of(corpus):
    """Everything that may not depend on the order of the input."""
    skipped = ("positions", "sources", "rows", "counts")
    fields = [getattr(corpus, f.name) for f in dataclasses.fields(corpus) if f.name not in skipped]
    return [np.asarray(f).tolist() if isinstance(f, np.ndarray) else f for f in fields]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C++ and C#, not C.", ["C++", "and", "C#", "not", "C"]),
        (".NET (.htaccess) and...so .5", [".NET", ".htaccess", "and", "so", "5"]),
        ("O'Brien's 'AT&T' bill: $1,000.50", ["O'Brien's", "AT&T", "bill", "1,000.50"]),
        ("It ended.Then Node.js began", ["It", "ended", "Then", "Node.js", "began"]),
        ("see https://example.org/a?b=c now", ["see", "now"]),
        ("Kra\xadftwerk cafe\u0301 ❤️ snake_case", ["Kraftwerk", "café", "snake", "case"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("新iPhone手机", ["新", "iPhone", "手机"]),
        ("", []),
    ],
)
def test_words(text, words):
    assert words_of([text]) == [words]


@pytest.mark.parametrize(
    ("language", "variants"),
    [
        ("en", "engine Engines ENGINE engine's engine’s ｅｎｇｉｎｅ"),
        ("en", "café cafe cafés"),
        ("en", "UK U.K"),
        ("de", "Straße Strasse Straßen"),
        ("ru", "ёлка елки Ёлками"),
        ("fr", "l'école écoles d’école"),
        ("tr", "İstanbul istanbul İSTANBUL İstanbul'da Istanbul"),
        ("tr", "IŞIK ışık Işık"),
        ("tr", "kitap kitaplar kitaplarımızdan"),
        ("ko", "자동차 자동차는 자동차를"),
        ("uk", "автомобіль автомобілі автомобілями"),
    ],
)
def test_variants_share_a_term(language, variants):
    assert len(corpus_of(variants, language=language).terms) == 1


def test_topic_words_are_no_stop_words():
    topics = {"computer", "home", "web", "research", "AI", "TV", "US", "shell", "fire", "cans", "451", "C++"}
    assert (
        subjects(corpus_of(f"We can tell you about the {', '.join(sorted(topics))} and it is up to us"))
        == topics
    )


def test_the_query_is_marked_in_any_inflection():
    corpus = corpus_of("The jaguars hunt, and the Jaguar's cubs are watching", query="JAGUAR")
    assert subjects(corpus) == {"hunt", "cubs", "watching"}


def test_a_callers_stop_words_may_be_inflected():
    assert subjects(corpus_of("The dealer sells engines", stop_words=["Dealers", "engine"])) == {"sells"}


def test_a_stop_phrase_spares_its_words_elsewhere():
    documents = [Document("Real estates", "A real gem of real estate agents"), Document("Real", "Estate")]
    corpus = analyse(documents, Parameters(stop_words=["real estate", "", "?", "no such words"]))
    rows = np.split(corpus.tokens, corpus.offsets[1:-1])
    assert [[corpus.terms[term] for term in row] for row in rows] == [
        ["real", "estat"],
        ["a", "real", "gem", "of", "agent"],
    ]
    assert corpus.title_lengths.tolist() == [1, 0]


def test_a_long_text_is_read_whole():
    text = " ".join(f"word{n}" for n in range(1500)) + " jaguar"
    assert "jaguar" in corpus_of(text).terms


def test_a_job_past_its_budget_reads_short_texts_whole_and_long_ones_from_all_through(monkeypatch):
    monkeypatch.setattr(abridging, "_JOB_CHARACTERS", 2000)
    long = " ".join(f"Of {word} there is {n}." for word in ("bees", "owls", "yaks") for n in range(200))
    corpus = corpus_of(long, "Short, and on geese", long.replace("is 7.", "is seven."))
    assert {"bees", "owls", "yaks", "geese"} <= subjects(corpus)
    assert len(corpus.tokens) < 500
    assert corpus.rows[0] == corpus.rows[2]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("ab .\n", max_size=900), st.integers(2, 400))
def test_an_abridged_text_keeps_to_its_limit(text, limit):
    assert len(abridging.abridged(text, limit)) <= limit


def test_the_same_words_with_different_vectors_are_no_copies():
    documents = [Document("A photo of the day", vector=np.float32([n % 2, 1])) for n in range(3)]
    assert analyse(documents, Parameters()).rows.tolist() in ([0, 1, 0], [1, 0, 1])


def test_no_documents():
    corpus = analyse([], Parameters(query="jaguar"))
    assert (corpus.counts.shape, corpus.offsets.tolist(), corpus.language) == ((0, 0), [0], None)


def test_rows_keep_their_words_across_batches():
    texts = [f"item{n} " + f"filler{n}x " * 6 for n in range(5000)]
    corpus = corpus_of(*texts, language="en")
    for position in 0, 2500, 4999:
        row = corpus.counts[[corpus.rows[position]]]
        found = dict(zip((corpus.terms[term] for term in row.indices), row.data, strict=True))
        assert found == {f"item{position}": 1, f"filler{position}x": 6}


def test_threads_do_not_disturb_one_another():
    texts = [f"The runners were running race{n} in the mountains" for n in range(50)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: content_of(corpus_of(*texts)), range(12)))
    assert all(result == results[0] for result in results)


PIECES = ["the", "cat", "cats", "Jaguar", "машина", "汽车", "3.5", "C++", *"иİß'-|:.ﷺª\u0301\u200c\ud800\n  "]
TEXTS = st.one_of(st.text(max_size=30), st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
URLS = st.sampled_from([None, "", "http://a.example/1", "a.example/2", "http://cat.example/x", "://["])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.builds(Document, TEXTS, TEXTS, URLS), max_size=8), TEXTS, st.integers(0, 99))
def test_any_text_gives_a_consistent_corpus_in_any_order(documents, query, seed):
    parameters = Parameters(query=query, stop_words=[query])
    corpus = analyse(documents, parameters)
    lengths = np.diff(corpus.offsets)
    assert corpus.counts.sum(axis=1).tolist() == lengths.tolist()
    assert (corpus.title_lengths <= lengths).all()
    assert len(set(corpus.terms)) == len(corpus.spellings) == len(corpus.is_stop) == corpus.counts.shape[1]
    assert (
        corpus.rows[corpus.positions].tolist()
        == corpus.rows[corpus.sources].tolist()
        == [*range(len(lengths))]
    )

    shuffled = random.Random(seed).sample(documents, len(documents))
    assert content_of(analyse(shuffled, parameters)) == content_of(corpus)
