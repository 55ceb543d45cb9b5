"""Shared by the tests of reading."""

import time


def outcomes_of(reading, within=60):
    """Everything that a reading yields, by URL; no URL may come twice."""
    outcomes = {}
    give_up = time.monotonic() + within
    while not reading.finished:
        assert time.monotonic() < give_up, "the reading did not end"
        for url, outcome in reading.take(0.5):
            assert url not in outcomes
            outcomes[url] = outcome
    return outcomes


def read_all(reader, urls, **options):
    with reader.read(urls, **options) as reading:
        outcomes = outcomes_of(reading)
    assert set(outcomes) == set(urls)
    return outcomes


def read_one(reader, url, **options):
    return read_all(reader, [url], **options)[url]


def raw(answer):
    """A route that sends these bytes in place of a response, and hangs up."""

    def route(request):
        request.close_connection = True
        request.wfile.write(answer)

    return route


def drip(start, piece=b"a"):
    """A route that sends `start` and then a piece every 20 ms, for ever."""

    def route(request):
        request.wfile.write(start)
        while True:
            request.wfile.write(piece)
            request.pause(0.02)

    return route


def in_turn(*routes):
    """A route that answers with each of these once, and from then on with the last."""
    left = list(routes)
    return lambda request: (left.pop(0) if len(left) > 1 else left[0])(request)


def pdf(*pages, title=""):
    """A PDF with one line of text on each page."""
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< /Title ({title}) >>",
    ]
    for n, text in enumerate(pages):
        stream = f"BT /F 12 Tf 20 700 Td ({text}) Tj ET"
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {6 + 2 * n} 0 R"
            " /Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = (
        f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 4 0 R >>\nstartxref\n{len(body)}\n%%EOF"
    )
    return (body + table + trailer).encode()
