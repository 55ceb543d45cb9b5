"""Which URLs a crawl wants, and which of them name the same page."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote

from webcluster.urls import UrlParts, split_url, untracked

_PATH_SESSION = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_FOLDER_INDEX = re.compile(r"/(?:index\.html?)?$")
_NO_PAGE = re.compile(
    r"\.(?:7z|avif?|bmp|bz2|css|deb|dmg|docx?|epub|exe|gif|gz|ico|iso|jar|jpe?g|mkv|mov|mp[34]|msi|ogg|png"
    r"|pptx?|rar|rpm|svg|tar|tgz|tiff?|ttf|wav|web[mp]|whl|woff2?|xlsx?|xz|zip)$",
    re.IGNORECASE,
)
_SITEMAP_NAME = re.compile(r"sitemap.*\.xml(?:\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Address:
    parts: UrlParts  # without tracking parameters

    @classmethod
    def parse(cls, url: str) -> Self | None:
        parts = split_url(url)
        if not parts or parts.scheme not in ("http", "https"):
            return None
        kept = untracked(parts.query[1:])
        return cls(
            parts._replace(path=_PATH_SESSION.sub("", parts.path), query="?" * bool(kept) + "&".join(kept))
        )

    @property
    def url(self) -> str:
        return self.parts.url

    @property
    def site(self) -> str:
        return self.parts.authority.removeprefix("www.")

    @property
    def key(self) -> str:
        """The same over http and https, with "www.", a last slash or "index.html", and in any query order."""
        query = "&".join(sorted(self.parts.query[1:].split("&")))
        return unquote(
            f"{self.site}{_FOLDER_INDEX.sub('', self.parts.path)}?{query}", errors="surrogateescape"
        )

    @property
    def may_be_page(self) -> bool:
        return not _NO_PAGE.search(self.parts.path)

    @property
    def is_named_sitemap(self) -> bool:
        return _SITEMAP_NAME.search(self.parts.path[-200:]) is not None


@dataclass(frozen=True, slots=True)
class Scope:
    site: str
    folder: str  # ends with a slash

    @classmethod
    def around(cls, start: Address, links: list[Address]) -> Self:
        """A path such as /guide is a folder if its page leads into /guide/, and otherwise a page in /."""
        path = unquote(start.parts.path)
        as_folder = cls(start.site, f"{path.removesuffix('/')}/")
        if any(link in as_folder and link.parts.path != start.parts.path for link in links):
            return as_folder
        return cls(start.site, path[: path.rindex("/") + 1])

    def __contains__(self, address: Address) -> bool:
        return address.site == self.site and f"{unquote(address.parts.path)}/".startswith(self.folder)


def addresses(urls: list[str]) -> list[Address]:
    return [address for url in urls if (address := Address.parse(url))]
