"""Turns keyword arguments into a request. The fields themselves are declared, and checked, in the schemas."""

import json
from collections.abc import Mapping
from typing import Any

from webcluster.inputs.objects import entries_of, is_frame, plain
from webcluster.schemas import DocumentInput

Request = dict[str, Any]  # arguments for requests.request


def json_request(fields: Mapping[str, Any]) -> Request:
    body = {name: plain(value) for name, value in fields.items() if value is not None}
    return {
        "data": json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace"),
        "headers": {"Content-Type": "application/json"},
    }


def job_request(fields: Mapping[str, Any]) -> Request:
    """Beside the API's fields it takes `file`, `vectors`, a site as its URL and documents as a data frame."""
    given = {name: value for name, value in fields.items() if value is not None}
    if "documents" in given:
        given["documents"] = _documents(
            given["documents"], given.pop("fields", None), given.pop("vectors", None)
        )
    if "urls" in given and isinstance(urls := plain(given["urls"]), list):
        # An empty cell is skipped with a reason, so that the others keep their positions.
        given["urls"] = ["" if url is None else url for url in urls]
    if isinstance(given.get("site"), str):
        given["site"] = {"url": given["site"]}
    if (file := given.pop("file", None)) is None:
        return json_request(given)
    if not isinstance(file, bytes):
        raise TypeError("file: give the file's content, as from Path.read_bytes()")
    parameters = {name: _query_value(plain(value)) for name, value in given.items()}
    return {"data": file, "params": parameters, "headers": {"Content-Type": "application/octet-stream"}}


def _documents(given: Any, fields: Mapping[str, str] | None, vectors: Any) -> Any:
    if fields or is_frame(given):
        entries = entries_of(given, fields, has_vectors=vectors is not None)
        given = [{name: getattr(entry, name) for name in DocumentInput.model_fields} for entry in entries]
    elif isinstance(given := plain(given), list):
        given = [item if isinstance(item, dict) else {"text": item} for item in given]
    if vectors is None:
        return given
    if len(rows := plain(vectors.to_numpy() if is_frame(vectors) else vectors)) != len(given):
        raise ValueError(f"vectors: {len(rows):,} rows for {len(given):,} documents; give one for each")
    return [document | {"vector": row} for document, row in zip(given, rows, strict=True)]


def _query_value(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, bool | dict) else value
