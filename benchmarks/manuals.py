"""Crawls manuals from Debian's packages on loopback, and scores the clusters against their chapters.

python -m benchmarks.manuals [--show]
"""

import argparse
import re
from pathlib import Path

from benchmarks.speed.crawl import manual
from benchmarks.speed.harness import Caller, deployed, heading, row
from webcluster.engine.types import UNCLUSTERED
from webcluster.evaluation.scores import score

_DOCS = Path("/usr/share/doc")
# Each manual's folder, and how many steps below its front page the chapters are.
MANUALS = {
    "PostgreSQL 15": (_DOCS / "postgresql-doc-15/html", 2),
    "Debian Handbook, German": (_DOCS / "debian-handbook/html/de-DE", 1),
    "Debian Handbook, Russian": (_DOCS / "debian-handbook/html/ru-RU", 1),
    "Debian Handbook, Japanese": (_DOCS / "debian-handbook/html/ja-JP", 1),
}
_UP = re.compile(r'<(?:link rel="up"|a accesskey="u") href="([^"#]+)"')


def chapter_of(folder, page, depth):
    """The page's ancestor at this depth, by its links upwards. None for a page above the chapters."""
    trail = [page]
    while trail[-1] != "index.html" and (up := _UP.search((folder / trail[-1]).read_text())):
        trail.append(up[1])
    return trail[-1 - depth] if len(trail) > depth else None


def show(clusters, indent=""):
    for cluster in clusters:
        print(f"{indent}{cluster['size']:4} {cluster['label']}")
        show(cluster["subclusters"], indent + "    ")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--show", action="store_true", help="print each tree")
    arguments = parser.parse_args()
    heading("Manual", "Pages", "Chapters", "Clusters", "ARI, top level", "ARI, best level", "NMI, top level")
    with deployed("serve") as service:
        for name, (folder, depth) in MANUALS.items():
            with manual(folder) as origin:
                job = Caller(service).job({"site": {"url": f"{origin}/index.html", "limit": 5000}})
            pages = list(service.documents(job["id"]))
            chapters = [
                chapter_of(folder, page["url"].rpartition("/")[2] or "index.html", depth) for page in pages
            ]
            paths = [page["path"] or [UNCLUSTERED] for page in pages]
            depths = range(1, max(map(len, paths)) + 1)
            scores = [score(chapters, [path[:depth][-1] for path in paths]) for depth in depths]
            figures = (scores[0].ari, max(level.ari for level in scores), scores[0].nmi)
            counts = (len(pages), len(set(filter(None, chapters))), len(job["clusters"]))
            row(name, *counts, *(f"{figure:.2f}" for figure in figures))
            if arguments.show:
                show(job["clusters"])


if __name__ == "__main__":
    main()
