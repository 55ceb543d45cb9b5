"""Names each group of documents with a phrase and keywords."""

from webcluster.engine.labels.labelling import Label, label_groups, label_topics

__all__ = ["Label", "label_groups", "label_topics"]
