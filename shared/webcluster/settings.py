"""The operator's settings, read from WEBCLUSTER_* environment variables."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import Field, FilePath, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from webcluster import __version__, default_models

IN_PROCESS_BROKER = "memory://"
DEFAULT_OWNER = "default"


class SettingsError(Exception):
    """The service can't start as it is set up. The message gives the remedy, and never a secret."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WEBCLUSTER_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("webcluster"))
    database_url: SecretStr | None = None
    broker_url: SecretStr = SecretStr(IN_PROCESS_BROKER)
    api_keys: Annotated[list[tuple[str, SecretStr]], NoDecode] = []
    backends: FilePath | None = None
    model: str = default_models.MODEL
    multilingual_model: str = default_models.MULTILINGUAL_MODEL
    naming_url: str | None = None
    naming_model: str | None = None
    naming_key: SecretStr | None = None
    naming_timeout: PositiveFloat = 60

    allow_networks: Annotated[list[IPv4Network | IPv6Network], NoDecode] = []
    url_timeout: PositiveFloat = 10
    host_connections: PositiveInt = 6
    fetch_connections: PositiveInt = 256
    obey_robots: bool = False
    user_agent: str = f"webcluster/{__version__} (fetches the pages that its user lists)"
    ca_bundle: FilePath | None = None
    page_max_age: float = Field(default=3600, ge=0)

    max_request_bytes: PositiveInt = 128 * 2**20
    max_waiting_jobs: PositiveInt = 1000
    retention: PositiveInt | None = None
    lease_seconds: float = Field(default=15, ge=2)
    webhook_backoff: PositiveFloat = 5

    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("allow_networks", mode="before")
    @classmethod
    def _split_networks(cls, value: Any) -> Any:
        return [ip_network(cidr, strict=False) for cidr in _items(value)] if isinstance(value, str) else value

    @field_validator("api_keys", mode="before")
    @classmethod
    def _split_keys(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        pairs = [
            (name.strip(), token.strip()) for name, _, token in (p.partition(":") for p in _items(value))
        ]
        if not all(name and token for name, token in pairs):
            raise ValueError("write it as comma-separated name:token pairs")
        if len({token for _, token in pairs}) < len(set(pairs)):
            raise ValueError("two names share one token; give each its own")
        return pairs

    @field_validator("broker_url")
    @classmethod
    def _has_whole_password(cls, url: SecretStr) -> SecretStr:
        # Otherwise the password's start is taken for a port, and shown in the error.
        if re.match(r"[^/]*//[^/?#@]*[/?#](?![^?]*\?\w+=).*@", url.get_secret_value()):
            raise ValueError("write a /, ? or # in the password as %2F, %3F or %23")
        return url

    @property
    def in_process_broker(self) -> bool:
        return self.broker_url.get_secret_value().startswith(IN_PROCESS_BROKER)


def _items(listed: str) -> list[str]:
    return [item.strip() for item in listed.split(",") if item.strip()]
