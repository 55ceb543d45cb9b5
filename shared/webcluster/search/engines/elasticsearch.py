"""Elasticsearch and OpenSearch."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from webcluster.inputs.records import text_of
from webcluster.search.adapter import (
    PLACEHOLDER,
    SAMPLE_SIZE,
    Hit,
    Json,
    LiveAdapter,
    ResultPage,
    SearchRequest,
    filled,
    index_path,
    part,
    plain_hits,
)

if TYPE_CHECKING:
    from webcluster.backends import Backend

# Elasticsearch runs or parses what stands under these, and no escaping makes that safe.
_CODE_KEYS = re.compile(r"script|source|regexp|wildcard|wrapper|.*_script|.*index")
_CLAUSE_LIMIT = re.compile(r"too_many_(?:nested_)?clauses|maxClauseCount|field expansion .*too many fields")


class Elasticsearch(LiveAdapter):
    name = "elasticsearch"
    key_scheme = "ApiKey"

    def recognises(self, reply: Json) -> bool:
        return isinstance(part(reply, "hits").get("hits"), list) or "_shards" in reply

    def hits(self, reply: Json) -> list[Hit] | None:
        hits = plain_hits(part(reply, "hits").get("hits"))
        return hits and [_opened(hit.record) for hit in hits]

    def shortfall(self, reply: Json) -> str | None:
        if reply.get("timed_out") is True:
            return "the search timed out"
        # A shard that is unassigned counts as neither successful nor failed. Skipped ones are successful.
        if missing := _missing(part(reply, "_shards"), "failed"):
            return f"{missing} of the index's shards did not answer"
        if missing := _missing(part(reply, "_clusters"), "failed", "skipped", "partial"):
            return f"{missing} of the clusters searched did not answer in full"
        return None

    def request(self, backend: Backend, words: str, page: ResultPage, within: Sequence[str]) -> SearchRequest:
        # multi_match has no syntax of its own, and searches every field unless some are named.
        match = {"query": PLACEHOLDER, "lenient": True} | ({"fields": list(within)} if within else {})
        body = filled({"query": {"multi_match": match}} | backend.template, words)
        return _search(backend, body | {"from": page.offset, "size": page.size})

    def sample_request(self, backend: Backend, reply: Json) -> SearchRequest | None:
        """Each word makes a clause for each field, and an index with hundreds of fields passes the limit."""
        if "query" in backend.template or not _CLAUSE_LIMIT.search(text_of(reply.get("error"))):
            return None
        return _search(
            backend, backend.template | {"query": {"match_all": {}}, "from": 0, "size": SAMPLE_SIZE}
        )

    def check_template(self, template: Json, places: list[tuple[str, ...]]) -> None:
        if "query" in template and not any(place[0] == "query" for place in places):
            raise ValueError(f"template: its query must hold {PLACEHOLDER}")
        if code := next((key for place in places for key in place if _CODE_KEYS.fullmatch(key)), None):
            raise ValueError(f"template: {PLACEHOLDER} can't stand under {code}, where it is not plain text")

    def identity(self, hit: Hit) -> str:
        return repr((hit.record.get("_index"), hit.id) if hit.id else hit.record)

    def total(self, reply: Json) -> int | None:
        match reply:
            case {"hits": {"total": {"value": int(total), "relation": "eq"}}}:
                return total
        return None


def _opened(hit: Json) -> Hit:
    """A hit's fields are in up to two places; both "title" and "_source.title" find one."""
    return Hit(hit | part(hit, "fields") | part(hit, "_source"), hit.get("_id"), part(hit, "highlight"))


def _missing(counts: Json, *bad: str) -> int:
    numbers = {name: count for name, count in counts.items() if isinstance(count, int)}
    unanswered = numbers.get("total", 0) - numbers.get("successful", numbers.get("total", 0))
    return max(unanswered, sum(numbers.get(name, 0) for name in bad))


def _search(backend: Backend, body: Json) -> SearchRequest:
    # A fixed preference takes every page from the same replicas, which order ties alike.
    return SearchRequest(f"/{index_path(backend)}/_search?preference=webcluster", json=body)
