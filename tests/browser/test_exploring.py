"""Looking through a finished job."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.steps import confirm, download, keys, link, press, row, shown_job

PHONE = {"is_mobile": True, "has_touch": True}


def click_ringed_dot(page):
    ring = page.locator(".ring").bounding_box()
    page.mouse.click(ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2)


def test_the_list_and_the_pictures_go_down_the_tree_and_back(visit, service, planted):
    job = service.run(documents=planted(120, 2), features="lexical", language="en", k=2)
    top = job["clusters"][0]
    inner = top["subclusters"][0]
    page = visit(link(job), viewport={"width": 1400, "height": 900}, reduced_motion="reduce")
    tiles = page.locator("button.tile")
    expect(tiles).to_have_count(2)
    tiles.first.locator("bdi").first.click()
    expect(tiles.locator("> * > bdi")).to_have_text([sub["label"] for sub in top["subclusters"]])
    expect(page.locator(".map-labels")).to_contain_text(inner["label"])
    areas = tiles.evaluate_all("tiles => tiles.map(tile => tile.offsetWidth * tile.offsetHeight)")
    shares = [sub["size"] / inner["size"] for sub in top["subclusters"]]
    assert [area / areas[0] for area in areas] == pytest.approx(shares, abs=0.03)
    row(page, top["label"]).first.focus()
    keys(page, "ArrowRight", "Enter")
    page.reload()
    expect(page.locator("[role=treeitem][aria-current]")).to_have_attribute("aria-level", "2")
    expect(page.locator(".document .title")).to_have_text([f"Item {n}x" for n in inner["documents"]])
    page.go_back()
    expect(page.locator(".results h2")).to_have_text(top["label"])


def test_gathering_by_keyboard_leaves_a_trail_that_outlasts_a_deleted_step(visit, service, job):
    first, second = job["clusters"][:2]
    page = visit(link(job))
    row(page, "All documents").focus()
    keys(page, "ArrowDown", "Space", "ArrowDown", "Space", "Tab", "Enter")
    step = f"{first['label']} + {second['label']}"
    expect(page.locator(".trail li")).to_have_text(["jaguar", step])
    expect(page.locator(".results-title")).to_contain_text(f"{first['size'] + second['size']} documents")
    expect(page.locator("h1")).to_be_focused()
    service.delete(f"/jobs/{job['id']}")
    page.reload()
    expect(page.locator(".trail li")).to_have_text(["Deleted job", step])


def test_the_unclustered_are_gathered_alone(visit, service, job):
    moved = service.post(f"/jobs/{job['id']}/unclustered/documents", {"documents": [0, 1, 3, 5]}).json()
    page = visit(link(job))
    row(page, "Unclustered").locator(".tick").click()
    press(page, "Gather")
    expect(page.locator(".trail li")).to_have_text(["jaguar", "Unclustered"])
    expect(page.locator(".job-context")).to_contain_text(f"{len(moved['unclustered'])} documents")


def test_regrouping_shows_what_is_in_force_and_adds_one_step(visit, service, job):
    page = visit(link(job))
    expect(page.locator(".cluster-panel")).to_contain_text("Exactly 4")
    press(page, "Regroup by number or size")
    page.get_by_role("spinbutton", name="Number of clusters").fill("")
    page.get_by_label("Most clusters").fill("2")
    page.get_by_label("Smallest cluster").fill("3")
    confirm(page, "Regroup")
    expect(page.locator(".cluster-panel")).to_contain_text("At most 2 · None under 3 documents")
    press(page, "Fine")
    expect(page.locator(".cluster-panel [aria-pressed=true]")).to_have_text("Fine")
    fine = shown_job(page, service)
    assert (fine["parent"], fine["max_clusters"], fine["min_cluster_size"]) == (job["id"], None, 3)


def test_an_export_holds_what_is_in_view_or_everything(visit, service, job):
    documents = service.documents(job["id"])
    page = visit(link(job, "?filter=atari+console"))
    titles = page.locator(".document .title")
    expect(titles).to_have_count(5)
    press(page, "Export")
    expect(page.get_by_role("dialog")).to_contain_text("matching “\u2068atari console\u2069” 5 documents")
    rows = csv.DictReader(download(page, "CSV").read_text("utf-8-sig").splitlines())
    assert {line["title"] for line in rows} == set(titles.all_inner_texts())
    press(page, "Export")
    page.get_by_label("The whole job").check()
    assert json.loads(download(page, "JSON").read_text())["documents"] == documents
    for name, start in (("Excel", b"PK"), ("Report", b"<!doctype html")):
        press(page, "Export")
        assert download(page, name).read_bytes()[: len(start)].lower() == start.lower()


def test_markup_stays_text_and_only_web_addresses_are_links(visit, service, web):
    markup = "<img src=x onerror=alert(1)>"
    prose = f"The {markup} tag"
    urls = ["javascript:alert(1)", " JaVa\tScript:alert(1)", "data:text/html,hello", web.url("/safe")]
    documents = [{"url": url, "title": prose, "snippet": f"Bees. {prose}"} for url in urls]
    job = service.run(documents=documents, query=markup, fetch="never", features="lexical", k=1)
    service.request("PATCH", f"/jobs/{job['id']}/clusters/0", json={"label": markup})
    titles = [document["title"] for document in service.documents(job["id"])]
    assert prose in titles
    page = visit(link(job))
    expect(page.locator("h1")).to_have_text(markup)
    expect(page.locator(".tile bdi")).to_have_text(markup)
    page.get_by_label("Filter documents").fill("onerror")
    expect(page.locator(".document .title")).to_have_text(titles)
    expect(page.locator("main img")).to_have_count(0)
    expect(page.locator(".document a")).to_have_attribute("href", web.url("/safe"))


def test_the_filter_takes_words_as_people_type_them_and_arabic_runs_from_the_right(visit, service):
    typed = {
        "اسعار": "أسعار النفط Brent",
        "مدرسه": "مَدْرَسَة جديدة",
        "שלום": "שָׁלוֹם עולם",
        "strasse": "Große Straße",
        "lodz": "Łódź",
        "istanbul": "İSTANBUL",
        "かき": "かき",
        "がき": "がき",
        "कम": "कम",
        "काम": "काम",
    }
    documents = [{"title": title, "snippet": "news of the day"} for title in typed.values()]
    page = visit(link(service.run(documents=documents, features="lexical", language="en", k=1)))
    title = page.locator(".document .title")
    for words, found in reversed(typed.items()):
        page.get_by_label("Filter documents").fill(words)
        expect(title).to_have_text([found])
    box, line = title.bounding_box(), page.locator(".document-text").bounding_box()
    assert box["width"] < line["width"] / 2
    assert box["x"] + box["width"] == pytest.approx(line["x"] + line["width"], abs=1)


@pytest.mark.parametrize("width", [320, 800])
def test_small_screens_open_a_link_at_its_documents_and_lead_back(visit, job, width):
    first, second = job["clusters"][:2]
    page = visit(link(job, f"/{first['id']}"), viewport={"width": width, "height": 640}, **PHONE)
    expect(page.locator(".document").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    if width == 320:
        press(page, "Clusters")
    row(page, second["label"]).tap()
    expect(page.locator(".results h2")).to_have_text(second["label"])
    expect(page.locator(".document").first).to_be_in_viewport()
    page.get_by_role("link", name="New job").tap()
    page.locator("form").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_ten_thousand_documents_keep_the_page_small_and_can_be_found(visit, service, planted):
    job = service.run(documents=planted(10_000, 75), features="lexical", language="en", k=75)
    page = visit(link(job), reduced_motion="reduce")
    expect(page.locator(".results-title")).to_contain_text("10,000 documents")
    expect(page.get_by_role("treeitem").nth(10)).to_be_in_viewport()
    assert page.locator("*").count() < 2000

    named = page.locator("button.tile > * > bdi:visible")
    more = page.get_by_role("button", name=re.compile(r"^\d+ more"))
    more.wait_for()
    labels = named.all_inner_texts()
    while more.count():
        more.click()
        labels += named.all_inner_texts()
    assert sorted(set(labels) - {"Unclustered"}) == sorted({cluster["label"] for cluster in job["clusters"]})

    press(page, "Map")
    page.get_by_label("Filter documents").fill("99X")
    press(page, "Next")
    page.reload()
    expect(page.locator(".pager")).to_contain_text("51–100 of 100")
    press(page, "Map")
    press(page, "Zoom in")
    press(page, "Show the whole map")
    for at in (0, 20, 40):
        page.locator(".document").nth(at).hover()
        click_ringed_dot(page)
        expect(page.locator(".marked .title")).to_contain_text("99x")
    expect(page.get_by_label("Filter documents")).to_have_value("99X")
