"""What the routes work with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import cast

from flask import current_app

from webcluster.backends import Backend
from webcluster.settings import Settings
from webcluster.store.database import Database
from webcluster_api.waiting import WaitingRoom


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    broker_is_up: Callable[[], bool]
    backends: Mapping[str, Backend]
    waiting_room: WaitingRoom


def service() -> Service:
    return cast(Service, current_app.extensions["webcluster"])
