"""What a user would write instead. As a program, it runs the script on a file of URLs."""

import ssl
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from bs4 import BeautifulSoup, XMLParsedAsHTMLWarning
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer

warnings.simplefilter("ignore", XMLParsedAsHTMLWarning)


def script(urls):
    def text_of(response):
        soup = BeautifulSoup(response.content, "lxml")
        for tag in soup(["script", "style", "nav", "header", "footer"]):
            tag.decompose()
        return soup.get_text(" ")

    # Only the fetching is on threads. Parsing on them too takes over twice as long, which would flatter us.
    with ThreadPoolExecutor(32) as pool:
        responses = pool.map(lambda url: requests.get(url, timeout=10), urls)
        return tfidf_kmeans([text_of(response) for response in responses])


def tfidf_kmeans(texts):
    return KMeans(8, n_init=3, random_state=0).fit_predict(
        TfidfVectorizer(stop_words="english").fit_transform(texts)
    )


class _OneContext(requests.adapters.HTTPAdapter):
    def __init__(self, context):
        self._context = context
        super().__init__(pool_connections=64)

    def init_poolmanager(self, *arguments, **options):
        super().init_poolmanager(*arguments, ssl_context=self._context, **options)

    def cert_verify(self, *_):
        """The context verifies; requests would load its own bundle for each connection."""


def fetch_alone(urls, context: ssl.SSLContext):
    with requests.Session() as session, ThreadPoolExecutor(len(urls)) as pool:
        session.trust_env = False
        session.mount("https://", _OneContext(context))
        session.mount("http://", requests.adapters.HTTPAdapter(pool_connections=64))
        assert all(pool.map(lambda url: session.get(url, timeout=10).content, urls))


if __name__ == "__main__":
    print(script(Path(sys.argv[1]).read_text().split()))
