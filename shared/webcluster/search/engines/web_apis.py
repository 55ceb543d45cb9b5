"""The web search APIs. Their replies hold panels, adverts and suggestions beside the hits."""

from typing import ClassVar

from webcluster.inputs.records import text_at, values_at
from webcluster.search.adapter import Adapter, Hit, Json, error_in, part, plain_hits


class Google(Adapter):
    """The Custom Search JSON API, which leaves `items` out when nothing matches."""

    name = "google"
    query_path = "queries.request.searchTerms"
    fields: ClassVar[Json] = {"url": "link", "title": "title", "snippet": "snippet"}

    def recognises(self, reply: Json) -> bool:
        return reply.get("kind") == "customsearch#search" or "searchInformation" in reply

    def hits(self, reply: Json) -> list[Hit] | None:
        return plain_hits(reply.get("items", []))


class Bing(Adapter):
    name = "bing"
    query_path = "queryContext.originalQuery"
    fields: ClassVar[Json] = {"url": "url", "title": "name"}

    def recognises(self, reply: Json) -> bool:
        return reply.get("_type") in ("SearchResponse", "News", "ErrorResponse") or "webPages" in reply

    def hits(self, reply: Json) -> list[Hit] | None:
        return _first_list(reply, "webPages.value", "value", "news.value")

    def failure(self, reply: Json) -> str | None:
        return text_at(reply, "errors.message") or error_in(reply)


class Brave(Adapter):
    name = "brave"
    query_path = "query.original"
    fields: ClassVar[Json] = {"url": "url", "title": "title", "snippet": "description"}

    def recognises(self, reply: Json) -> bool:
        return "original" in part(reply, "query") or "results" in part(reply, "web")

    def hits(self, reply: Json) -> list[Hit] | None:
        return _first_list(reply, "web.results", "results", "news.results")


class SerpApi(Adapter):
    name = "serpapi"
    query_path = "search_parameters.q"

    def recognises(self, reply: Json) -> bool:
        return "search_metadata" in reply or "organic_results" in reply

    def hits(self, reply: Json) -> list[Hit] | None:
        # Each of the sites that it scrapes has its own name for the main list.
        others = (plain_hits(value) for key, value in reply.items() if key.endswith("_results"))
        return _first_list(reply, "organic_results", "news_results") or next(filter(None, others), [])

    def failure(self, reply: Json) -> str | None:
        # A search that found nothing has an "error" too.
        return None if text_at(reply, "search_metadata.status") == "Success" else error_in(reply)


def _first_list(reply: Json, *paths: str) -> list[Hit]:
    lists = (plain_hits(value) for path in paths for value in values_at(reply, path))
    return next(filter(None, lists), [])
