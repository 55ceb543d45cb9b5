"""Apache Solr."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

from webcluster.inputs.records import text_at, text_of, values_at
from webcluster.search.adapter import (
    PLACEHOLDER,
    SAMPLE_SIZE,
    Hit,
    Json,
    LiveAdapter,
    ResultPage,
    SearchRequest,
    as_form,
    filled,
    index_path,
    part,
    plain_hits,
    without_lucene_syntax,
)

if TYPE_CHECKING:
    from webcluster.backends import Backend

_CATCH_ALL_FIELD = "_text_"
# Local parameters, ranges, excluded words, field names, boosts and operators.
_SYNTAX = re.compile(
    r"\{![^}]*\}|[\w.]*:[\[{][^\]}]*[\]}]|(?<!\S)(?:-|NOT\s+)\S+|[\w.*]+:|[\^~][\d.]*|\b(?:AND|OR)\b"
    r"""|[()"*\\+]|&&|\|\|"""
)
_LONGEST_QUERY = 1_000
_MOST_KEYS_TRIED = 100


class Solr(LiveAdapter):
    name = "solr"

    def recognises(self, reply: Json) -> bool:
        is_grouped = any(values_at(list(part(reply, "grouped").values()), "groups.doclist"))
        return "responseHeader" in reply or "docs" in part(reply, "response") or is_grouped

    def hits(self, reply: Json) -> list[Hit] | None:
        documents = part(reply, "response").get("docs")
        if documents is None and (groupings := part(reply, "grouped")):
            grouping = next(iter(groupings.values()))
            lists = [*values_at(grouping, "groups.doclist.docs"), *values_at(grouping, "doclist.docs")]
            documents = [document for listed in lists if isinstance(listed, list) for document in listed]
        hits = plain_hits(documents)
        if hits and (highlights := part(reply, "highlighting")):
            _add_highlights(hits, highlights)
        return hits

    def shortfall(self, reply: Json) -> str | None:
        # It is "omitted" when the request asked for no partial results.
        if part(reply, "responseHeader").get("partialResults") not in (None, False, "false"):
            return "the search timed out, or some shards did not answer"
        return None

    def query(self, reply: Json) -> str:
        return _SYNTAX.sub(" ", text_at(reply, "responseHeader.params.q")[:_LONGEST_QUERY])

    def words(self, query: str) -> str:
        return without_lucene_syntax(query)

    def request(self, backend: Backend, words: str, page: ResultPage, within: Sequence[str]) -> SearchRequest:
        usual = {"q": PLACEHOLDER, "defType": "edismax", "echoParams": "all"}
        named = {"qf": " ".join(within)} if within else {}
        paging = {"start": page.offset, "rows": page.size}
        return _select(backend, filled(usual | backend.template, words) | named | paging)

    def sample_request(self, backend: Backend, reply: Json) -> SearchRequest | None:
        """The stock schema searches a catch-all field, and copies nothing into it."""
        in_force = part(reply, "responseHeader", "params") | backend.template
        is_stock = "qf" not in in_force and in_force.get("df", _CATCH_ALL_FIELD) == _CATCH_ALL_FIELD
        if not is_stock or self.total(reply) != 0:
            return None
        # A field that the template leaves out of the hits must not be searched either.
        shown = {name: value for name, value in backend.template.items() if name == "fl"}
        return _select(backend, shown | {"q": "*:*", "defType": "lucene", "start": 0, "rows": SAMPLE_SIZE})

    def check_template(self, template: Json, places: list[tuple[str, ...]]) -> None:
        super().check_template(template, places)
        if "{!" in str(template.get("q")):
            raise ValueError("template: q can't have local parameters; choose the parser with defType")

    def total(self, reply: Json) -> int | None:
        total = part(reply, "response").get("numFound")
        return total if isinstance(total, int) else None


def _add_highlights(hits: list[Hit], highlights: Json) -> None:
    """They are filed under the schema's unique key, which the reply doesn't name, in the hits' order."""

    def is_key(name: str) -> bool:
        values = {text_of(hit.record.get(name)) for hit in hits}
        return values <= highlights.keys() and len(values) >= min(len(hits), len(highlights))

    key = next(filter(is_key, ["id", *islice(hits[0].record, _MOST_KEYS_TRIED)]), None)
    if key is None and len(highlights) == len(hits):
        ids = list(highlights)
    else:
        ids = [text_of(hit.record.get(key or "id")) for hit in hits]
    for hit, its_id in zip(hits, ids, strict=True):
        hit.id = hit.record.get(key) if key else None
        hit.highlights = part(highlights, its_id)
        hit.record = {"highlight": hit.highlights} | hit.record


def _select(backend: Backend, parameters: Json) -> SearchRequest:
    return SearchRequest(f"/{index_path(backend)}/select", form=as_form(parameters | {"wt": "json"}))
