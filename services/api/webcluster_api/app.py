"""Puts the Flask application together."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from flask import Flask, Response, g, request

from webcluster.backends import load_backends
from webcluster.logs import about_job
from webcluster.settings import Settings
from webcluster.store.database import Database
from webcluster_api.access import check_access
from webcluster_api.body_budget import BodyBudget
from webcluster_api.problems import answer_errors
from webcluster_api.routes import carrot2, edits, export, follow_ups, jobs, operations, pages, results
from webcluster_api.state import Service
from webcluster_api.validation import JobId
from webcluster_api.waiting import WaitingRoom

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def create_app(
    settings: Settings, database: Database, broker_is_up: Callable[[], bool] = lambda: True
) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = settings.max_request_bytes
    app.url_map.converters["job"] = JobId
    app.url_map.merge_slashes = False
    app.extensions["webcluster"] = Service(
        settings, database, broker_is_up, load_backends(settings.backends), WaitingRoom(database)
    )
    for routes in (jobs, follow_ups, results, edits, export, carrot2, operations, pages):
        app.register_blueprint(routes.blueprint)
    answer_errors(app)
    app.before_request(_name_job_in_logs)
    app.before_request(check_access)
    app.before_request(partial(_make_room_for_body, BodyBudget(settings)))
    app.after_request(_add_security_headers)
    app.teardown_request(lambda _: g.pop("cleanup", ExitStack()).close())
    return app


def _name_job_in_logs() -> None:
    g.cleanup = ExitStack()
    g.cleanup.enter_context(about_job((request.view_args or {}).get("job_id")))


def _make_room_for_body(budget: BodyBudget) -> None:
    g.cleanup.enter_context(budget.room_for(g.get("owner"), request.content_length or 0))


def _add_security_headers(response: Response) -> Response:
    for name, value in _SECURITY_HEADERS.items():
        response.headers.setdefault(name, value)
    return response
