"""URLs in; for each, the page's text or the reason why there is none."""

from typing import TYPE_CHECKING

from webcluster_worker.fetch.outcomes import Page, Unread

if TYPE_CHECKING:
    from webcluster_worker.fetch.reader import Reader, Reading

__all__ = ["Page", "Reader", "Reading", "Unread"]


def __getattr__(name: str) -> object:
    # Parser processes import this package too, and start in a fifth of the time without the HTTP stack.
    if name not in __all__:
        raise AttributeError(name)
    from webcluster_worker.fetch import reader

    return getattr(reader, name)
