"""A crawl against a job that is given the same URLs, on manuals from Debian's packages."""

import re
from contextlib import contextmanager
from pathlib import Path

from benchmarks.speed.harness import DEPLOYMENTS, Caller, Stopwatch, deployed, duration, heading, row
from benchmarks.speed.site import served

MANUALS = {
    "postgresql-doc-15": ("/usr/share/doc/postgresql-doc-15/html", "/"),
    "apache2-doc": ("/usr/share/doc/apache2-doc/manual", "/en/"),
}
_ROUNDS = 3
_OUTSIDE_LINK = re.compile(rb"""((?:href|src)=["'])(?:https?:)?//""", re.IGNORECASE)


def run(data=None, rounds=_ROUNDS, deployments=DEPLOYMENTS):
    heading("Manual", "Deployment", "Pages", "Crawl", "Same URLs", "Crawl / URLs")
    for name in deployments:
        with deployed(name) as service:
            for package, (folder, start) in MANUALS.items():
                if not Path(folder).is_dir():
                    row(package, name, "not installed", "", "", "")
                    continue
                with manual(folder) as origin:
                    row(package, name, *_compare(service, origin + start, rounds))


def _compare(service, url, rounds):
    timed, caller = Stopwatch(), Caller(service)
    for _ in range(rounds):
        with timed("crawl"):
            job = caller.job({"site": {"url": url, "limit": 5000}})
        urls = [document["url"] for document in service.documents(job["id"])]
        caller.forget()
        with timed("urls"):
            caller.job({"urls": urls})
        caller.forget()
    return (
        len(urls),
        duration(timed["crawl"]),
        duration(timed["urls"]),
        f"{timed['crawl'] / timed['urls']:.2f}x",
    )


@contextmanager
def manual(folder):
    with served(_files, folder, hosts=2) as (port, _):
        yield f"http://127.0.0.1:{port}"


def _files(web, folder):
    """Links to the real web lead to another loopback host instead."""
    outside = web.url("/outside/", host=2).encode()
    files = {
        f"/{path.relative_to(folder)}": _OUTSIDE_LINK.sub(rb"\1" + outside, path.read_bytes())
        for path in Path(folder).rglob("*.html")
    }

    def answer(request):
        path = request.path + "index.html" * request.path.endswith("/")
        request.reply(files.get(path, b""), status=200 if path in files else 404)

    return answer
