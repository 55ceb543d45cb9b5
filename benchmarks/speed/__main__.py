"""python -m benchmarks.speed DATA [SECTION ...]

DATA is a folder of labelled suites, as benchmarks/suites.py describes. Prints Markdown tables.
Set BASELINE_CHECKOUT to the folder of another checkout, to time that in the same run. Its dependencies
must be installed too.
"""

import argparse
from pathlib import Path

from benchmarks.speed import (
    crawl,
    editing,
    exports,
    interfaces,
    load,
    pages,
    scale,
    snippets,
    start_up,
    stored,
    web_page,
)

SECTIONS = {
    "pages": pages.run,
    "crawl": crawl.run,
    "snippets": snippets.run,
    "interfaces": interfaces.run,
    "stored": stored.run,
    "editing": editing.run,
    "exports": exports.run,
    "start-up": start_up.run,
    "web-page": web_page.run,
    "workers": load.workers,
    "joining": load.joining,
    "fairness": load.fairness,
    "killing": load.killing,
    "polling": load.polling,
    "scale": scale.growth,
    "long-lists": scale.long_lists,
}

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument(
    "sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; all by default"
)
arguments = parser.parse_args()
for name in arguments.sections or SECTIONS:
    if name not in SECTIONS:
        parser.error(f"no section {name}")
    print(f"\n## {name}\n", flush=True)
    SECTIONS[name](arguments.data)
