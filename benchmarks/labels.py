"""Whether labels point to their subjects' published names, and what labelling adds to a job's time.

python -m benchmarks.labels DATA_FOLDER [--before CHECKOUT] [--judge MODEL]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import fmean, median
from unittest.mock import patch

import webcluster

NAMED_SUITES = ("software", "questions", "sections")
FEATURES = ("auto", "lexical")
PURE, SMALLEST = 0.6, 3  # the share of its commonest subject, and the size, from which a cluster is judged


def read_lists(folder, suite):
    return [json.loads(line) for line in (folder / f"{suite}.jsonl").read_bytes().splitlines()]


def clusters_of(case, features):
    documents = [
        {key: given[key] for key in ("url", "title", "snippet") if given[key]} for given in case["documents"]
    ]
    return webcluster.cluster(documents, query=case["query"], features=features).clusters


def pure_clusters(clusters, subjects, is_top=True):
    for cluster in clusters:
        subject, count = Counter(subjects[position] for position in cluster.documents).most_common(1)[0]
        if count >= PURE * len(cluster.documents) and len(cluster.documents) >= SMALLEST:
            yield {
                "label": cluster.label,
                "subject": subject,
                "names": sorted(set(subjects)),
                "is_top": is_top,
            }
        yield from pure_clusters(getattr(cluster, "subclusters", []), subjects, False)


def collect(folder):
    """Uses only the library's public call, so that it runs on an earlier checkout too."""
    return {
        features: {
            suite: [
                found
                for case in read_lists(folder, suite)
                for found in pure_clusters(
                    clusters_of(case, features), [d["label"] for d in case["documents"]]
                )
            ]
            for suite in NAMED_SUITES
        }
        for features in FEATURES
    }


def collect_at(checkout, folder):
    command = [sys.executable, __file__, str(folder), "--collect"]
    environment = os.environ | {"PYTHONPATH": str(checkout / "shared")}
    return json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)


def share_right(clusters, judge):
    """The share of labels that are nearer to their subject's name than to any other name of their list."""
    texts = sorted({text for cluster in clusters for text in [cluster["label"], *cluster["names"]]})
    vectors = dict(zip(texts, judge.encode(texts), strict=True))
    return fmean(
        cluster["subject"]
        == max(cluster["names"], key=lambda name: vectors[name] @ vectors[cluster["label"]])
        for cluster in clusters
    )


def print_names(runs, judge):
    print(f"| Labels nearest to the right name (clusters) | {' | '.join(NAMED_SUITES)} | mean |")
    print("|---" * (len(NAMED_SUITES) + 2) + "|")
    for when, run in runs.items():
        for features, suites in run.items():
            for level, is_top in (("top level", True), ("subclusters", False)):
                judged = [
                    [each for each in suites[suite] if each["is_top"] == is_top] for suite in NAMED_SUITES
                ]
                if all(judged):
                    shares = [share_right(clusters, judge) for clusters in judged]
                    cells = [f"{share:.2f} ({len(each)})" for share, each in zip(shares, judged, strict=True)]
                    print(f"| {when}, `{features}`, {level} | {' | '.join(cells)} | {fmean(shares):.2f} |")


def print_times(folder):
    """No vectors are kept between jobs here, so each list's documents and phrases are encoded."""
    from webcluster.engine import pipeline

    label_topics, labelling = pipeline.label_topics, []

    def timed(*arguments, **named):
        start = time.perf_counter()
        labels = label_topics(*arguments, **named)
        labelling.append(time.perf_counter() - start)
        return labels

    print("\n| 100 snippets, median | whole job | labelling |\n|---|---|---|")
    for features in FEATURES:
        labelling.clear()
        whole = []
        with patch.object(pipeline, "label_topics", timed):
            for case in read_lists(folder, "ambient"):
                start = time.perf_counter()
                clusters_of(case, features)
                whole.append(time.perf_counter() - start)
        print(f"| `{features}` | {1000 * median(whole):.0f} ms | {1000 * median(labelling):.0f} ms |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder of SUITE.jsonl files")
    parser.add_argument("--before", type=Path, help="a checkout of another commit, to compare with")
    parser.add_argument("--judge", default="sentence-transformers/all-mpnet-base-v2")
    parser.add_argument("--times-only", action="store_true")
    parser.add_argument("--collect", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.collect:
        json.dump(collect(arguments.data), sys.stdout)
        return
    if not arguments.times_only:
        from webcluster.engine.encoders.onnx import OnnxEncoder

        runs = {"before": collect_at(arguments.before, arguments.data)} if arguments.before else {}
        print_names(runs | {"now": collect(arguments.data)}, OnnxEncoder(arguments.judge))
    print_times(arguments.data)


if __name__ == "__main__":
    main()
