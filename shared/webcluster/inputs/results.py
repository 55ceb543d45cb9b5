"""Reads the replies of Elasticsearch, OpenSearch, Solr, Meilisearch and SearXNG as they came."""

from collections.abc import Mapping
from typing import Any

from webcluster.inputs.bounds import up_to_limit
from webcluster.inputs.entries import Entry, InputError, Listing
from webcluster.inputs.records import entry_of, text_of, values_at

Hit = dict[str, Any]
Fields = Mapping[Any, str]  # our field names, to paths in a hit

_MAX_QUOTED = 300


def read_results(response: Any, fields: Fields | None = None) -> list[Entry]:
    """One entry for each hit, in order. `fields` maps our field names to the engine's."""
    hits = hits_of(response)
    if hits is not None:
        return entries_of(hits, fields)
    if message := error_of(response):
        raise InputError(
            f"results: this reply reports a failure ({message[:_MAX_QUOTED]}); send one that has hits"
        )
    raise InputError(
        "results: no list of hits was found; send the whole JSON reply of Elasticsearch, OpenSearch, Solr,"
        " Meilisearch or SearXNG, or a list of hits"
    )


def hits_of(response: Any) -> list[Any] | None:
    """The reply's hits, or None if it is a failure or not a search engine's reply."""
    match response:
        case list():
            return response
        case {"error": error} if error:
            return None
        case {"responses": list(replies)} | {"results": [{"indexUid": _, "hits": _}, *_] as replies}:
            parts = [hits_of(reply) for reply in replies]  # several searches in one request
            return None if None in parts else [hit for part in parts for hit in part or ()]
        case {"hits": {"hits": list(hits)}} | {"hits": list(hits)} | {"results": list(hits)}:
            return hits if hits or not error_of(response) else None
        case {"response": {"docs": list(hits)}}:
            return _with_solr_highlights(hits, response)
        case {"grouped": dict(groupings)} if groupings:
            grouping = next(iter(groupings.values()))
            lists = [*values_at(grouping, "groups.doclist.docs"), *values_at(grouping, "doclist.docs")]
            hits = [hit for docs in lists if isinstance(docs, list) for hit in docs]
            return _with_solr_highlights(hits, response)
    return None


def error_of(response: Any) -> str | None:
    """What the engine says went wrong, even if it also gave some hits."""
    match response:
        case {"error": {"root_cause": [{"reason": said}, *_]} | {"reason": said} | {"msg": said}}:
            pass
        case {"error": said} if said:
            pass
        case {"message": said, "code": _}:
            pass
        case {"timed_out": True} | {"responseHeader": {"partialResults": True}}:
            said = "the search timed out"
        case {"_shards": {"failed": int(failed)}} if failed:
            said = f"{failed} of the index's shards failed"
        case {"unresponsive_engines": [_, *_] as engines, "results": []}:
            said = "SearXNG found nothing, and these of its engines failed: " + "; ".join(
                text_of(engine, ": ") for engine in engines
            )
        case {"responses": list(replies)}:
            return next(filter(None, map(error_of, replies)), None)
        case _:
            return None
    return text_of(said, " ") or "no reason given"


def entries_of(hits: list[Any], fields: Fields | None) -> list[Entry]:
    records = [_record_of(hit) for hit in up_to_limit(hits)]
    entries = [_entry_of(record, fields or {}) for record in records]
    if not entries:
        return []
    for field, path in (fields or {}).items():
        if not any(text_of(list(values_at(record, path))) for record in records):
            raise InputError(f'fields.{field}: no hit has "{path}"; {_fields_on_offer(records)}')
    for number, entry in enumerate(entries, 1):
        if not (entry.url or entry.title or entry.snippet or entry.text):
            entry.problem = f"hit {number}: no URL and no text"
    if all(entry.problem for entry in entries):
        raise InputError(
            'fields: no hit has a url, title, snippet or text under a usual name; map them, as in {"title":'
            f' "heading"}}; {_fields_on_offer(records)}'
        )
    return entries


def _record_of(hit: Any) -> Hit:
    """Elasticsearch keeps a hit's fields in up to two places; both "title" and "_source.title" find one."""
    if not isinstance(hit, dict):
        return {"url": hit} if isinstance(hit, str) else {}
    if not hit.keys() & {"_source", "_index", "_id"}:
        return hit
    parts = [part for name in ("fields", "_source") if isinstance(part := hit.get(name), dict)]
    return {key: value for part in (hit, *parts) for key, value in part.items()} | {"_id": hit.get("_id")}


def _entry_of(record: Hit, fields: Fields) -> Entry:
    highlights = record.get("highlight")
    entry = entry_of({key: value for key, value in record.items() if key != "highlight"}, fields)
    if any(path.startswith("highlight") for path in fields.values()):
        entry = entry_of(record, fields)
    if "id" not in fields:
        entry.id = _own_id(record, entry.id)
    if not (entry.snippet or entry.text):
        entry.snippet = text_of(highlights)
    return entry


def _own_id(record: Hit, usual: str | int | None) -> str | int | None:
    # Meilisearch takes as its primary key the one field whose name ends in "id".
    keys = ["_id"] if record.get("_id") else [key for key in record if key.lower().endswith("id")]
    if len(keys) == 1 and type(record[keys[0]]) in (str, int):
        return record[keys[0]]  # type: ignore[no-any-return]
    return usual


def _with_solr_highlights(hits: list[Any], response: Hit) -> list[Any]:
    highlights = response.get("highlighting")
    if not isinstance(highlights, dict):
        return hits
    return [
        {"highlight": highlights.get(text_of(hit.get("id"))), **hit} if isinstance(hit, dict) else hit
        for hit in hits
    ]


def _fields_on_offer(records: list[Hit]) -> str:
    names = dict.fromkeys(key for record in records[:20] for key in record if not key.startswith("_"))
    return f"the hits have: {', '.join(names)[:_MAX_QUOTED] or 'no fields'}"


def read_reply(reply: Any, fields: Fields | None = None) -> Listing:
    return Listing(read_results(reply, fields), is_search=True)
