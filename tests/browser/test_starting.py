"""Starting and following jobs, the API key, and the API's viewer."""

import json
import os
import threading

import pytest
from playwright.sync_api import expect

from tests.browser.steps import confirm, download, link, press, row
from tests.support.service import start_service
from tests.support.web import PROSE, Web, hang, reply
from tests.support.web import page as html

TOKEN = "a-long-enough-token-for-a-test"
SUMMARY = "Pages about one thing."
DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "notes.csv"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def submit(page):
    page.locator("details").evaluate("options => options.open = true")
    page.get_by_label("Compare by").select_option("lexical")
    press(page, "Find topics")


def paste(page, *urls):
    page.locator("textarea").fill("\n".join(urls))
    submit(page)


def test_the_example_runs(visit):
    page = visit()
    press(page, "Try the example")
    expect(page.locator(".results-title")).to_contain_text("72 documents")


def test_pasted_urls_show_progress_then_reasons_and_can_be_retried(visit, web):
    release = threading.Event()

    def held(request):
        release.wait(30)
        request.reply(html("Held"))

    page = visit()
    paste(page, web.add("/quick", html("Quick")), web.add("/held", held), web.url("/late"))
    expect(page.locator(".progress")).to_contain_text("of 3")
    release.set()
    row(page, "Skipped").click()
    expect(page.locator(".reason")).to_contain_text("404")
    web.add("/late", html("Late"))
    press(page, "Retry skipped")
    expect(page.locator(".trail")).to_contain_text("Retried")
    expect(page.locator(".clusters")).not_to_contain_text("Skipped")


def test_a_job_can_be_cancelled(visit, web):
    page = visit()
    paste(page, web.add("/never", hang), web.add("/nor", hang))
    press(page, "Cancel job")
    expect(page.locator("main")).to_contain_text("The job was cancelled")


def test_a_failed_job_lists_its_reasons(visit, web):
    page = visit()
    paste(page, web.add("/gone", reply(status=410)), web.add("/too", reply(status=410)))
    expect(page.locator(".notice.error")).to_contain_text("The job failed")
    expect(page.locator(".reason")).to_contain_text(["410", "410"])


def test_a_dropped_file_is_clustered_and_can_then_be_searched(visit):
    page = visit()
    page.locator("form").wait_for()
    page.evaluate(DROP, "title,text\nCafé,Quokkas eat leaves\nTides,The moon pulls the sea\n")
    expect(page.locator(".dropzone")).to_contain_text("notes.csv")
    submit(page)
    expect(page.locator("h1")).to_have_text("notes.csv")
    expect(page.locator(".notes")).to_contain_text("Read as CSV · titles from “\u2068title\u2069”")
    page.get_by_role("link", name="New job").click()
    page.get_by_text("Search", exact=True).click()
    page.get_by_label("Search for").fill("wombats")
    submit(page)
    page.get_by_role("link", name="Change the search").click()
    expect(page.get_by_label("Search for")).to_have_value("wombats")
    page.get_by_label("Search for").fill("quokkas")
    submit(page)
    expect(page.locator(".document .title")).to_have_text(["Café"])


def test_a_refusal_is_shown_and_loses_nothing(visit, web):
    page = visit()
    page.locator("textarea").fill(web.url())
    page.get_by_text("More options").click()
    page.get_by_label("Language").fill("qq")
    press(page, "Find topics")
    expect(page.locator("form").get_by_role("alert")).to_contain_text("Language of the pages: give")
    page.get_by_role("link", name="Jobs", exact=True).click()
    page.go_back()
    page.reload()
    expect(page.get_by_label("Language")).to_be_visible()
    expect(page.locator("textarea")).to_have_value(web.url())


def test_a_file_that_changed_on_disk_is_chosen_again_and_an_unclear_one_asks_for_its_column(
    visit, web, tmp_path
):
    file = tmp_path / "links.csv"
    file.write_text("\n")
    page = visit()
    page.get_by_text("Upload a file").click()
    page.locator("[type=file]").set_input_files(file)
    submit(page)
    problem = page.locator("form").get_by_role("alert")
    expect(problem).to_contain_text("empty")
    pairs = [(web.url(f"/old{n}"), web.add(f"/new{n}", html(f"New {n}"))) for n in range(2)]
    file.write_text("First,Second\n" + "".join(f"{old},{new}\n" for old, new in pairs))
    os.utime(file, (0, 10**9))
    submit(page)
    expect(problem).to_contain_text("has changed or moved since you chose it")
    page.locator("[type=file]").set_input_files(file)
    submit(page)
    page.get_by_label("Column of links").select_option("Second")
    submit(page)
    expect(page.locator(".notes")).to_contain_text("links from “\u2068Second\u2069” · 2 pages fetched")


def test_a_site_is_crawled_with_progress_up_to_its_limit(visit, web):
    release = threading.Event()
    links = "".join(f'<a href="page{n}">page {n}</a> ' for n in range(6))
    for n in range(6):
        web.add(f"/guide/page{n}", lambda request: release.wait(30) and request.reply(html(request.path)))
    page = visit()
    page.get_by_text("Crawl a site").click()
    page.get_by_label("Site address").fill(web.add("/guide/", html("Guide", PROSE * 3 + links)))
    page.get_by_label("Most pages").fill("4")
    submit(page)
    expect(page.locator(".progress")).to_contain_text("4 found (the limit) · 1 read")
    release.set()
    expect(page.locator(".notes")).to_contain_text("limit")
    expect(page.locator("h1")).to_have_text(f"127.0.0.1:{web.port}/guide")


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """A service that needs a key, and has a language model that gives every cluster the same summary."""

    def model(request):
        asked = json.loads(request.body)["response_format"]["json_schema"]["schema"]["required"]
        names = {number: {"label": f"Subject {number}", "summary": SUMMARY} for number in asked}
        choice = {"message": {"content": json.dumps(names)}, "finish_reason": "stop"}
        request.reply(json.dumps({"choices": [choice]}), "application/json")

    with Web() as web:
        web.add("/v1/chat/completions", model)
        settings = {"api_keys": f"ada:{TOKEN}", "naming_url": web.url("/v1"), "naming_model": "tiny"}
        with start_service(tmp_path_factory.mktemp("locked"), **settings) as service:
            yield service


def test_a_language_model_is_offered_only_where_there_is_one(visit, locked, example):
    plain = visit()
    plain.locator("form").wait_for()
    expect(plain.get_by_label("Name the clusters")).to_have_count(0)
    page = visit(at=locked)
    page.get_by_label("API key", exact=True).fill(TOKEN)
    confirm(page, "Continue")
    page.locator("textarea").fill(json.dumps(example["documents"]))
    page.get_by_text("More options").click()
    page.get_by_label("Name the clusters").select_option("model")
    page.get_by_label("Language of the names").fill("en")
    submit(page)
    row(page, "Subject 0").click()
    expect(page.locator(".results-about")).to_contain_text(SUMMARY)


def test_the_key_is_asked_for_used_and_forgotten(visit, locked, example):
    job = locked.with_token(TOKEN).run(**example)
    page = visit(link(job), at=locked)
    key = page.get_by_label("API key", exact=True)
    press(page, "Cancel")
    press(page, "Enter key")
    key.fill("wrong ключ")
    key.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("not accepted")
    key.fill(f" {TOKEN} ")
    key.press("Enter")
    press(page, "Export")
    assert example["documents"][0]["url"] in download(page, "CSV").read_text()
    assert page.evaluate("localStorage.length") == 0
    page.reload()
    expect(page.locator(".explorer")).to_be_visible()
    press(page, "Key of ada")
    confirm(page, "Forget key")
    expect(key).to_be_visible()
    expect(page.locator(".explorer")).to_have_count(0)


def test_the_api_viewer_calls_the_service(visit):
    page = visit("/docs")
    page.locator(".opblock-summary", has_text="/healthz").click()
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"ok"')
