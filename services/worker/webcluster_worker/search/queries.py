"""Each engine's request for one page of hits. The user's query is words to find, never syntax."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from webcluster.backends import PLACEHOLDER, Backend

_LUCENE_SYNTAX = re.compile(r"""[+\-=&|!(){}\[\]^"~*?:\\/]""")
_LUCENE_OPERATOR = re.compile(r"\b(?:AND|OR|NOT)\b")
_MEILISEARCH_SYNTAX = re.compile(r'(?<![^\s"])-+|"')  # an excluded word, a phrase
_SEARXNG_SYNTAX = re.compile(r"(?<!\S)[!:<]+")  # an engine or a redirect, a language, a time limit

# Searches every field, since their names are unknown; multi_match has no syntax of its own.
_DEFAULT_QUERY_DSL = {"multi_match": {"query": PLACEHOLDER, "lenient": True}}


@dataclass(frozen=True)
class Page:
    number: int  # from 1
    offset: int
    size: int


@dataclass(frozen=True)
class Query:
    path: str
    json: dict[str, Any] | None = None
    form: dict[str, Any] | None = None


def searchable(backend: Backend, query: str) -> str:
    """The query as this engine should get it; empty if it was nothing but syntax."""
    match backend.kind:
        case "solr":
            query = _without_lucene_syntax(query)
        case "meilisearch":
            # It answers a query without words with every document.
            query = _MEILISEARCH_SYNTAX.sub(" ", query) if re.search(r"[^\W_]", query) else ""
        case "searxng":
            query = _SEARXNG_SYNTAX.sub("", query)
    return " ".join(query.split())


def query_for(backend: Backend, words: str, page: Page) -> Query:
    index = quote(backend.index or "", safe=",*:")

    def filled(**defaults: Any) -> dict[str, Any]:
        return {key: _filled(value, words) for key, value in (defaults | backend.template).items()}

    match backend.kind:
        case "elasticsearch" | "opensearch":
            # A fixed preference takes every page from the same replicas, which order ties alike.
            body = filled(query=_DEFAULT_QUERY_DSL) | {"from": page.offset, "size": page.size}
            return Query(f"/{index}/_search?preference=webcluster", json=body)
        case "meilisearch":
            body = filled(q=PLACEHOLDER) | {"offset": page.offset, "limit": page.size}
            return Query(f"/indexes/{index}/search", json=body)
        case "solr":
            paging = {"start": page.offset, "rows": page.size, "wt": "json"}
            return Query(f"/{index}/select", form=_form(filled(q=PLACEHOLDER, defType="edismax") | paging))
        case "searxng":
            return Query(
                "/search", form=_form(filled(q=PLACEHOLDER) | {"pageno": page.number, "format": "json"})
            )


def _filled(value: Any, words: str) -> Any:
    """Fills the parsed template, so that no query can change its structure."""
    if isinstance(value, dict):
        return {
            key: _filled(child, _without_lucene_syntax(words) if key.endswith("query_string") else words)
            for key, child in value.items()
        }
    if isinstance(value, list):
        return [_filled(child, words) for child in value]
    return value.replace(PLACEHOLDER, words) if isinstance(value, str) else value


def _without_lucene_syntax(query: str) -> str:
    # Elasticsearch has no escape for "<" and ">". Escaping "{" also disarms Solr's ${macros}.
    escaped = _LUCENE_SYNTAX.sub(r"\\\g<0>", re.sub("[<>]", " ", query))
    return _LUCENE_OPERATOR.sub(lambda operator: operator[0].lower(), escaped)


def _form(parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        key: str(value).lower() if isinstance(value, bool) else value for key, value in parameters.items()
    }
