"""The operator's BACKENDS file."""

from pathlib import Path

import pytest

from webcluster.backends import load_backends

SECRET = "hunter2"
WIKI = '[wiki]\nkind = "opensearch"\nurl = "http://127.0.0.1:9/"\nindex = "pages"\n'
SOLR = WIKI.replace("opensearch", "solr")


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "backends.toml"
        path.write_text(text, encoding="utf-8-sig")
        return load_backends(path)

    return load


def test_no_file_means_no_backends():
    assert load_backends(None) == {}


def test_owners(load):
    assert load(WIKI)["wiki"].allows("anyone")
    assert not load(WIKI + "owners = []")["wiki"].allows("anyone")
    backend = load(WIKI + 'owners = ["ann"]')["wiki"]
    assert (backend.kind, backend.allows("ann"), backend.allows("an")) == ("opensearch", True, False)


def test_a_template_may_be_pasted_as_json(load):
    as_json = load(WIKI + """template = '{"query": {"match": {"body": "{query}"}}}'""")
    assert as_json == load(WIKI + 'template.query.match.body = "{query}"')


def test_printing_a_backend_shows_no_secret(load):
    assert SECRET not in repr(load(WIKI + f'username = "ann"\npassword = "{SECRET}"'))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIKI.replace("wiki", "stored"), "built-in"),
        (WIKI.replace("wiki", "backends.wiki"), "a table of its own"),
        (WIKI.replace("opensearch", "bing"), r"\[wiki\] kind: .*'solr'"),
        (WIKI.replace('index = "pages"', ""), "index: name the index"),
        (WIKI.replace("//", f"//ann:{SECRET}@"), "url: put credentials in username"),
        (WIKI.replace(":9", f":{SECRET}"), "url: give a full"),
        (WIKI + f'pasword = "{SECRET}"', "pasword"),
        (WIKI + f"password = {SECRET}", "line 5"),
        (WIKI + f'password = "{SECRET}"', "both username and password"),
        (WIKI + f'api_key = "{SECRET}\\n"', "api_key: it must be one line"),
        (WIKI + 'owners = "ann"', "owners"),
        (WIKI + 'fields.heading = "x"', "fields"),
        (WIKI + "template = '{oops'", "template: not valid JSON"),
        (WIKI + "template.size = 5", "leave out size"),
        (WIKI + "template.query.match_all = {}", "must hold {query}"),
        (WIKI + 'template.query.script.script = "{query}"', "can't stand under script"),
        (SOLR + 'template.fq = "tag:{query}"', "in q, and only there"),
        (SOLR + "template.q = \"{!lucene v='{query}'}\"", "local parameters"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_mistake_is_named_and_no_secret_is_quoted(load, text, message):
    with pytest.raises(ValueError, match=message) as raised:
        load(text)
    assert SECRET not in str(raised.value)


def test_the_docs_example_loads(load):
    manual = (Path(__file__).parents[2] / "docs/search-backends.md").read_text(encoding="utf-8")
    backends = load(manual.partition("```toml")[2].partition("```")[0])
    assert {backend.kind for backend in backends.values()} == {"opensearch", "meilisearch", "solr", "searxng"}
