"""Turns a Carrot2 request into a job's documents and options, and the job's clusters into its answer."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from webcluster.inputs.entries import Entry
from webcluster.schemas import Cluster
from webcluster_api.carrot2.filters import Filter
from webcluster_api.carrot2.messages import (
    KMEANS_COUNT,
    LANGUAGES,
    LINGO_COUNT,
    MAX_FILTER_ENTRIES,
    STC_COUNT,
    TEMPLATES,
    Carrot2Cluster,
    Carrot2Dictionaries,
    Carrot2Request,
)
from webcluster_api.problems import Refusal

_WORD = re.compile(r"\w{1,100}")


class Translation:
    def __init__(self, request: Carrot2Request, template_name: str | None) -> None:
        template = TEMPLATES.get(template_name or "")
        if template_name and not template:
            raise Refusal(422, f"template: choose from {', '.join(TEMPLATES)}")
        self._algorithm = request.algorithm or (template.algorithm if template else "Lingo")
        self._language = request.language or (template.language if template else None)
        if self._language is not None and self._language not in LANGUAGES:
            raise Refusal(422, 'language: give a name from /service/list, such as "English"')
        self._parameters = request.parameters
        dictionaries = request.parameters.dictionaries or Carrot2Dictionaries()
        self._label_filter = Filter("labelFilters", dictionaries.labelFilters)
        self._word_filter = Filter("wordFilters", dictionaries.wordFilters)
        self.entries = [_entry(document) for document in request.documents]

    def options(self) -> dict[str, Any]:
        return self._method() | {
            "query": self._parameters.queryHint or None,
            "language": self._language and LANGUAGES[self._language],
            "stop_words": self._stop_words()[:MAX_FILTER_ENTRIES],
            "banned_labels": self._label_filter.literals[:MAX_FILTER_ENTRIES],
        }

    def clusters(self, found: Sequence[Cluster], above: Sequence[str] = ()) -> list[Carrot2Cluster]:
        """A keyword replaces a label that is ruled out. With none left the cluster goes, as in Carrot2."""
        taken = {label.casefold() for label in (*above, *(cluster.label for cluster in found))}
        answers = []
        for cluster in found:
            keywords = (
                word[:1].upper() + word[1:] for word in cluster.keywords if word.casefold() not in taken
            )
            label = next(
                (text for text in (cluster.label, *keywords) if not self._label_filter.matches(text)), None
            )
            if label is not None:
                taken.add(label.casefold())
                answers.append(
                    Carrot2Cluster(
                        labels=[label],
                        documents=cluster.documents,
                        score=100 * cluster.size / len(self.entries),
                        clusters=self.clusters(cluster.subclusters, [*above, label]),
                    )
                )
        return answers

    def _method(self) -> dict[str, Any]:
        """Carrot2's counts are hints and ceilings. Its defaults give a short list many tiny clusters."""
        roomy = len(self.entries) // 4  # the most clusters that still have a few documents each
        if self._algorithm == "STC":
            return {"max_clusters": self._parameters.maxClusters or STC_COUNT}
        if self._algorithm == "Bisecting K-Means":
            count = self._parameters.clusterCount or KMEANS_COUNT
            k = min(count, max(2, roomy)) if count == KMEANS_COUNT else count
            return {"algorithm": "bisecting-kmeans", "k": k}
        count = self._parameters.desiredClusterCount or LINGO_COUNT
        if count == LINGO_COUNT:  # Carrot2's Java client sends every default
            return {"max_clusters": count}
        return {"k": count} if count <= max(5, roomy) else {"granularity": "fine", "max_clusters": count}

    def _stop_words(self) -> list[str]:
        """Patterns become the words that they match in lower case, as in Carrot2; the commonest first."""
        if not self._word_filter.has_patterns:
            return self._word_filter.literals
        texts = (f"{entry.title} {entry.text}".lower() for entry in self.entries)
        words = Counter(word for text in texts for word in _WORD.findall(text))
        matched = (word for word, _ in words.most_common() if self._word_filter.matches(word))
        return [*self._word_filter.literals, *matched]


def _entry(document: dict[str, str | list[str] | None]) -> Entry:
    """Carrot2 reads every field as text. A title and a URL are of more use as what they are."""
    fields = {
        name.lower(): value if isinstance(value, str) else "\n".join(value)
        for name, value in document.items()
        if value
    }
    return Entry(url=fields.pop("url", None), title=fields.pop("title", ""), text="\n".join(fields.values()))
