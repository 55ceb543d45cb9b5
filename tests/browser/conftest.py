"""Chromium. Every test also fails on a script error, a policy violation or an outside request."""

import random
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import launch_chromium
from tests.support.samples import EXAMPLE

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def visit(browser, service):
    """Opens a path of the service in a new profile; other keywords are Playwright's context options."""
    contexts, faults = [], []

    def open_page(path="/", at=service, **options):
        def check_request(request):
            if urlsplit(request.url).scheme not in ("data", "blob") and not request.url.startswith(at.url):
                faults.append(f"outside request: {request.url}")

        def check_message(message):
            # Chromium logs every 4xx answer, and some tests ask for those.
            if message.type == "error" and "Failed to load resource" not in message.text:
                faults.append(message.text)

        contexts.append(browser.new_context(**{"viewport": {"width": 1366, "height": 625}, **options}))
        page = contexts[-1].new_page()
        page.on("request", check_request)
        page.on("console", check_message)
        page.on("pageerror", faults.append)
        page.goto(at.url + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def example():
    """A request that needs no model and gives a known number of clusters."""
    return EXAMPLE | {"features": "lexical", "k": 4}


@pytest.fixture
def job(service, example):
    return service.run(**example)


@pytest.fixture(scope="session")
def planted():
    """Makes documents on `topics` subjects, each with three aspects, in made-up words."""

    def documents(count, topics):
        pick = random.Random(0)

        def words():
            return ["".join(pick.choices("bdfgklmnprt", k=7)) for _ in range(8)]

        subjects = [(words(), [words() for _ in range(3)]) for _ in range(topics)]
        for n in range(count):
            shared, aspects = subjects[n % topics]
            text = pick.sample(shared, 6) + pick.sample(aspects[n // topics % 3], 5)
            yield {"title": f"Item {n}x", "snippet": " ".join(text)}

    return lambda count, topics: list(documents(count, topics))
