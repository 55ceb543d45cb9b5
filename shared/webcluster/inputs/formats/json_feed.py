"""The items of a JSON Feed."""

from collections.abc import Iterator
from typing import Any

from webcluster.inputs.addresses import absolute
from webcluster.inputs.entries import Entry
from webcluster.inputs.records import text_of

JSON_FEED_FIELDS = {"url": "url", "title": "title", "snippet": "content_text, content_html, summary"}


def is_json_feed(value: Any) -> bool:
    match value:
        case {"version": str(version), "items": list()}:
            return "jsonfeed.org/" in version
    return False


def json_feed_entries(feed: dict[str, Any]) -> Iterator[Entry]:
    def first(item: dict[str, Any], *keys: str) -> str:
        return next(filter(None, (text_of(item.get(key)) for key in keys)), "")

    for item in feed["items"]:
        item = item if isinstance(item, dict) else {}
        yield Entry(
            url=absolute(first(feed, "home_page_url", "feed_url"), first(item, "url", "external_url")),
            title=first(item, "title"),
            snippet=first(item, "content_text", "content_html", "summary"),
        )
