"""The adapters. A reply goes to the first that recognises it, so the most distinctive come first."""

from webcluster.search.adapter import Adapter, LiveAdapter
from webcluster.search.engines.algolia import Algolia
from webcluster.search.engines.elasticsearch import Elasticsearch
from webcluster.search.engines.meilisearch import Meilisearch
from webcluster.search.engines.searxng import Searxng
from webcluster.search.engines.solr import Solr
from webcluster.search.engines.typesense import Typesense
from webcluster.search.engines.vespa import Vespa
from webcluster.search.engines.web_apis import Bing, Brave, Google, SerpApi

ADAPTERS: list[Adapter] = [
    Google(),
    Bing(),
    Brave(),
    SerpApi(),
    Vespa(),
    Solr(),
    Elasticsearch(),
    Searxng(),
    Algolia(),
    Typesense(),
    Meilisearch(),
]
# By a backend's `kind`.
LIVE_ADAPTERS: dict[str, LiveAdapter] = {"opensearch": Elasticsearch()} | {
    adapter.name: adapter for adapter in ADAPTERS if isinstance(adapter, LiveAdapter)
}
