"""A web in a process of its own: the data folder's pages, gzipped, on 40 hosts, behind a delay."""

import multiprocessing
import random
from contextlib import contextmanager

from tests.support.web import Web, page

HOSTS = 40


@contextmanager
def site(data, tls=False):
    """Yields the function from (path, host) to URL, and the CA file to trust."""
    with served(_pages, data, HOSTS, tls) as (port, ca_file):
        yield (lambda path, n: f"http{'s' * tls}://127.0.0.{n % HOSTS + 1}:{port}{path}"), ca_file


@contextmanager
def served(make_route, source, hosts, tls=False):
    """Serves `make_route(web, source)` at every path. Yields the port and the CA file."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(make_route, source, hosts, tls, theirs), daemon=True)
    process.start()
    try:
        yield ours.recv()
    finally:
        ours.close()
        process.join()


def page_urls(data, url):
    chance = random.Random(0)
    names = sorted(path.stem for path in (data / "pages").glob("*.gz"))
    return [url(f"/{name}?delay={chance.randint(50, 300)}", n) for n, name in enumerate(names)]


def _pages(web, data):
    packed = {f"/{path.stem}": path.read_bytes() for path in (data / "pages").glob("*.gz")}

    def answer(request):
        request.pause(int(request.query.get("delay", 0)) / 1000)
        path = request.path.partition("?")[0]
        if path in packed:
            request.reply(packed[path], Content_Encoding="gzip")
        else:
            request.reply(page(f"Hive {path[1:]}"))

    return answer


def _serve(make_route, source, hosts, tls, pipe):
    with Web(hosts, tls) as web:
        web.default = make_route(web, source)
        pipe.send((web.port, web.ca_file if tls else None))
        pipe.poll(None)
