"""URLs in; for each, the page's text or the reason why there is none."""

from typing import TYPE_CHECKING

from webcluster_worker.fetch.outcomes import Fetched, FetchOutcome, NotModified, Unread, WebPage

if TYPE_CHECKING:
    from webcluster_worker.fetch.reader import Reader, Reading

__all__ = ["FetchOutcome", "Fetched", "NotModified", "Reader", "Reading", "Unread", "WebPage"]


def __getattr__(name: str) -> object:
    # Parser processes import this package too, and start much sooner without requests and the settings.
    if name not in __all__:
        raise AttributeError(name)
    from webcluster_worker.fetch import reader

    return getattr(reader, name)
