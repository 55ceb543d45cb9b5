"""Meilisearch. Its total is only an estimate, so an empty page marks the end."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from webcluster.search.adapter import (
    PLACEHOLDER,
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

_SYNTAX = re.compile(r'(?<![^\s"])-+|"')  # an excluded word, a phrase


class Meilisearch(LiveAdapter):
    name = "meilisearch"
    query_path = "query"

    def recognises(self, reply: Json) -> bool:
        return isinstance(reply.get("hits"), list)

    def hits(self, reply: Json) -> list[Hit] | None:
        hits = plain_hits(reply.get("hits"))
        return hits and [Hit(hit.record, highlights=part(hit.record, "_formatted")) for hit in hits]

    def shortfall(self, reply: Json) -> str | None:
        failed = part(reply, "remoteErrors")
        return f"{len(failed)} of the servers searched did not answer" if failed else None

    def words(self, query: str) -> str:
        # It answers a query without words with every document.
        return _SYNTAX.sub(" ", query) if re.search(r"[^\W_]", query) else ""

    def request(self, backend: Backend, words: str, page: ResultPage, within: Sequence[str]) -> SearchRequest:
        usual: Json = {"q": PLACEHOLDER}
        if backend.fields.get("vector", "").startswith("_vectors"):
            usual["retrieveVectors"] = True
        body = filled(usual | backend.template, words) | {"offset": page.offset, "limit": page.size}
        return SearchRequest(f"/indexes/{index_path(backend)}/search", json=body)
