import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fetch.helpers import pdf
from tests.support.web import PROSE, page
from webcluster.cleaning import storable
from webcluster.limits import MAX_TEXT_LENGTH, MAX_TITLE_LENGTH
from webcluster_worker.extract import extract_page, parse_response
from webcluster_worker.extract.pdf import MAX_PAGES
from webcluster_worker.fetch import WebPage

PARAGRAPH = PROSE.strip()
ARTICLE = f"<p>{PARAGRAPH}</p>" * 4
MENU = "<nav><a href=/>Home</a><a href=/shop>Shop</a></nav>"


def html(markup, content_type="text/html"):
    return extract_page(markup.encode(), content_type)


def forward_of(markup):
    return parse_response(markup.encode(), "text/html", "", None).forward


def test_the_article_is_kept_and_its_surroundings_are_not():
    outcome = html(
        "<title> Hives &amp;\n queens </title>"
        f"<meta property=og:description content='&lt;b>On&lt;/b> bees'>{MENU}"
        "<div>Sport</div><div>We use cookies to measure visits.</div><h1>Spring</h1><div>Share</div>"
        f"{ARTICLE}<script>track()</script><footer>Imprint</footer>"
    )
    assert outcome == WebPage("Hives & queens", "On bees", "\n".join(["Spring", *[PARAGRAPH] * 4]))


def test_short_lines_stay_where_they_are_the_content():
    items = [f"{n} jars of honey" for n in range(99)]
    assert html(f"{MENU}<h1>Stock</h1><ul><li>{'<li>'.join(items)}</ul>").text.splitlines() == [
        "Stock",
        *items,
    ]
    assert html(f"<p>{'<p>'.join(items)}{ARTICLE}").text.splitlines()[:99] == items


@pytest.mark.parametrize(
    "body",
    [
        *[f"<{tag}>{ARTICLE}</{tag}>" for tag in ("aside", "footer", "nav", "form", "noscript")],
        *[f"<div class={name}>{ARTICLE}</div>" for name in ("sidebar", "comments", "advert", "modal")],
        f"<div hidden>{ARTICLE}</div>",
        f"<main><p>A teaser.</p></main><aside>{ARTICLE}</aside>",
        "<script type=application/ld+json>"
        + json.dumps({"@graph": [{"articleBody": ARTICLE}]})
        + "</script>",
        "<div>" * 100_000 + ARTICLE,
    ],
    ids=lambda body: body[:24],
)
def test_an_article_that_the_main_pass_misses_is_found(body):
    assert html(f"<body>{MENU}{body}").text.splitlines()[-4:] == [PARAGRAPH] * 4


@pytest.mark.parametrize("markup", ["<meta property=og:title content=Hives>", "<h1> </h1><h1>Hives</h1>"])
def test_a_missing_title_is_made_up_for(markup):
    assert html(markup + ARTICLE).title == "Hives"


@pytest.mark.parametrize(
    ("title", "codec", "header", "head"),
    [
        ("Пчёлы весной", "koi8-r", "text/html; charset=KOI8-R", ""),
        ("养蜂的春天", "gb18030", "text/html", "<meta charset=gb2312>"),
        ("양봉의 봄", "cp949", None, '<meta http-equiv=content-type content="text/html; charset=euc-kr">'),
        ("養蜂の春", "iso2022_jp", "text/html; charset=iso-2022-jp", ""),
        ("“Rucher” d’été", "cp1252", "text/html; charset=us-ascii", ""),
        ("Пчеловоды открывают ульи тёплым апрельским утром", "cp1251", "text/html", ""),
        ("Bienenstöcke", "utf-8", "text/html; charset=nonsense", ""),
        ("Bienenstöcke", "utf-8-sig", "text/html; charset=latin1", ""),
        ("Bienenstöcke", "utf-16", None, ""),
        ("Bienenstöcke", "utf-16-be", "text/html; charset=utf-16be", ""),
    ],
)
def test_charsets(title, codec, header, head):
    assert extract_page(page(title, head=head).encode(codec), header).title == title


@pytest.mark.parametrize(
    "content_type",
    [None, "", "text/plain", "application/octet-stream", "application/pdf", "image/png", "TEXT/HTML"],
)
def test_the_bytes_outrank_the_content_type(content_type):
    assert html(page("Hives"), content_type).title == "Hives"
    assert extract_page(pdf("Swarms"), content_type).text == "Swarms"
    assert extract_page(random.Random(0).randbytes(3000), content_type).kind == "unsupported"


@pytest.mark.parametrize("content_type", ["application/json", "text/css", "image/svg+xml"])
def test_text_for_machines_is_no_page(content_type):
    assert html('{"bees": 1}', content_type).kind == "unsupported"


def test_plain_text_keeps_its_lines_and_its_angle_brackets():
    text = "Notes\r\n\r\n  use   vector<int> &amp; more\r\n"
    assert html(text, "text/plain") == WebPage("Notes", "", "Notes\nuse vector<int> &amp; more")


@pytest.mark.parametrize(
    "start",
    [
        '---\nlayout: post\ntitle: "Hives: a guide"\nauthor:\n  title: Dr\n---\n',
        "---\r\ntitle: >-\r\n  Hives: a guide\r\nlayout: post\r\n---\r\n",
        "+++\nlayout = 'post'\ntitle = 'Hives: a guide'\n+++\n",
        "---\nlayout: post\n---\n\n# Hives: a guide\n",
        "=====\nHives: a guide\n=====\n",
    ],
)
def test_the_title_of_a_markdown_or_rst_file(start):
    read = html(f"{start}\nBees swarm in May.", "text/plain")
    assert (read.title, "layout" in read.text, read.text[-4:]) == ("Hives: a guide", False, "May.")


def test_only_the_first_title_in_front_matter_counts():
    front = '+++\ntitle = "Hives"\nTİTLE = "Kovan"\n[banner]\ntitle = "Sale"\n+++\n'
    assert html(front + PARAGRAPH, "text/plain; charset=utf-8").title == "Hives"


@pytest.mark.parametrize(
    "feed",
    [
        "<rss><channel><title>Hives</title><item><title>May</title><link>https://a.test/</link>"
        "<description><![CDATA[<p>Bees swarm.</p>]]></description></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><title>Hives</title><entry><title>May</title><id>7</id>'
        "<summary>&lt;p>Bees swarm.&lt;/p></summary></entry></feed>",
        '<rdf:RDF xmlns:rdf="urn:rdf" xmlns="http://purl.org/rss/1.0/"><channel><title>Hives</title></channel>'
        "<item><title>May</title><description>Bees swarm.</description></item></rdf:RDF>",
    ],
)
def test_a_feed_in_a_list_is_read_by_its_items(feed):
    assert html(f'<?xml version="1.0"?>{feed}', "text/xml") == WebPage("Hives", "", "May\nBees swarm.")
    assert html(feed[:-9], "text/xml").kind == "unreadable"


@pytest.mark.parametrize(
    "markup",
    [
        "<ruby>x<rtc>ex</rtc></ruby>",
        r"<math><mi>x</mi><annotation>\mathit{x}</annotation></math><span class=katex-html>x</span>",
        "<i class='material-icons md-18'>arrow_forward</i>x",
    ],
)
def test_what_is_not_seen_as_words_stays_out(markup):
    assert html(page("Hives", f"Take {markup} bees.")).text == "Take x bees."


def test_xhtml_may_close_a_script_at_once():
    assert PARAGRAPH in html(page("Hives", head='<script src="a.js"/>'), "application/xhtml+xml").text


def test_invisible_characters_do_not_split_words():
    assert html(page("Hi\0ves", "bee\0keep&shy;er\x07s")) == WebPage("Hives", "", "beekeepers")


def test_a_pdf_is_read_up_to_its_cap_on_pages():
    outcome = extract_page(pdf(*(f"Leaf {n}" for n in range(MAX_PAGES + 5)), title="Swarms"), None)
    assert (outcome.title, outcome.text.splitlines()) == ("Swarms", [f"Leaf {n}" for n in range(MAX_PAGES)])


def test_a_pdfs_file_name_is_not_its_title():
    assert extract_page(pdf("Swarms", title="Microsoft Word - draft3.doc"), None).title == "Swarms"


@pytest.mark.parametrize(("body", "reason"), [(pdf(""), "scan"), (pdf("Swarms")[:60], "damaged")])
def test_a_pdf_without_text_says_why(body, reason):
    assert reason in extract_page(body, "application/pdf").reason


@pytest.mark.parametrize(
    ("title", "text", "kind"),
    [
        ("Page not found | Bee Weekly", PROSE * 4, "error_page"),
        ("404 – Seite nicht gefunden", "Zur Startseite", "error_page"),
        ("Error 503: Service Unavailable", "", "error_page"),
        ("Bee Weekly", "<h1>Oops! Something went wrong.</h1>", "error_page"),
        ("Bee Weekly", "Sorry, the page you’re looking for doesn’t exist.", "error_page"),
        ("Bee Weekly", "The page you requested cannot be found.", "error_page"),
        ("bees.example", "This domain is for sale!", "error_page"),
        ("Just a moment...", "", "bot_wall"),
        ("Attention Required! | Cloudflare", PROSE * 4, "bot_wall"),
        ("Bee Weekly", "Press and hold to confirm you're not a robot.", "bot_wall"),
        ("Bee Weekly", "Please verify you are a human.", "bot_wall"),
        ("Sign in - Accounts", "Email. Password.", "login_wall"),
        ("App", "You need to enable JavaScript to run this app.", "no_text"),
        ("Redirecting...", "If you are not redirected automatically, follow this link.", "no_text"),
        ("App", "<script>start()</script>", "no_text"),
    ],
)
def test_a_notice_or_wall_is_no_page(title, text, kind):
    assert html(page(title, text)).kind == kind


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("How to fix 404 Not Found errors", PROSE),
        ("Access denied: why wheelchair users avoid the metro", PROSE),
        ("CAPTCHA", "Such tests ask you to verify you are human. " + PROSE * 3),
        ("Page not found", PROSE * 20),
        ("Peugeot 404", "A family car."),
        ("Forbidden - a novel", "In stock."),
    ],
)
def test_a_page_about_errors_or_walls_is_a_page(title, text):
    assert html(page(title, text)).title == title


def test_a_page_of_scripts_is_known_by_its_description():
    markup = page("Hives", "Please enable JavaScript.", '<meta name="Description" content="On bees">')
    assert html(markup) == WebPage("Hives", "On bees", "")


def test_a_frameset_leads_to_its_content():
    frames = "<frame src=menu.html><frame name=Main src=bees.html><frame src=footer.html>"
    assert forward_of(f"<frameset>{frames}</frameset>") == "bees.html"


def test_a_refresh_for_browsers_without_scripts_is_ignored():
    head = '<noscript><meta http-equiv=refresh content="0;url=/no-scripts"></noscript>'
    assert forward_of(page("Hives", head=head)) is None


PIECES = [
    *[
        b"<title>",
        b"</title>",
        b"<p>",
        b"<h1>",
        b"<pre>",
        b"<table>",
        b"<svg>",
        b"<!--",
        b"<frameset>",
        b"&#0;",
    ],
    *[b"&#xD800;", b"\0", b"\xed\xa0\x80", b"\xff\xfe", b"\r", b"<meta name=description content='", b"'>"],
    *[b"<script type=application/ld+json>", b'{"articleBody": "\\ud800 %b"}' % PROSE.encode(), b"</script>"],
    *[PROSE.encode(), b"word " * 5000],
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=4)), st.sampled_from([None, "text/html"]))
def test_whatever_is_read_is_fit_to_store(pieces, content_type):
    outcome = extract_page(b"".join(pieces), content_type)
    if isinstance(outcome, WebPage):
        assert max(len(outcome.title), len(outcome.description)) <= MAX_TITLE_LENGTH
        assert len(outcome.text) <= MAX_TEXT_LENGTH
    assert all(storable(str(value)) == str(value) for value in vars(outcome).values())
