"""Scores the default method on a folder of labelled suites, beside plain scikit-learn and SciPy scripts.

python -m benchmarks.quality DATA_FOLDER [SUITE ...] [--model NAME] [--tables scores,baselines,...]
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

from benchmarks.remembering import RememberingEncoder
from benchmarks.suites import Case, load_suite, suite_names
from webcluster.engine.blas import one_blas_thread
from webcluster.engine.pipeline import featurise, find_topics
from webcluster.engine.text.language import detect_languages
from webcluster.engine.types import UNCLUSTERED
from webcluster.evaluation.scores import score
from webcluster.methods import choose_method
from webcluster.parameters import Parameters
from webcluster.settings import Settings


def ours(encoder, **fields):
    """From a case to its documents' clusters, for each level of the tree."""

    def system(case):
        parameters = Parameters(**({"query": case.query} | fields))
        # Labels take most of the time, and play no part in these scores.
        corpus, _, features = featurise(case.documents, parameters, encoder)
        top, topics = find_topics(corpus, features, parameters, choose_method(parameters, len(corpus.rows)))
        return [groups[corpus.rows] for groups in levels(top.groups, topics)]

    return system


def levels(top, topics):
    """For each depth, every row's deepest topic down to there."""
    groups, numbers = top, [number for number, topic in enumerate(topics) if topic.parent is None]
    yield groups
    while numbers := [number for number, topic in enumerate(topics) if topic.parent in numbers]:
        groups = groups.copy()
        for number in numbers:
            groups[topics[number].rows] = number
        yield groups


def baselines(encoder):
    def texts(case):
        return [f"{document.title} {document.text}" for document in case.documents]

    def vectors(case):
        return encoder.for_languages(Counter(filter(None, detect_languages(texts(case))))).encode(texts(case))

    def by_silhouette(vectors):
        ks = range(2, min(16, vectors.shape[0]))
        runs = (KMeans(k, n_init=3, random_state=0).fit_predict(vectors) for k in ks)
        return max(runs, key=lambda groups: silhouette_score(vectors, groups, metric="cosine"))

    return {
        "scikit-learn: tf-idf, KMeans, k by silhouette": lambda case: by_silhouette(
            TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts(case))
        ),
        "scikit-learn: encoder, KMeans, k by silhouette": lambda case: by_silhouette(vectors(case)),
        "SciPy: encoder, average linkage at cosine 0.5": lambda case: fcluster(
            linkage(vectors(case), "average", "cosine"), 0.5, "distance"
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


def cells(values):
    return [f"{value:.3f}" for value in values]


def score_rows(suites, encoder):
    for name, fields in (("default", {}), ("`features: lexical`", {"features": "lexical"})):
        system = ours(encoder, **fields)
        found = [
            [[score(c.labels, level).ari for level in system(c)] for c in cases] for cases in suites.values()
        ]
        yield f"{name}, top level", cells(fmean(aris[0] for aris in suite) for suite in found)
        yield f"{name}, best level", cells(fmean(map(max, suite)) for suite in found)


def variant_rows(suites, encoder):
    def with_k(**fields):
        return lambda case: ours(encoder, k=len(set(filter(None, case.labels))), **fields)(case)

    for name, system in {
        "`k` given": with_k(),
        "`k` given, `lexical`": with_k(features="lexical"),
        "not told the query": ours(encoder, query=None),
    }.items():
        yield (
            name,
            cells(fmean(score(c.labels, system(c)[0]).ari for c in cases) for cases in suites.values()),
        )


def baseline_rows(suites, encoder):
    for name, system in baselines(encoder).items():
        yield name, cells(fmean(score(c.labels, system(c)).ari for c in cases) for cases in suites.values())


def shape_rows(suites, encoder):
    found = [[ours(encoder)(case) for case in cases] for cases in suites.values()]
    yield "Top-level clusters", [f"{fmean(tree[0].max() + 1 for tree in suite):.1f}" for suite in found]
    yield "Levels", [f"{fmean(map(len, suite)):.1f}" for suite in found]
    placed = (fmean(np.mean(tree[0] != UNCLUSTERED) for tree in suite) for suite in found)
    yield "Documents in a cluster", [f"{share:.0%}" for share in placed]


def topic_rows(suites, encoder):
    for name, count, each, k in (
        ("The first 12 of the largest topic, no `k`", 1, 12, None),
        ("The first 6 of each of the 2 largest topics, no `k`", 2, 6, None),
        *((f"The {k} largest topics, `k` given", k, None, k) for k in (2, 4)),
    ):
        cuts = [[cut for c in cases if (cut := largest_topics(c, count, each))] for cases in suites.values()]
        system = ours(encoder, k=k)
        shares = [fmean(score(case.labels, system(case)[0]).accuracy for case in cases) for cases in cuts]
        yield name, [f"{share:.1%}" for share in shares]


def pooled_rows(suites, encoder):
    cases = [case for cases in suites.values() for case in cases if case.query]
    for part in (cases[:10], cases) if cases else ():
        case = pooled(part)
        runs = [ours(encoder, features=features)(case)[0] for features in ("auto", "lexical")]
        found = [f"{score(case.labels, groups).ari:.2f} ({groups.max() + 1} clusters)" for groups in runs]
        yield f"{len(part)} queries, {len(case.documents):,} documents", found


def print_table(title, columns, rows):
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, values in rows:
        print(f"| {name} | {' | '.join(values)} |", flush=True)


TABLES = {
    "scores": ("Adjusted Rand index", score_rows),
    "variants": ("Top level", variant_rows),
    "shape": ("The mean list", shape_rows),
    "topics": ("Documents placed rightly", topic_rows),
    "pooled": ("Pooled: ARI against the queries", pooled_rows),
    "baselines": ("Scripts", baseline_rows),
}


@one_blas_thread()
def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder of SUITE.jsonl files")
    parser.add_argument("suites", nargs="*", help="all by default")
    parser.add_argument("--model", default=Settings().model)
    parser.add_argument("--tables", default=",".join(TABLES), help="baselines takes most of the time")
    arguments = parser.parse_args()
    suites = {
        name: load_suite(arguments.data, name) for name in arguments.suites or suite_names(arguments.data)
    }
    if not suites:
        parser.error(f"{arguments.data} holds no .jsonl file")
    encoder = RememberingEncoder(arguments.model)
    for name in arguments.tables.split(","):
        title, rows = TABLES[name]
        print_table(title, ["default", "`lexical`"] if name == "pooled" else suites, rows(suites, encoder))


if __name__ == "__main__":
    main()
