"""What the product needs to know of a search engine, to read its replies and to query it."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import quote

from webcluster.inputs.entries import Fields
from webcluster.inputs.records import text_at, text_of

if TYPE_CHECKING:
    from webcluster.backends import Backend

PLACEHOLDER = "{query}"
SAMPLE_SIZE = 50  # documents from which to learn an index's fields

_LUCENE_SYNTAX = re.compile(r"""[+\-=&|!(){}\[\]^"~*?:\\/]""")
_LUCENE_OPERATOR = re.compile(r"\b(?:AND|OR|NOT)\b")

Json = dict[str, Any]


@dataclass
class Hit:
    record: Json  # its fields, under the paths that a mapping may name
    id: Any = None  # the engine's own, where it has a fixed place
    highlights: Json = field(default_factory=dict)  # by field; they stand in for fields that weren't returned


class Adapter(ABC):
    """Reads one engine's replies."""

    name: ClassVar[str]
    query_path: ClassVar[str | None] = None  # where a reply repeats its query
    fields: ClassVar[Fields] = {}  # where its hits keep our fields, if that is fixed

    @abstractmethod
    def recognises(self, reply: Json) -> bool:
        """Whether this engine wrote the reply."""

    @abstractmethod
    def hits(self, reply: Json) -> list[Hit] | None:
        """None if the reply has no list of hits."""

    def failure(self, reply: Json) -> str | None:
        """The engine's reason, if the search failed."""
        return error_in(reply)

    def shortfall(self, reply: Json) -> str | None:
        """Why the hits are only some of those that match, if they are."""
        return None

    def query(self, reply: Json) -> str:
        return text_at(reply, self.query_path) if self.query_path else ""


@dataclass(frozen=True)
class ResultPage:
    number: int  # from 1
    offset: int
    size: int


@dataclass(frozen=True)
class SearchRequest:
    """A POST to a path under the backend's address."""

    path: str
    json: Json | None = None
    form: Json | None = None


class LiveAdapter(Adapter):
    """Also runs queries. The user's query is words to find, never syntax."""

    key_scheme: ClassVar[str] = "Bearer"
    has_indexes: ClassVar[bool] = True
    tolerates_shortfall: ClassVar[bool] = False
    advice_by_status: ClassVar[dict[int, str]] = {}

    def words(self, query: str) -> str:
        """The query as this engine should get it; blank if it was nothing but syntax."""
        return query

    @abstractmethod
    def request(self, backend: Backend, words: str, page: ResultPage, within: Sequence[str]) -> SearchRequest:
        """`within` names the fields to search, once a reply has shown that they must be named."""

    def check_template(self, template: Json, places: list[tuple[str, ...]]) -> None:
        """Raises ValueError unless the query, at these paths, can be nothing but words."""
        if places != ([("q",)] if "q" in template else []):
            raise ValueError(f"template: {PLACEHOLDER} must stand in q, and only there")

    def sample_request(self, backend: Backend, reply: Json) -> SearchRequest | None:
        """If the reply shows that fields must be named: a request for any documents, to learn them from."""
        return None

    def identity(self, hit: Hit) -> str:
        """The same for a hit that comes again on a later page, as when the index changes in between."""
        return repr(hit.record)

    def total(self, reply: Json) -> int | None:
        """How many documents match, if the reply says so exactly."""
        return None


def error_in(reply: Json) -> str | None:
    """The usual ways in which a JSON API reports a failure."""
    match reply:
        case {"error": {"root_cause": [{"reason": said}, *_]} | {"reason": said} | {"msg": said}}:
            pass
        case {"error": {"message": said} | {"detail": said}}:
            pass
        case {"error": said} if said:
            pass
        case {"message": said} if reply.keys() & {"code", "status"} and len(reply) <= 4:
            pass
        case _:
            return None
    return text_of(said, " ") or "no reason given"


def plain_hits(items: Any) -> list[Hit] | None:
    """For hits that are just their fields. One that is no object keeps its place."""
    if not isinstance(items, list):
        return None
    return [Hit({"url": item} if isinstance(item, str) else part(item)) for item in items]


def part(value: Any, *keys: str) -> Json:
    """The object under these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def index_path(backend: Backend) -> str:
    return quote(backend.index or "", safe=",*:")


def filled(value: Any, words: str) -> Any:
    """Fills the parsed template, so that no query can change its structure."""
    if isinstance(value, dict):
        return {
            key: filled(child, without_lucene_syntax(words) if key.endswith("query_string") else words)
            for key, child in value.items()
        }
    if isinstance(value, list):
        return [filled(child, words) for child in value]
    return value.replace(PLACEHOLDER, words) if isinstance(value, str) else value


def as_form(parameters: Json) -> Json:
    return {
        key: str(value).lower() if isinstance(value, bool) else value for key, value in parameters.items()
    }


def without_lucene_syntax(query: str) -> str:
    # Elasticsearch has no escape for "<" and ">". Escaping "{" also disarms Solr's ${macros}.
    escaped = _LUCENE_SYNTAX.sub(r"\\\g<0>", re.sub("[<>]", " ", query))
    return _LUCENE_OPERATOR.sub(lambda operator: operator[0].lower(), escaped)
