"""What the routes work with."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

from flask import current_app

from webcluster.backends import Backend
from webcluster.queue import Waker
from webcluster.settings import Settings
from webcluster.store.database import Database
from webcluster_api.waiting import WaitingRoom


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    waker: Waker
    backends: Mapping[str, Backend]
    waiting_room: WaitingRoom


def service() -> Service:
    return cast(Service, current_app.extensions["webcluster"])
