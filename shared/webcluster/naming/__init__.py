"""Labels and summaries from the operator's language model, for jobs with `naming: model`."""

from webcluster.naming.chat import Endpoint
from webcluster.naming.renaming import check_endpoint, name_clusters

__all__ = ["Endpoint", "check_endpoint", "name_clusters"]
