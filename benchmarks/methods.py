"""Measures every named method, and prints the tables of docs/methods.md.

python -m benchmarks.methods DATA_FOLDER [methods] [greedy] [senses] [assign]
"""

import argparse
import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any, TypeVar

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from benchmarks.quality import largest_topics
from benchmarks.remembering import RememberingEncoder
from benchmarks.suites import Case, load_suite, suite_names
from webcluster.engine.assign import assign_documents
from webcluster.engine.clustering.papers.greedy import distortion, greedy_kmeans
from webcluster.engine.clustering.papers.problem import Problem
from webcluster.engine.clustering.papers.smoothing import smoothed
from webcluster.engine.clustering.papers.space import Space
from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.pipeline import cluster_documents, featurise
from webcluster.engine.types import UNCLUSTERED, Clustering, Document, Floats
from webcluster.evaluation.scores import score
from webcluster.methods import MethodError
from webcluster.parameters import Parameters
from webcluster.settings import Settings

Result = TypeVar("Result")
Table = Iterator[Sequence[str]]  # its heading, then its rows

SENSE_SUITE = "ambient"
SUITES = ("ambient", "news", "pages", "semeval", "software", "turkish")  # those that are present
METHODS: list[dict[str, Any]] = [
    {},
    *({"algorithm": name} for name in ("kmeans", "greedy-kmeans", "bisecting-kmeans", "committee", "em")),
    *(
        {"algorithm": "agglomerative", "options": {"linkage": name}}
        for name in ("average", "centroid", "max", "min", "ward")
    ),
    *({"algorithm": name} for name in ("dbscan", "seeded-kmeans")),
    *({"features": name} for name in ("lexical", "proximity", "cidf", "position")),
    *({"similarity": name} for name in ("euclidean", "dice", "jaccard", "overlap", "matching")),
    {"features": "lexical", "algorithm": "kmeans", "similarity": "cosine", "options": {"binary": True}},
]


def methods(suites: dict[str, list[Case]], encoder: Encoder) -> Table:
    """Mean ARI with no k given, and the median time of an ambient query with its labels."""
    yield ["Method", *suites, "ms"]
    for case in suites[SENSE_SUITE]:
        clustered(case, encoder)
    for fields in METHODS:
        cells, times = [], {}
        for name, cases in suites.items():
            try:
                runs = [timed(clustered, case, encoder, **fields) for case in cases]
            except MethodError:  # the suite has no queries
                cells.append("–")
                continue
            aris = [score(case.labels, run.groups).ari for case, (run, _) in zip(cases, runs, strict=True)]
            cells.append(f"{fmean(aris):.2f}")
            times[name] = median(seconds for _, seconds in runs)
        yield [name_of(fields), *cells, f"{1000 * times[SENSE_SUITE]:.0f}"]


def greedy(suites: dict[str, list[Case]], encoder: Encoder) -> Table:
    """Mean distortion and time on the same vectors, on one core."""
    yield [
        "Documents",
        "k",
        "Lists",
        "`greedy-kmeans`",
        "KMeans, 1 start",
        "KMeans, 10 starts",
        "Greedy no higher",
    ]
    cases = suites[SENSE_SUITE]
    pool = [document for suite in suites.values() for case in suite for document in case.documents]
    # The suites hold fewer than 10,000, so titles without their snippets make up the rest.
    pool += [Document(text=document.title) for document in pool]
    pool = list({(document.title, document.text): document for document in pool}.values())
    sizes = [
        (10, [(case.documents, case.query) for case in cases]),
        (20, [(pool[start : start + 1_000], None) for start in range(0, 5_000, 1_000)]),
        (30, [(pool[:10_000], None)]),
    ]
    contenders: list[Callable[[Floats, int], Any]] = [
        lambda points, k: greedy_kmeans(Space(points, "euclidean"), Problem(k)).groups,
        lambda points, k: KMeans(k, n_init=1, random_state=0).fit_predict(points),
        lambda points, k: KMeans(k, n_init=10, random_state=0).fit_predict(points),
    ]
    for k, lists in sizes:
        figures = []
        for documents, query in lists:
            corpus, _, features = featurise(documents, Parameters(query=query), encoder)
            points = smoothed(features)[corpus.rows]
            with threadpool_limits(1):
                runs = [timed(contender, points, k) for contender in contenders]
            figures.append([(distortion(points, groups), seconds) for groups, seconds in runs])
        cells = [
            f"{reached:,.2f} in {1000 * seconds:,.0f} ms" for reached, seconds in np.mean(figures, axis=0)
        ]
        wins = sum(ours[0] <= theirs[0] * (1 + 1e-6) for ours, _, theirs in figures)
        yield [f"{len(lists[0][0]):,}", str(k), str(len(lists)), *cells, f"{wins} of {len(lists)}"]


def senses(suites: dict[str, list[Case]], encoder: Encoder) -> Table:
    """The report's experiment: best-match accuracy on each query's largest senses, with k given."""
    yield ["Senses", "Queries", "Majority baseline", "The report's method", "The default"]
    for k in (2, 3, 4):
        cases = [cut for case in suites[SENSE_SUITE] if (cut := largest_topics(case, k))]
        report, default = (
            [score(case.labels, clustered(case, encoder, k=k, algorithm=name).groups) for case in cases]
            for name in ("seeded-kmeans", "auto")
        )
        columns = ([s.baseline for s in report], [s.accuracy for s in report], [s.accuracy for s in default])
        yield [str(k), str(len(cases)), *(f"{fmean(column):.1%}" for column in columns)]


def assign(suites: dict[str, list[Case]], encoder: Encoder) -> Table:
    """Clusters every other result of a query, then assigns the rest and 20 results of other queries."""
    yield ["Features", "In a cluster of their sense", "In another", "Unclustered", "Off-topic left out"]
    cases, chance = suites[SENSE_SUITE], random.Random(0)
    for kind in ("semantic", "lexical"):
        outcomes: Counter[str] = Counter()
        left_out = []
        for case in cases:
            members, held_out = case.documents[::2], case.documents[1::2]
            off_topic = chance.sample(
                [d for other in cases if other is not case for d in other.documents], 20
            )
            parameters = Parameters(query=case.query, features=kind)
            first = cluster_documents(members, parameters, encoder)
            groups = first.groups.tolist()
            found = assign_documents(
                members, first.clusters, held_out + off_topic, parameters, encoder
            ).groups
            votes = Counter(pair for pair in zip(groups, case.labels[::2], strict=True) if pair[1])
            sense_of = {group: label for (group, label), _ in reversed(votes.most_common()) if group >= 0}
            outcomes.update(
                "none" if group == UNCLUSTERED else "right" if sense_of.get(group) == label else "wrong"
                for group, label in zip(found, case.labels[1::2], strict=False)
                if label in sense_of.values()
            )
            left_out += list(found[len(held_out) :] == UNCLUSTERED)
        shares = [outcomes[name] / outcomes.total() for name in ("right", "wrong", "none")]
        yield [f"`{kind}`", *(f"{share:.1%}" for share in (*shares, np.mean(left_out)))]


def clustered(case: Case, encoder: Encoder, **fields: Any) -> Clustering:
    return cluster_documents(case.documents, Parameters(query=case.query, **fields), encoder)


def timed(work: Callable[..., Result], *arguments: Any, **fields: Any) -> tuple[Result, float]:
    started = time.thread_time()
    return work(*arguments, **fields), time.thread_time() - started


def name_of(fields: dict[str, Any]) -> str:
    flat = {**fields, **fields.get("options", {})}
    words = [name if value is True else value for name, value in flat.items() if name != "options"]
    return ", ".join(f"`{word}`" for word in words) or "the default"


def print_table(rows: Iterable[Sequence[str]]) -> None:
    for number, row in enumerate(rows):
        print(f"| {' | '.join(row)} |", flush=True)
        if not number:
            print("|---" * len(row) + "|")
    print()


def main() -> None:
    tables = {table.__name__: table for table in (methods, greedy, senses, assign)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder of labelled suites, {SENSE_SUITE} among them")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; all by default")
    arguments = parser.parse_args()
    if SENSE_SUITE not in suite_names(arguments.data) or not set(arguments.tables) <= set(tables):
        parser.error(f"give a folder with {SENSE_SUITE}.jsonl, and any of {', '.join(tables)}")
    suites = {
        name: load_suite(arguments.data, name) for name in suite_names(arguments.data) if name in SUITES
    }
    encoder = RememberingEncoder(Settings().model)  # so that times are the methods' own
    for name in arguments.tables or tables:
        print(f"{tables[name].__doc__}\n")
        print_table(tables[name](suites, encoder))


if __name__ == "__main__":
    main()
