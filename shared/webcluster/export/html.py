"""A report in one file that needs no script and no network, and the tree alone for a notebook."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import IO

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from webcluster import outline
from webcluster.export import treemap
from webcluster.export.contents import Contents, Row, link_to
from webcluster.schemas import Job

_PIECES_BUFFERED = 1000
# The web page's hues, by id, so that a cluster has one colour everywhere.
_HUES = (265, 55, 167, 350, 298, 92, 226, 26, 132, 60, 320, 205)


def write(contents: Contents, file: IO[bytes]) -> None:
    job = contents.job
    sections = [(path, outline.own_documents(path[-1])) for path in outline.paths(job.clusters)]
    listed = [position for _, positions in sections for position in positions] + job.unclustered
    unread = sorted(set(contents.positions).difference(listed))
    # One pass over the documents, in the order in which the template lists them.
    rows = contents.read(listed + unread)

    def next_rows(positions: list[int]) -> Iterator[Row]:
        return islice(rows, len(positions))

    report = _template("report.html").stream(
        contents=contents,
        job=job,
        sections=sections,
        unread=unread,
        next_rows=next_rows,
        new=set(job.new_documents),
    )
    report.enable_buffering(_PIECES_BUFFERED)
    report.dump(file, "utf-8", "replace")


def notebook_html(job: Job, titles: dict[int, str]) -> str:
    """`titles` names, by position, the documents to show under their clusters."""
    return _template("notebook.html").render(job=job, titles=titles)


@cache
def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("webcluster.export"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"outline": outline, "treemap": treemap}
    environment.filters["hue"] = lambda cluster: _HUES[cluster.id % len(_HUES)]
    environment.filters["link"] = link_to
    return environment.get_template(name)
