"""Who may call: the holder of an API key or, without keys, this machine's own programs and pages."""

import hmac
from collections.abc import Callable, Sequence
from ipaddress import ip_address
from typing import Any, TypeVar
from urllib.parse import urlsplit

from flask import current_app, g, request
from werkzeug.datastructures import Authorization

from webcluster.settings import DEFAULT_OWNER, Settings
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
    authorization = request.headers.get("Authorization", "")
    offered = [_bearer_key(authorization)]
    # Some Carrot2 clients can be given only an address. Browsers replay Basic credentials by themselves,
    # so no route that reads or keeps anything takes them.
    if request.blueprint == "carrot2":
        offered += [(request.view_args or {}).get("key", "").encode(), _basic_key(authorization)]
    if (name := _owner_of(service().settings, offered)) is None:
        raise Refusal(
            401, "Authorization: send an API key as `Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"}
        )
    g.owner = name


def carries_key(settings: Settings, authorization: str, path: str) -> bool:
    """False for a request that no route would take, told from its head alone."""
    offered = [_bearer_key(authorization), _basic_key(authorization), *path.encode("latin-1").split(b"/")[:4]]
    return not settings.api_keys or _owner_of(settings, offered) is not None


def _owner_of(settings: Settings, offered: Sequence[bytes]) -> str | None:
    for given in offered:
        for name, key in settings.api_keys:
            if hmac.compare_digest(given, key.get_secret_value().encode()):
                return name
    return None


def _bearer_key(authorization: str) -> bytes:
    scheme, _, token = authorization.partition(" ")
    return token.strip().encode("latin-1") if scheme.lower() == "bearer" else b""


def _basic_key(authorization: str) -> bytes:
    """The password or, without one, the user name."""
    given = Authorization.from_header(authorization) if authorization.isascii() else None
    return (given.password or given.username or "").encode() if given and given.type == "basic" else b""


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
