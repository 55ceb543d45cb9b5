"""Reads a request's body, and tells a job request from a file of links."""

import re
from contextlib import suppress
from typing import Any, cast

from flask import g, request

from webcluster.inputs.entries import InputError, TooManyDocuments
from webcluster.inputs.job_requests import is_file_json
from webcluster.inputs.json_text import load_json
from webcluster.schemas import JobRequest
from webcluster_api.problems import Refusal

_STARTS_AS_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_ONE_OBJECT_A_LINE = re.compile(rb"[^\n]*\}\s*\n\s*\{")
_FORM = "application/x-www-form-urlencoded"
# Outside JSON strings: an object right after another, or URLs run together. An archive's URL holds one other.
_GLUED_LINES = re.compile(
    rb'\s*\{(?:[^"}]++|"(?:[^"\\]|\\.)*+"|\}(?!\{))*+\}\{|(?!\s*[\[{<])(?:(?>.*?[^\s,;|"=(]https?://)){3}'
)
_GLUE_SHOWS_WITHIN = 20_000


def json_body() -> Any:
    """The body as JSON, whatever its content type says; no body is an empty object."""
    if "json_body" not in g:
        try:
            g.json_body = load_json(request.get_data() or b"{}")
        except TooManyDocuments:
            raise
        except InputError as error:
            raise Refusal(422, f"body: {error}") from None
    return g.json_body


def claims_a_file() -> bool:
    """Whether the request has a body, or a type other than JSON, as curl gives even an empty file."""
    return bool(request.get_data()) or request.mimetype not in ("", "application/json")


def upload() -> bytes | None:
    """The file that was sent, or None if the body is a job request. curl labels both as a form."""
    if "upload" not in g:
        g.upload = _read_upload()
    return cast(bytes | None, g.upload)


def _read_upload() -> bytes | None:
    if request.mimetype == "multipart/form-data":
        files = [file for _, file in request.files.items(multi=True)]
        if len(files) != 1 or request.form:
            raise Refusal(422, "body: a form holds one file and nothing else; fields go in the query string")
        return bytes(files[0].read())
    data = request.get_data()
    if not data.strip():
        return None
    if request.mimetype == _FORM and b"\n" not in data and _GLUED_LINES.match(data[:_GLUE_SHOWS_WITHIN]):
        raise Refusal(
            422, "body: its line breaks are gone, as after curl's -d @FILE; use --data-binary @FILE"
        )
    if not _STARTS_AS_OBJECT.match(data) or _ONE_OBJECT_A_LINE.match(data):
        return data
    if request.mimetype == "application/json":
        return data if is_file_json(json_body()) else None
    with suppress(Refusal):
        given = json_body()
        is_request = JobRequest.model_fields.keys() & given.keys() or isinstance(given.get("url"), list)
        if not given or (is_request and not is_file_json(given)):
            return None
    return data
