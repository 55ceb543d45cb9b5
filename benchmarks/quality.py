"""Scores the default method on a folder of labelled suites, beside plain scikit-learn and SciPy scripts.

python -m benchmarks.quality DATA_FOLDER [--model NAME] [--no-baselines]
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import silhouette_score

from benchmarks.suites import Case, load_suite, suite_names
from webcluster.engine.blas import one_blas_thread
from webcluster.engine.encoders.onnx import OnnxEncoder
from webcluster.engine.pipeline import cluster_documents
from webcluster.engine.types import UNCLUSTERED
from webcluster.evaluation.scores import score
from webcluster.parameters import Parameters
from webcluster.settings import Settings


class RememberingEncoder:
    """Encodes each passage once, however many rows of the tables need it."""

    def __init__(self, model):
        self._encoder = OnnxEncoder(model)
        self._vectors = {}
        self.identity, self.knows = self._encoder.identity, self._encoder.knows

    def encode(self, passages):
        new = list(set(passages).difference(self._vectors))
        self._vectors.update(zip(new, self._encoder.encode(new), strict=True))
        return np.array([self._vectors[passage] for passage in passages])


def ours(encoder, **fields):
    return lambda case: (
        cluster_documents(case.documents, Parameters(**({"query": case.query} | fields)), encoder).groups
    )


def baselines(encoder):
    def texts(case):
        return [f"{document.title} {document.text}" for document in case.documents]

    def by_silhouette(vectors):
        ks = range(2, min(16, vectors.shape[0]))
        runs = (KMeans(k, n_init=3, random_state=0).fit_predict(vectors) for k in ks)
        return max(runs, key=lambda groups: silhouette_score(vectors, groups, metric="cosine"))

    return {
        "scikit-learn: tf-idf, KMeans, k by silhouette": lambda case: by_silhouette(
            TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts(case))
        ),
        "scikit-learn: encoder, KMeans, k by silhouette": lambda case: by_silhouette(
            encoder.encode(texts(case))
        ),
        "SciPy: encoder, average linkage at cosine 0.5": lambda case: fcluster(
            linkage(encoder.encode(texts(case)), "average", "cosine"), 0.5, "distance"
        ),
    }


def largest_topics(case, count, each=None):
    """The case cut to the documents of its largest topics, or their first few; None if it has too few."""
    kept = dict(Counter(filter(None, case.labels)).most_common(count))
    by_topic = ([row for row, label in enumerate(case.labels) if label == topic] for topic in kept)
    rows = [row for members in by_topic for row in members[:each]]
    cut = replace(case, documents=[case.documents[r] for r in rows], labels=[case.labels[r] for r in rows])
    return cut if len(kept) == count else None


def pooled(cases):
    """All cases as one list, in which each document's topic is the query that found it."""
    documents = [document for case in cases for document in case.documents]
    return Case("pooled", None, documents, [case.query for case in cases for _ in case.documents])


def mean_ari(cases, system):
    return fmean(score(case.labels, system(case)).ari for case in cases)


def shape_rows(suites, system):
    found = [[system(case) for case in cases] for cases in suites.values()]
    counts = [np.array([groups.max() + 1 for groups in suite]) for suite in found]
    placed = [np.array([np.mean(groups != UNCLUSTERED) for groups in suite]) for suite in found]
    yield "Clusters, mean", [f"{count.mean():.1f}" for count in counts]
    yield "Documents in a cluster", [f"{share.mean():.0%}" for share in placed]
    scannable = (np.mean((n >= 5) & (n <= 15) & (s >= 0.85)) for n, s in zip(counts, placed, strict=True))
    yield "Lists with 5 to 15 clusters that hold 85% or more", [f"{share:.0%}" for share in scannable]


def topic_rows(suites, encoder):
    for name, count, each, k in (
        ("The largest topic alone, no `k`", 1, None, None),
        ("Its first 12 documents, no `k`", 1, 12, None),
        ("The first 6 of each of the 2 largest topics, no `k`", 2, 6, None),
        *((f"The {k} largest topics, `k` given", k, None, k) for k in (2, 3, 4)),
    ):
        cuts = [[cut for c in cases if (cut := largest_topics(c, count, each))] for cases in suites.values()]
        system = ours(encoder, k=k)
        shares = [fmean(score(case.labels, system(case)).accuracy for case in cases) for cases in cuts]
        yield name, [f"{share:.1%}" for share in shares]


def pooled_rows(suites, encoder):
    cases = [case for cases in suites.values() for case in cases if case.query]
    for part in (cases[:10], cases) if cases else ():
        case = pooled(part)
        runs = [ours(encoder, features=features)(case) for features in ("auto", "lexical")]
        cells = [f"{score(case.labels, groups).ari:.2f} ({groups.max() + 1} clusters)" for groups in runs]
        yield f"{len(part)} queries, {len(case.documents):,} documents", cells


def print_table(title, columns, rows):
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, cells in rows:
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


@one_blas_thread()
def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder of SUITE.jsonl files")
    parser.add_argument("--model", default=Settings().model)
    parser.add_argument("--no-baselines", action="store_true", help="they take most of the time")
    arguments = parser.parse_args()
    suites = {name: load_suite(arguments.data, name) for name in suite_names(arguments.data)}
    if not suites:
        parser.error(f"{arguments.data} holds no .jsonl file")
    encoder = RememberingEncoder(arguments.model)

    systems = {
        "webcluster": ours(encoder),
        "webcluster, `features: lexical`": ours(encoder, features="lexical"),
        "webcluster, not told the query": ours(encoder, query=None),
    } | ({} if arguments.no_baselines else baselines(encoder))
    scores = (
        (name, [f"{mean_ari(cases, system):.3f}" for cases in suites.values()])
        for name, system in systems.items()
    )
    print_table("Adjusted Rand index", suites, scores)
    print_table("The list that a person sees", suites, shape_rows(suites, ours(encoder)))
    print_table("Documents placed rightly", suites, topic_rows(suites, encoder))
    print_table("Pooled: ARI against the queries", ["default", "`lexical`"], pooled_rows(suites, encoder))


if __name__ == "__main__":
    main()
