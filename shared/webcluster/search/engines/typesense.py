"""Typesense."""

from webcluster.inputs.records import text_at, values_at
from webcluster.search.adapter import Adapter, Hit, Json, part, plain_hits


class Typesense(Adapter):
    name = "typesense"
    query_path = "request_params.q"

    def recognises(self, reply: Json) -> bool:
        return "found" in reply and bool(reply.keys() & {"hits", "grouped_hits"})

    def hits(self, reply: Json) -> list[Hit] | None:
        lists = [*values_at(reply, "hits"), *values_at(reply, "grouped_hits.hits")]
        return [_opened(hit.record) for listed in lists for hit in plain_hits(listed) or ()]

    def shortfall(self, reply: Json) -> str | None:
        return "the search timed out" if reply.get("search_cutoff") is True else None


def _opened(hit: Json) -> Hit:
    document = part(hit, "document")
    marked: Json = {name: text_at(result, "snippet") for name, result in part(hit, "highlight").items()}
    for older in plain_hits(hit.get("highlights")) or ():
        marked[text_at(older.record, "field")] = older.record.get("snippet") or older.record.get("snippets")
    return Hit(hit | document, document.get("id"), marked)
