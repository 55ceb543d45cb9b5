"""Labels and summaries from the operator's language model, for jobs with `naming: model`."""

from webcluster.naming.chat import Endpoint
from webcluster.naming.renaming import DEADLINE_SECONDS, check_endpoint, name_clusters

__all__ = ["DEADLINE_SECONDS", "Endpoint", "check_endpoint", "name_clusters"]
