"""One shape for every error: RFC 9457's problem+json, whose detail names the field and the remedy."""

import difflib
import json
import logging
from http import HTTPStatus
from typing import Any, get_args

from flask import Flask, Response, request
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from sqlalchemy.exc import OperationalError
from werkzeug.exceptions import HTTPException

from webcluster.cleaning import storable
from webcluster.inputs.entries import AmbiguousInput, InputError, TooManyDocuments
from webcluster.methods import MethodError
from webcluster.store.database import UNAVAILABLE, is_disk_full

PROBLEM_JSON = "application/problem+json"
_ERRORS_NAMED = 5

log = logging.getLogger(__name__)


class Refusal(Exception):
    def __init__(
        self, status: int, detail: str, headers: dict[str, str] | None = None, **members: Any
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.detail = detail
        self.headers = headers or {}
        self.members = members  # further fields of the problem


def too_large(limit: int) -> Refusal:
    size = f"{limit >> 20:,} MiB" if limit % 2**20 == 0 else f"{limit:,} bytes"
    return Refusal(
        413, f"The request is larger than {size}. Send shorter texts, or split it into several jobs."
    )


def problem_body(refusal: Refusal) -> str:
    standard = {"type": "about:blank", "title": HTTPStatus(refusal.status).phrase, "status": refusal.status}
    return json.dumps({**standard, "detail": storable(refusal.detail), **refusal.members})


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, TooManyDocuments):
        return Refusal(413, str(error))
    if isinstance(error, AmbiguousInput):
        return Refusal(422, str(error), field=error.field, choices=[storable(name) for name in error.choices])
    if isinstance(error, InputError | MethodError):
        return Refusal(422, str(error))
    if isinstance(error, HTTPException) and error.code:
        if error.code == 413:
            return too_large(request.max_content_length or 0)
        if error.code == 404 and request.path.startswith("/jobs/"):
            return Refusal(404, "There is no such job or route. A job's id has 32 hexadecimal digits.")
        headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
        return Refusal(error.code, error.description or error.name, headers)
    if isinstance(error, OperationalError) and is_disk_full(error.orig):
        return Refusal(
            503, "The database's disk is full. Delete jobs, or make room on it.", {"Retry-After": "30"}
        )
    if isinstance(error, UNAVAILABLE):
        log.warning("the database is unavailable (%s)", type(error).__name__)
        return Refusal(503, "The database is unavailable. Try again shortly.", {"Retry-After": "2"})
    log.error("a request hit a fault", exc_info=error)
    return Refusal(500, "The request hit a fault in the service. Its log has the details.")


def invalid(error: ValidationError, model: type[BaseModel]) -> Refusal:
    details = error.errors(include_url=False, include_input=False)[:_ERRORS_NAMED]
    faults: dict[str, str] = {}
    for path, message in dict.fromkeys(_describe(detail, model) for detail in details):
        # A field that takes several types fails once for each.
        faults[path] = (
            f"{faults[path]}, or {message.removeprefix('Input should be ')}" if path in faults else message
        )
    return Refusal(422, "; ".join(f"{path}: {said}" if path else said for path, said in faults.items()))


def _describe(error: ErrorDetails, model: type[BaseModel]) -> tuple[str, str]:
    """The field's path, and what is wrong with it."""
    path, known = "", dict(model.model_fields)
    message = error["msg"].removeprefix("Value error, ").replace(" after validation", "")
    for part in error["loc"]:
        if isinstance(part, int):
            path += f"[{part}]"
        elif part in known:
            path, known = f"{path}.{part}", _fields_within(known[part].annotation)
        elif known:  # otherwise it is pydantic's name for a branch of a union
            path += f".{part[:80]}"
    if error["type"] == "extra_forbidden":
        alike = difflib.get_close_matches(str(error["loc"][-1]), known, n=1)
        message = (
            f"unknown field; did you mean {alike[0]}?" if alike else f"unknown field; use {', '.join(known)}"
        )
    elif error["type"] == "model_type":
        message = "Input should be an object"
    return path.lstrip("."), message


def _fields_within(annotation: Any) -> dict[str, Any]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return dict(annotation.model_fields)
    return {name: field for inner in get_args(annotation) for name, field in _fields_within(inner).items()}


def answer_errors(app: Flask) -> None:
    @app.errorhandler(Exception)
    def answer(error: Exception) -> Response:
        refusal = as_refusal(error)
        return Response(problem_body(refusal), refusal.status, refusal.headers, mimetype=PROBLEM_JSON)
