"""Algolia."""

from webcluster.inputs.records import text_at, values_at
from webcluster.search.adapter import Adapter, Hit, Json, part, plain_hits


class Algolia(Adapter):
    name = "algolia"
    query_path = "query"

    def recognises(self, reply: Json) -> bool:
        # Older versions of Meilisearch have "nbHits" too, but no pages.
        return "hits" in reply and ("nbPages" in reply or any(values_at(reply, "hits.objectID")))

    def hits(self, reply: Json) -> list[Hit] | None:
        hits = plain_hits(reply.get("hits"))
        return hits and [Hit(hit.record, hit.record.get("objectID"), _highlights(hit.record)) for hit in hits]

    def shortfall(self, reply: Json) -> str | None:
        return "the search timed out" if reply.get("timeoutHits") is True else None


def _highlights(hit: Json) -> Json:
    marked = part(hit, "_highlightResult") | part(hit, "_snippetResult")
    return {name: text_at(result, "value") for name, result in marked.items()}
