"""SearXNG. It chooses its own page size and has no total, and its pages overlap."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from webcluster.inputs.records import text_of
from webcluster.search.adapter import (
    PLACEHOLDER,
    Hit,
    Json,
    LiveAdapter,
    ResultPage,
    SearchRequest,
    as_form,
    filled,
    plain_hits,
)

if TYPE_CHECKING:
    from webcluster.backends import Backend

_SYNTAX = re.compile(r"(?<!\S)[!:<]+")  # an engine or a redirect, a language, a time limit


class Searxng(LiveAdapter):
    name = "searxng"
    query_path = "query"
    has_indexes = False
    tolerates_shortfall = True  # some of its engines always fail
    advice_by_status: ClassVar[dict[int, str]] = {
        403: "SearXNG refuses JSON until `json` is added to `search.formats` in its settings.yml",
        429: "SearXNG's limiter took us for a bot; add the worker to `pass_ip` in its limiter.toml",
    }

    def recognises(self, reply: Json) -> bool:
        return "results" in reply and bool(reply.keys() & {"unresponsive_engines", "number_of_results"})

    def hits(self, reply: Json) -> list[Hit] | None:
        return plain_hits(reply.get("results"))

    def shortfall(self, reply: Json) -> str | None:
        match reply:
            case {"unresponsive_engines": [_, *_] as engines}:
                failures = "; ".join(text_of(engine, ": ") for engine in engines)
                return f"these of SearXNG's engines failed: {failures}"
        return None

    def words(self, query: str) -> str:
        return _SYNTAX.sub("", query)

    def request(self, backend: Backend, words: str, page: ResultPage, within: Sequence[str]) -> SearchRequest:
        parameters = filled({"q": PLACEHOLDER} | backend.template, words)
        return SearchRequest("/search", form=as_form(parameters | {"pageno": page.number, "format": "json"}))

    def identity(self, hit: Hit) -> str:
        return repr(hit.record.get("url") or hit.record)
