"""Sites' names and templates go; subjects that pages share stay."""

from itertools import combinations

import pytest

from webcluster.engine.text.analysis import analyse
from webcluster.engine.types import Document
from webcluster.parameters import Parameters

ARTICLES = [
    ("Baking sourdough", "Mix flour and water, and let the dough rise overnight before baking."),
    ("Volcano erupts", "Lava reached the coast on Monday, and ash closed the island's airport."),
    ("Chess openings", "The Sicilian defence gives Black an uneven game with chances to attack."),
    ("Rye loaves", "A dense loaf needs a sour starter, a hot oven and a day of rest."),
    ("Ash cloud spreads", "Geologists expect the crater to stay active for several weeks."),
    ("Rook endings", "Put the rook behind the passed pawn, and bring the king forward."),
    ("Pruning roses", "Cut each stem above a bud in late winter, with clean shears."),
    ("Tuning a violin", "Turn the pegs slowly until the strings sound in perfect fifths."),
]
TEMPLATES = [
    ("Daily Planet", "We use cookies to improve your experience. Accept all cookies or manage settings."),
    ("Morning Bugle", "Subscribe to our newsletter!\nCopyright Bugle Media, all rights reserved."),
]
ADDRESSES = {
    "own hosts": lambda site, n: f"https://www.paper{site}.example/{n}",
    "one host": lambda site, n: f"http://127.0.0.1:8000/{n}",
    "scattered hosts": lambda site, n: f"http://127.0.0.{n + 1}:8000/{n}",
    "no addresses": lambda site, n: None,
}


def cleaned(documents, query=None):
    corpus = analyse(documents, Parameters(query=query))
    return [(corpus.documents[row].title, corpus.documents[row].text) for row in corpus.rows]


@pytest.mark.parametrize("address", ADDRESSES.values(), ids=ADDRESSES)
@pytest.mark.parametrize("sites", [1, 2])
@pytest.mark.parametrize(
    ("title_form", "text_form"),
    [
        ("{title} | {site}", "{notice}\n{text}"),
        ("{title} - {site}", "{text} {notice}"),
        ("{site}: {title}", "{text}"),
    ],
)
def test_templates_are_removed(address, sites, title_form, text_form):
    pages = []
    for n, (title, text) in enumerate(ARTICLES):
        site, notice = TEMPLATES[n % sites]
        parts = {"title": title, "text": text, "site": site, "notice": notice}
        pages.append(Document(title_form.format(**parts), text_form.format(**parts), address(n % sites, n)))
    assert cleaned(pages) == ARTICLES


@pytest.mark.parametrize(
    ("title", "url", "expected"),
    [
        ("Jaguar - Wikipedia, the free encyclopedia", "https://en.wikipedia.org/wiki/Jaguar", "Jaguar"),
        ("Eclipse - The New York Times", "https://www.nytimes.com/eclipse", "Eclipse"),
        ("Cats: - Wikipedia", "https://en.wikipedia.org/wiki/Cat", "Cats:"),
        ("BBC: Big cats", "https://news.bbc.co.uk/cats", "Big cats"),
        ("Jaguar - Panthera onca", "https://zoo.example/jaguar", "Jaguar - Panthera onca"),
        ("Acme - Anvils", "https://acme.example/", "Acme - Anvils"),
        ("Offers | Jaguar Cars", "https://jaguar.example/offers", "Offers | Jaguar Cars"),
    ],
)
def test_a_single_page_loses_the_name_that_its_host_spells(title, url, expected):
    assert cleaned([Document(title, "", url)], "jaguar") == [(expected, "")]


@pytest.mark.parametrize("address", ADDRESSES.values(), ids=ADDRESSES)
@pytest.mark.parametrize("form", ["{} - Apollo 13", "Apollo 13: {}"])
def test_a_subject_in_many_titles_stays(address, form):
    texts = {
        "The crew": "Three astronauts flew on Apollo 13 in April.",
        "The accident": "An oxygen tank of Apollo 13 burst on the third day.",
        "The return": "Apollo 13 came down safely in the Pacific.",
    }
    pages = [(form.format(title), text) for title, text in texts.items()] + ARTICLES[:2]
    assert cleaned([Document(*page, address(0, n)) for n, page in enumerate(pages)]) == pages


def test_a_sentence_that_states_the_subject_stays():
    shared = "The jaguar is the largest cat of the American rainforest."
    pages = [
        ("Hunting", f"{shared} This cat ambushes deer and caimans along rainforest rivers."),
        ("Cubs", f"{shared} A jaguar mother raises two cubs alone, hidden among rocks."),
        ("Threats", f"{shared} Ranchers clear the rainforest and shoot any jaguar near cattle."),
        *ARTICLES,
    ]
    assert cleaned([Document(*page, f"http://127.0.0.1/{n}") for n, page in enumerate(pages)]) == pages


def test_pages_made_wholly_of_shared_sentences_keep_their_subject_and_lose_the_notice():
    pools = [
        [
            "Bread needs flour, water and yeast.",
            "Knead the dough until the flour is absorbed.",
            "Bake the bread in a very hot oven.",
            "Yeast makes the dough rise overnight.",
            "A stone keeps the oven hot for crusty bread.",
        ],
        [
            "The volcano threw ash over the island.",
            "Lava flowed from the crater to the sea.",
            "Geologists watch the volcano and its crater.",
            "An eruption buried the village in ash.",
            "The eruption left fields of black lava.",
        ],
    ]
    texts = [" ".join(chosen) for pool in pools for chosen in combinations(pool, 3)]
    documents = [Document(text=f"{text}\n{TEMPLATES[0][1]}") for text in texts]
    assert [text for _, text in cleaned(documents)] == texts


def test_a_chinese_template():
    articles = [
        ("面包的做法", "把面粉和水混合，发酵一个晚上以后放进烤箱。"),
        ("火山爆发", "岩浆流到了海边，火山灰让机场关闭了三天。"),
        ("象棋开局", "先走中炮可以尽快发动进攻，控制棋盘中路。"),
    ]
    pages = [
        Document(f"{title}_每日新闻网", f"{text}版权所有，未经许可不得转载。") for title, text in articles
    ]
    assert cleaned(pages) == articles


def test_a_template_whose_numbers_vary():
    pages = [
        Document(title, f"{text}\nLast edited on {n + 8} March by an anonymous contributor, {n * 37} views.")
        for n, (title, text) in enumerate(ARTICLES)
    ]
    assert cleaned(pages) == ARTICLES


def test_a_title_that_a_whole_site_shares():
    pages = [Document("Daily Planet", text, f"http://127.0.0.1/{n}") for n, (_, text) in enumerate(ARTICLES)]
    assert cleaned(pages) == [("", text) for _, text in ARTICLES]


@pytest.mark.parametrize("teaser", ["{}: {}…", "{}\n{}..."])
def test_teasers_for_the_other_pages(teaser):
    articles = [(title, text) for title, text in ARTICLES if len(title) >= 12]
    pages = [
        Document(title, "\n".join([text, *(teaser.format(t, x[:50]) for t, x in articles if t != title)]))
        for title, text in articles
    ]
    assert cleaned(pages) == articles
