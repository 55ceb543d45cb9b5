"""The search engines that the operator has configured in the BACKENDS file."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    JsonValue,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)

from webcluster.inputs.json_text import load_json
from webcluster.schemas import STORED, DocumentField
from webcluster.search.adapter import PLACEHOLDER, LiveAdapter
from webcluster.search.engines import LIVE_ADAPTERS
from webcluster.urls import split_url

BackendKind = Literal["elasticsearch", "opensearch", "solr", "meilisearch", "searxng"]

_PAGING_KEYS = {"from", "size", "start", "rows", "offset", "limit", "page", "hitsPerPage", "pageno"}


class Backend(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    kind: BackendKind
    url: str = Field(repr=False)
    index: str | None = Field(default=None, min_length=1)
    username: str | None = Field(default=None, repr=False)
    password: SecretStr | None = None
    api_key: SecretStr | None = None
    ca_bundle: FilePath | None = None
    template: dict[str, JsonValue] = Field(default={}, repr=False)
    fields: dict[DocumentField, str] = {}
    owners: list[str] | None = None
    timeout: float = Field(default=60, gt=0, le=100)  # a worker that is silent for two minutes loses its job

    def allows(self, owner: str) -> bool:
        return self.owners is None or owner in self.owners

    @property
    def adapter(self) -> LiveAdapter:
        return LIVE_ADAPTERS[self.kind]

    @field_validator("url")
    @classmethod
    def _is_plain_address(cls, url: str) -> str:
        parts = split_url(url)
        if not parts or parts.scheme not in ("http", "https") or parts.port == 0 or "://" not in url:
            raise ValueError("give a full http or https URL")
        if parts.credentials or "?" in url or "#" in url:
            raise ValueError("put credentials in username and password, and parameters in template")
        return url.rstrip("/")

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[!-~]+( [!-~]+)*", key.get_secret_value()):
            raise ValueError("it must be one line of ASCII, with no space at either end")
        return key

    @field_validator("template", mode="before")
    @classmethod
    def _parse_json(cls, template: Any) -> Any:
        return load_json(template) if isinstance(template, str) else template

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.index is not None) != self.adapter.has_indexes:
            raise ValueError("index: SearXNG has none" if self.index else "index: name the index to search")
        if (self.username is None) != (self.password is None):
            raise ValueError("give both username and password, or neither")
        if self.username is not None and self.api_key:
            raise ValueError("give either api_key or username and password")
        self._check_template()
        return self

    def _check_template(self) -> None:
        if paging := _PAGING_KEYS & self.template.keys():
            raise ValueError(f"template: leave out {min(paging)}; a job's size sets the paging")
        self.adapter.check_template(self.template, list(_places_of_placeholder(self.template, ())))


def load_backends(path: Path | None) -> dict[str, Backend]:
    """Raises ValueError with a message that names the backend and the key, and quotes no value."""
    if path is None:
        return {}
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path}: save it as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise ValueError(f"{path}: {error}") from None
    return {name: _backend_of(table, name, f"{path}: [{name}]") for name, table in tables.items()}


def _backend_of(table: Any, name: str, place: str) -> Backend:
    if name == STORED:
        raise ValueError(f"{place}: this name belongs to the built-in backend; choose another")
    if not isinstance(table, dict) or "kind" not in table:
        raise ValueError(
            f"{place}: each backend is a table of its own, such as [wiki], with a kind and a url"
        )
    try:
        return Backend.model_validate(table)
    except ValidationError as error:
        faults = (
            ": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])
            for fault in error.errors()
        )
        raise ValueError(f"{place} {'; '.join(faults)}") from None


def _places_of_placeholder(value: JsonValue, keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _places_of_placeholder(child, (*keys, key))
    elif isinstance(value, list):
        for child in value:
            yield from _places_of_placeholder(child, keys)
    elif isinstance(value, str) and PLACEHOLDER in value:
        yield keys
