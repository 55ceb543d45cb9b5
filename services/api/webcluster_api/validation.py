"""Binds each route to its schemas, which both validate its requests and describe it in the OpenAPI file."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar, cast, get_origin

import flask
from pydantic import BaseModel, ValidationError
from spectree import Response, SpecTree
from spectree.plugins.base import Context
from spectree.plugins.flask_plugin import FlaskPlugin
from werkzeug.routing import BaseConverter

from webcluster import __version__
from webcluster.export import MEDIA_TYPES
from webcluster.schemas import JobRequest, Problem, UpdateRequest
from webcluster_api.bodies import claims_a_file, json_body, upload
from webcluster_api.problems import PROBLEM_JSON, Refusal, invalid

View = Callable[..., Any]
Model = TypeVar("Model", bound=BaseModel)

_JSON_PARAMETERS = ("options", "fields")
_FILE_TYPES = ("text/plain", "text/csv", "text/html", "application/x-ndjson", "application/octet-stream")


class JobId(BaseConverter):
    regex = "[0-9a-f]{32}"


class _Plugin(FlaskPlugin):
    """Reads bodies within the service's limits, and refuses in the service's own shape."""

    def request_validation(
        self, request: Any, query: Any, json: Any, form: Any, headers: Any, cookies: Any
    ) -> None:
        is_file = json and issubclass(json, JobRequest) and upload() is not None
        # An update needs no body, but an empty file is an error and must not run the old list again.
        needs_body = json is JobRequest or (json is UpdateRequest and claims_a_file())
        if needs_body and not is_file and not request.get_data().strip():
            raise Refusal(422, "body: it is empty; send a JSON request or a file of links")
        named = {name: request.headers[name] for name in _aliases(headers) if name in request.headers}
        request.context = Context(
            query=query and validated(query, _query_values(query)),
            json=validated(json, json_body()) if json and not is_file else None,
            form=None,
            headers=headers and validated(headers, named),
            cookies=None,
        )

    def validate_response(self, resp: Any, *_: Any, **__: Any) -> tuple[flask.Response, None]:
        # Answers are built as their models, so there is nothing to check again.
        body, *rest = resp if isinstance(resp, tuple) else (resp,)
        if isinstance(body, BaseModel):
            body = flask.Response(body.model_dump_json(), mimetype="application/json")
        return flask.make_response(body, *rest), None


_spec = SpecTree(
    backend=_Plugin,
    title="webcluster",
    version=__version__,
    description="Sorts web pages and search results into labelled topics.",
    mode="strict",
    annotations=True,
    validation_error_model=Problem,
    naming_strategy=lambda model: model.__name__,
    nested_naming_strategy=lambda _, child: child,
    security_schemes=[{"name": "key", "data": {"type": "http", "scheme": "bearer"}}],
    security={"key": []},
)


def route(
    tag: str, answers: Mapping[int, type[BaseModel] | None], *refusals: int
) -> Callable[[View], Callable[..., flask.Response]]:
    """The view's `query`, `json` and `headers` arguments are validated by their annotations."""
    models = dict.fromkeys((401, 403, 503, *refusals), Problem) | dict(answers)
    described = Response(**{f"HTTP_{status}": model for status, model in models.items()})

    def bind(view: View) -> Callable[..., flask.Response]:
        validate = _spec.validate(resp=described, tags=[tag], operation_id=view.__name__)
        return cast(Callable[..., flask.Response], validate(view))

    return bind


def validated(model: type[Model], given: Any) -> Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise invalid(error, model) from None


def openapi_document() -> dict[str, Any]:
    """SpecTree knows only application/json; errors, uploads and the export have types of their own."""
    document: dict[str, Any] = json.loads(json.dumps(_spec.spec))
    text = {"schema": {"type": "string"}}
    for path in document["paths"].values():
        for operation in path.values():
            body = operation.get("requestBody", {}).get("content", {})
            if body.get("application/json", {}).get("schema") in map(_reference, (JobRequest, UpdateRequest)):
                body |= dict.fromkeys(_FILE_TYPES, text)
            for answer in operation["responses"].values():
                if answer.get("content", {}).get("application/json", {}).get("schema") == _reference(Problem):
                    answer["content"] = {PROBLEM_JSON: answer["content"]["application/json"]}
            for parameter in operation["parameters"]:
                if parameter["name"] == "job_id":
                    parameter["schema"] = {"type": "string", "pattern": f"^{JobId.regex}$"}
                elif parameter["name"] in _JSON_PARAMETERS:
                    parameter["content"] = {"application/json": {"schema": parameter.pop("schema")}}
    for operation in document["paths"]["/jobs/{job_id}/export"].values():
        operation["responses"]["200"]["content"] = dict.fromkeys(MEDIA_TYPES.values(), text)
    return document


def _reference(model: type[BaseModel]) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{model.__name__}"}


def _aliases(model: type[BaseModel] | None) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()] if model else []


def _query_values(model: type[BaseModel]) -> dict[str, Any]:
    """A list is a repeated parameter, an object is JSON, and an empty value is an absent one."""
    given: dict[str, Any] = {}
    for name, values in flask.request.args.lists():
        annotation = field.annotation if (field := model.model_fields.get(name)) else None
        if get_origin(annotation) is list:
            given[name] = values
        elif len(values) > 1:
            raise Refusal(422, f"{name[:80]}: give it once")
        elif values[0]:
            given[name] = values[0]
            if name in _JSON_PARAMETERS:
                with suppress(ValueError, RecursionError):
                    given[name] = json.loads(values[0])
    return given
