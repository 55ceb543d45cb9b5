"""Reads a search engine's reply as it came, whether it was posted or the service asked for it."""

import re
from typing import Any

from webcluster.inputs.addresses import is_full_url
from webcluster.inputs.bounds import up_to_limit
from webcluster.inputs.entries import Entry, Fields, InputError, Listing
from webcluster.inputs.envelopes import records_within, with_url_key
from webcluster.inputs.names import field_of, is_aside
from webcluster.inputs.records import absent_paths, entry_of, keys_on_offer, paths_read, text_of
from webcluster.search.adapter import Adapter, Hit, Json, error_in, plain_hits
from webcluster.search.engines import ADAPTERS

_MAX_QUOTED = 300
_LONGEST_QUERY = 1_000
_FAILED = re.compile(r"[45]\d\d|error|fail\w*", re.IGNORECASE)  # as a status or code
_NO_ERROR = re.compile(r"ok|success\w*|none|no errors?|false|0", re.IGNORECASE)  # as an error


def is_reply(value: Any) -> bool:
    """Whether a known engine wrote it, or it reports a failure."""
    return any(_adapter_for(reply) or _is_failure(reply) for reply in _replies_in(value))


def read_reply(value: Any, fields: Fields | None = None) -> Listing:
    """One entry for each hit, in order. `fields` maps our field names to the engine's."""
    if not is_reply(value):
        return _read_unknown(value, fields or {})
    hits: list[Hit] = []
    shortfalls, queries = [], set()
    for reply in _replies_in(value):
        adapter = _adapter_for(reply)
        found = adapter.hits(reply) if adapter else None
        failure = adapter.failure(reply) if adapter else error_in(reply)
        if adapter is None or found is None or failure:
            raise _failed(failure or "it has no list of hits")
        hits += found
        shortfalls.append(adapter.shortfall(reply))
        queries.add(" ".join(adapter.query(reply).strip("*").split())[:_LONGEST_QUERY])
    shortfall = next(filter(None, shortfalls), None)
    if shortfall and not hits:
        raise _failed(shortfall)
    _require_paths(hits, fields or {})
    listing = read_hits(hits, fields or {}, adapter)
    listing.query = (queries.pop() if len(queries) == 1 else None) or None
    listing.notes += [partial_note(shortfall)] if shortfall else []
    return listing


def read_hits(hits: list[Hit], fields: Fields, adapter: Adapter | None) -> Listing:
    fields = {**adapter.fields, **fields} if adapter else fields
    records = [_record_of(hit, fields) for hit in up_to_limit(hits)]
    entries = [_entry_of(hit, record, fields) for hit, record in zip(hits, records, strict=True)]
    for number, entry in enumerate(entries, 1):
        if not (entry.url or entry.title or entry.snippet or entry.text):
            entry.problem = f"hit {number}: no URL and no text"
    if entries and all(entry.problem for entry in entries):
        raise InputError(
            'fields: no hit has a url, title, snippet or text under a usual name; map them, as in {"title":'
            f' "heading"}}; the hits have: {keys_on_offer([hit.record for hit in hits])}'
        )
    read_from = {field: ", ".join(paths) for field, paths in paths_read(records, fields).items()}
    return Listing(entries, adapter.name if adapter else "json", read_from, is_search=True)


def unmapped(hits: list[Hit], fields: Fields) -> dict[str, str]:
    """The part of the mapping that no hit has."""
    return absent_paths([_record_of(hit, fields) for hit in hits], fields) if hits and fields else {}


def partial_note(shortfall: str) -> str:
    return f"The search engine's reply is partial, so hits may be missing: {shortfall[:_MAX_QUOTED]}."


def _replies_in(value: Any) -> list[Json]:
    """Several searches in one request give a list of replies. A bare list of hits is given its envelope."""
    match value:
        case {"responses": [dict(first), *_] as replies} if _adapter_for(first) or error_in(first):
            return [reply for reply in replies if isinstance(reply, dict)]
        case {"results": [dict(first), *_] as replies} | ([dict(first), *_] as replies) if _adapter_for(
            first
        ):
            return [reply for reply in replies if isinstance(reply, dict)]
        case [{"_source": _} | {"_index": _} | {"_id": _, "fields": _}, *_]:
            return [{"hits": {"hits": value}}]
        case {"response": {"_shards": _} as finished}:  # Elasticsearch's async search
            return [finished]
    return [value] if isinstance(value, dict) else []


def _is_failure(reply: Json) -> bool:
    """Many APIs send "status", "message" or "error" with every answer, and a failure may hold a list too."""
    if not (said := error_in(reply)):
        return False
    has_failed_status = any(_FAILED.fullmatch(str(reply.get(key))) for key in ("status", "code"))
    names_error = bool(reply.get("error")) and not _NO_ERROR.fullmatch(said)
    return has_failed_status or names_error or not _holds_records(reply)


def _holds_records(reply: Json) -> bool:
    for key, value in reply.items():
        match value:
            case _ if key.lower().startswith(("error", "detail")):
                pass
            case [dict(), *_]:
                return True
            case [str(first), *_] if is_full_url(first):
                return True
            case dict() if _holds_records(value):
                return True
    return False


def _adapter_for(reply: Json) -> Adapter | None:
    return next((adapter for adapter in ADAPTERS if adapter.recognises(reply)), None)


def _read_unknown(value: Any, fields: Fields) -> Listing:
    match value:
        case list(items) | {"results": [] as items}:
            pass
        case _ if within := records_within(value, fields):
            _, items, fields = within
        case {"results": list(items)}:
            pass
        case _:
            raise InputError(
                "results: no list of hits was found; send a search engine's whole JSON reply, or its hits"
            )
    hits = plain_hits(items) or []
    _require_paths(hits, fields)
    return read_hits(hits, with_url_key([hit.record for hit in hits], fields), None)


def _failed(reason: str) -> InputError:
    return InputError(
        f"results: this reply reports a failure ({reason[:_MAX_QUOTED]}); send one that has hits"
    )


def _require_paths(hits: list[Hit], fields: Fields) -> None:
    for field, path in unmapped(hits, fields).items():
        on_offer = keys_on_offer([hit.record for hit in hits])
        raise InputError(f'fields.{field}: no hit has "{path}"; the hits have: {on_offer}')


def _record_of(hit: Hit, fields: Fields) -> Json:
    """Highlights stand in for the fields that weren't returned. A stored vector counts only if mapped."""
    record = hit.record | {name: text for name, text in hit.highlights.items() if not hit.record.get(name)}
    if "vector" in record and not any(path.startswith("vector") for path in fields.values()):
        del record["vector"]
    return record


def _entry_of(hit: Hit, record: Json, fields: Fields) -> Entry:
    entry = entry_of(record, fields)
    if "id" not in fields:
        # Meilisearch, for one, takes as its primary key the one field whose name ends in "id".
        keys = [hit.id] if hit.id is not None else [record[key] for key in record if key.lower()[-2:] == "id"]
        if len(keys) == 1 and type(keys[0]) in (str, int):
            entry.id = keys[0]
    if not (entry.snippet or entry.text):
        others = (
            text_of(text) for name, text in hit.highlights.items() if not (field_of(name) or is_aside(name))
        )
        # Some engines repeat every field there, so take only what holds a marked match.
        entry.snippet = "\n".join(text for text in others if "</" in text)
    return entry
