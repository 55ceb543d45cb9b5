"""The web page, the OpenAPI file and its viewer. Nothing is loaded from outside."""

from importlib.resources import files
from pathlib import Path

from flask import Blueprint, Response, jsonify, send_from_directory

from webcluster_api.access import public
from webcluster_api.validation import openapi_document

blueprint = Blueprint("pages", __name__)

_STATIC = Path(__file__).parent.parent / "static"


@blueprint.get("/")
@public
def home() -> Response:
    return send_from_directory(_STATIC, "index.html")


@blueprint.get("/static/<path:name>")
@public
def static_file(name: str) -> Response:
    return send_from_directory(_STATIC, name)


@blueprint.get("/openapi.json")
@public
def openapi() -> Response:
    return jsonify(openapi_document())


@blueprint.get("/docs")
@public
def docs() -> Response:
    return send_from_directory(_STATIC, "docs.html")


@blueprint.get("/docs/<any('swagger-ui.css', 'swagger-ui-bundle.js'):name>")
@public
def docs_file(name: str) -> Response:
    return send_from_directory(str(files("flask_swagger_ui") / "dist"), name)
