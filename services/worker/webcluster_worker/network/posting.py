"""One guarded POST, for webhooks."""

from contextlib import closing

from webcluster.settings import Settings
from webcluster_worker.network.client import Client
from webcluster_worker.network.deadline import Deadline
from webcluster_worker.network.target import Target


def post_guarded(url: str, body: bytes, headers: dict[str, str], settings: Settings, timeout: float) -> int:
    """The status of the answer, within `timeout` seconds in all; raises NetworkError without one.

    A redirect is not followed and the answer's body is not read.
    """
    with (
        closing(Client(settings)) as client,
        client.exchange(Target.parse(url), headers, Deadline(timeout), body=body) as response,
    ):
        return response.status_code
