"""The links in HTML, or the locations in a sitemap."""

from bs4 import BeautifulSoup
from bs4.filter import SoupStrainer

from webcluster.inputs.bounds import up_to_limit
from webcluster.limits import MAX_TITLE_LENGTH, MAX_URL_LENGTH

_TAGS = ["a", "loc"]


def parse(data: bytes) -> list[tuple[str, str]]:
    """Each link's URL and text, from markup in UTF-8."""
    soup = BeautifulSoup(data.decode(), "lxml", parse_only=SoupStrainer(_TAGS))
    links = (
        (tag.get_text().strip(), "")
        if tag.name == "loc"
        else (str(tag.get("href", "")), tag.get_text().strip())
        for tag in soup.find_all(_TAGS)
    )
    # One character over the limit is enough for the URL to be reported as too long.
    return up_to_limit((url[: MAX_URL_LENGTH + 1], text[:MAX_TITLE_LENGTH]) for url, text in links if url)
