"""One call to an OpenAI-compatible chat endpoint, such as Ollama's, llama.cpp's or vLLM's."""

import json
import logging
import os
import time
from dataclasses import dataclass, field
from typing import Any, Self

import requests
import urllib3

from webcluster.settings import Settings

_ROUTE = "/chat/completions"
_MAX_REPLY_BYTES = 1 << 20
_ADVICE = {401: "NAMING_KEY", 403: "NAMING_KEY", 404: "NAMING_URL and NAMING_MODEL"}
TOO_SLOW = "it did not answer in time"

log = logging.getLogger(__name__)


class ChatError(Exception):
    """Why a call failed, as a clause for the job's notes. It holds neither the address nor the key."""


@dataclass(frozen=True)
class Endpoint:
    url: str | None = None  # the base, such as http://localhost:11434/v1; None where the operator gave none
    model: str | None = None
    key: str | None = field(default=None, repr=False)
    timeout: float = Settings.model_fields["naming_timeout"].default  # seconds, for all of a job's calls

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        key = settings.naming_key
        secret = key.get_secret_value() if key else None
        return cls(settings.naming_url, settings.naming_model, secret, settings.naming_timeout)

    @classmethod
    def from_environment(cls) -> Self:
        """For the library, to which a server's other settings are of no concern, even when wrong."""
        names = ("URL", "MODEL", "KEY", "TIMEOUT")
        url, model, key, timeout = (os.environ.get(f"WEBCLUSTER_NAMING_{name}") or None for name in names)
        return cls(url, model, key, float(timeout or cls.timeout))


def ask(
    endpoint: Endpoint, messages: list[dict[str, str]], schema: dict[str, Any], tokens: int, deadline: float
) -> str:
    """The model's answer, which should follow the JSON schema. `deadline` is on the monotonic clock."""
    plain = {"messages": messages} | ({"model": endpoint.model} if endpoint.model else {})
    response_format = {
        "type": "json_schema",
        "json_schema": {"name": "names", "strict": True, "schema": schema},
    }
    wishes = {"response_format": response_format, "temperature": 0, "max_tokens": tokens}
    status, reply = _post(endpoint, plain | wishes, deadline)
    if status in (400, 422):  # each of the three is refused by some server or model
        status, reply = _post(endpoint, plain, deadline)
    if status != 200:
        advice = f"; the operator should check {_ADVICE[status]}" if status in _ADVICE else ""
        raise ChatError(f"it answered with HTTP status {status}{advice}")
    try:
        choice = json.loads(reply)["choices"][0]
        answer, was_cut = choice["message"]["content"], choice.get("finish_reason") == "length"
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ChatError("its reply was no chat completion; the operator should check NAMING_URL") from None
    if was_cut:
        raise ChatError("its answer ran past the length limit")
    return answer if isinstance(answer, str) else ""  # null when the model refuses


def _post(endpoint: Endpoint, body: dict[str, Any], deadline: float) -> tuple[int, bytes]:
    def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
        if endpoint.key:
            request.headers["Authorization"] = f"Bearer {endpoint.key}"
        return request

    base, mark, query = (endpoint.url or "").partition("?")
    url = base.rstrip("/").removesuffix(_ROUTE) + _ROUTE + mark + query
    reply = b""
    try:
        with requests.post(
            url,
            json=body,
            auth=authorise,
            timeout=_seconds_left(deadline),
            stream=True,
            allow_redirects=False,
        ) as response:
            while chunk := response.raw.read1(_MAX_REPLY_BYTES, decode_content=True):
                reply += chunk
                _seconds_left(deadline)
                if len(reply) > _MAX_REPLY_BYTES:
                    raise ChatError("its reply was too long")
            return response.status_code, reply
    except (requests.Timeout, urllib3.exceptions.ReadTimeoutError):
        raise ChatError(TOO_SLOW) from None
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        log.warning("the naming endpoint failed: %s", type(error).__name__)  # its text may quote the key
        raise ChatError("it could not be reached; the operator should check NAMING_URL") from None


def _seconds_left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise ChatError(TOO_SLOW)
    return seconds
