"""A finished job on the page."""

import json
import random
import re

import pytest
from playwright.sync_api import expect


def link(job):
    return f"/#/jobs/{job['id']}"


def test_tiles_have_their_clusters_areas_and_open_them(visit, service, job):
    page = visit(link(job))
    expect(page.locator(".tile").first).to_have_attribute("style", re.compile("width"))
    boxes = [tile.bounding_box() for tile in page.locator(".tile").all()]
    areas = [box["width"] * box["height"] for box in boxes]
    sizes = [cluster["size"] for cluster in job["clusters"]] + [len(job["unclustered"])]
    shares = sorted((size / sum(sizes) for size in sizes if size), reverse=True)
    assert [area / sum(areas) for area in areas] == pytest.approx(shares, abs=0.005)
    page.locator(".tile").first.click()
    page.reload()
    documents = service.documents(job["id"])
    titles = [documents[index]["title"] for index in job["clusters"][0]["documents"]]
    expect(page.locator(".document .title")).to_have_text(titles)


def test_a_row_rings_its_dot_and_the_dot_finds_the_row(visit, job):
    page = visit(link(job))
    row = page.locator(".document .title").nth(2)
    title = row.inner_text()
    row.hover()
    ring = page.locator(".ring").bounding_box()
    page.mouse.click(ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2)
    expect(page.locator(".marked .title")).to_have_text(title)


def test_gathering_by_keyboard_leaves_a_trail_back(visit, job):
    first, second = job["clusters"][:2]
    page = visit(link(job))
    page.get_by_role("button", name="All documents").focus()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".results h2")).to_have_text(first["label"])
    for key in ("Shift+Tab", "Space", "ArrowDown", "Space", "End", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".trail li")).to_have_text(
        ["Jobs", "jaguar", f"{first['label']} + {second['label']}"]
    )
    expect(page.locator(".results-title")).to_contain_text(f"{first['size'] + second['size']} documents")
    expect(page.locator("h1")).to_be_focused()
    page.locator(".trail").get_by_role("link", name="jaguar").press("Enter")
    expect(page).to_have_url(re.compile(job["id"]))


def test_regrouping_twice_adds_one_step(visit, job):
    page = visit(link(job))
    for k in (2, 3):
        page.get_by_label("Number of clusters").fill(str(k))
        page.get_by_role("button", name="Regroup").click()
        expect(page.locator(".trail li")).to_have_text(["Jobs", "jaguar", f"Regrouped into {k} clusters"])


def test_export_and_delete_leave_a_gathered_job_readable(visit, service, job):
    child = service.run(f"/jobs/{job['id']}/gather", clusters=[0])
    page = visit("/#/jobs")
    page.locator(f"a[href$='{job['id']}']").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export JSON").click()
    assert json.loads(download.value.path().read_text())["documents"] == service.documents(job["id"])
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator("h1")).to_have_text("Jobs")
    page.goto(service.url + link(job))
    expect(page.locator("h1")).to_have_text("Nothing here")
    page.goto(service.url + link(child))
    expect(page.locator(".trail li")).to_have_text(["Jobs", "jaguar"])


def test_markup_stays_text_and_only_web_addresses_are_links(visit, service, web):
    markup = "<img src=x onerror=alert(1)>"
    escaped = markup.replace("<", "&lt;").replace(">", "&gt;")
    urls = ["javascript:alert(1)", " JaVa\tScript:alert(1)", "data:text/html,hello", web.url("/safe")]
    documents = [{"url": url, "title": escaped, "snippet": f"bees {escaped}"} for url in urls]
    job = service.run(documents=documents, query=markup, fetch="never", features="lexical", k=1)
    titles = [document["title"] for document in service.documents(job["id"])]
    assert markup in titles
    page = visit(link(job))
    expect(page.locator("h1")).to_have_text(markup)
    page.get_by_label("Filter documents").fill("onerror")
    expect(page.locator(".document .title")).to_have_text(titles)
    expect(page.locator("main img")).to_have_count(0)
    expect(page.locator(".document a")).to_have_attribute("href", web.url("/safe"))


@pytest.mark.parametrize("width", [320, 800])
def test_small_screens_need_no_sideways_scrolling(visit, service, job, width):
    page = visit(viewport={"width": width, "height": 700}, is_mobile=True, has_touch=True)
    page.locator("form").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.goto(service.url + link(job))
    page.locator(".clusters button").nth(1).tap()
    expect(page.locator(".results h2")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_ten_thousand_documents_keep_the_page_small(visit, service):
    pick = random.Random(0)
    topics = [["".join(pick.choices("bdfgklmnprt", k=7)) for _ in range(30)] for _ in range(10)]
    documents = [
        {"title": f"Item {n}x", "snippet": " ".join(pick.sample(topics[n % 10], 8))} for n in range(10_000)
    ]
    job = service.run(documents=documents, features="lexical", language="en", k=10)
    page = visit(link(job))
    expect(page.locator(".results-title")).to_contain_text("10,000 documents")
    assert page.locator("*").count() < 2000
    page.locator(".clusters button").nth(1).click()
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("51–100 of")
    assert page.locator("*").count() < 2000
    page.get_by_role("button", name="All documents").click()
    page.get_by_label("Filter documents").fill("9999X")
    expect(page.locator(".document .title")).to_have_text(["Item 9999x"])
