"""One guarded POST, for webhooks."""

from contextlib import closing
from typing import NamedTuple

from webcluster.settings import Settings
from webcluster_worker.network.client import HttpClient
from webcluster_worker.network.deadline import Deadline
from webcluster_worker.network.header_times import retry_after
from webcluster_worker.network.target import Target


class Receipt(NamedTuple):
    status: int
    retry_after: float | None


def post_guarded(
    url: str, body: bytes, headers: dict[str, str], settings: Settings, timeout: float
) -> Receipt:
    """The answer, within `timeout` seconds in all; raises NetworkError without one.

    A redirect is not followed and the answer's body is not read.
    """
    with (
        closing(HttpClient(settings)) as client,
        client.exchange(Target.parse(url), headers, Deadline(timeout), body=body) as response,
    ):
        return Receipt(response.status_code, retry_after(response.headers))
