"""Names each topic with a phrase and keywords."""

from webcluster.engine.labels.labelling import Label, label_topics

__all__ = ["Label", "label_topics"]
