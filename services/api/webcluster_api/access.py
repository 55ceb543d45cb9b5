"""Who may call: the holder of an API key or, without keys, this machine's own programs and pages."""

import hmac
from collections.abc import Callable
from ipaddress import ip_address
from typing import Any, TypeVar
from urllib.parse import urlsplit

from flask import current_app, g, request

from webcluster.settings import DEFAULT_OWNER
from webcluster_api.problems import Refusal
from webcluster_api.state import service

View = TypeVar("View", bound=Callable[..., Any])


def public(view: View) -> View:
    """Marks a route that shows nobody's data. Every other route needs an owner."""
    view.is_public = True  # type: ignore[attr-defined]
    return view


def owner() -> str:
    return str(g.owner)


def check_access() -> None:
    keys = service().settings.api_keys
    # Another site can point its own name at 127.0.0.1, but the browser still sends that name.
    if not keys and not is_loopback(urlsplit(f"//{request.host}").hostname or ""):
        raise Refusal(403, "Host: without WEBCLUSTER_API_KEYS the service answers only to localhost.")
    view = current_app.view_functions.get(request.endpoint or "")
    if view is None or getattr(view, "is_public", False):
        return
    if not keys:
        _refuse_other_sites()
        g.owner = DEFAULT_OWNER
        return
    given = _offered_key().encode(errors="replace")
    names = [name for name, key in keys if hmac.compare_digest(given, key.get_secret_value().encode())]
    if not names:
        raise Refusal(
            401, "Authorization: send an API key as `Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"}
        )
    g.owner = names[0]


def _offered_key() -> str:
    # Some Carrot2 clients can be given only an address. Browsers replay Basic credentials by themselves,
    # so no route that reads or keeps anything takes them.
    if request.blueprint == "carrot2":
        if key := (request.view_args or {}).get("key"):
            return str(key)
        if (basic := request.authorization) and basic.type == "basic":
            return basic.password or basic.username or ""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip().encode("latin-1").decode(errors="replace") if scheme.lower() == "bearer" else ""


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _refuse_other_sites() -> None:
    origin = request.headers.get("Origin")
    foreign_origin = origin is not None and origin.partition("://")[2] != request.host
    if foreign_origin or request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
        raise Refusal(
            403, "Origin: without WEBCLUSTER_API_KEYS, pages of other sites may not call the service."
        )
